"""The two forms of a recipe's training data: a folder, or a list with its labels."""

import argparse
from collections.abc import Collection

from svmhtk.cli.options.data import names_a_folder
from svmhtk.cli.options.label import label_finder
from svmhtk.cli.options.speakers import chosen_speakers
from svmhtk.cli.options.standard import input_entries
from svmhtk.corpus.kaldi_folders import read_corpus
from svmhtk.corpus.manifest import Manifest, manifest_of_folder, manifest_of_list
from svmhtk.errors import UsageError
from svmhtk.formats.dictionary import read_pooled_dictionaries
from svmhtk.lexicon.text_options import TextOptions


def chosen_manifest(args: argparse.Namespace, phones: Collection[str] | None = None) -> Manifest:
    """Read the folder that the command line names, or else its list and labels.

    Labels are words of the dictionary. With none, they are read as a folder's text is. ``phones``
    are those of the model to start from.
    """
    text, labels_are_typed = (
        TextOptions(dictionaries=args.dict, language=args.language),
        not args.dict,
    )
    if not text.suffice_for(phones):
        raise UsageError("--dict DICTIONARY or --language CODE is required")
    if not names_a_folder(args):
        if args.language and not labels_are_typed:
            raise UsageError("--language is for a folder of recordings and text")
        speakers, entries = chosen_speakers(args), list(input_entries(args))
        return manifest_of_list(
            entries,
            label_finder(args, entries),
            text.pronouncer(phones) if labels_are_typed else read_pooled_dictionaries(args.dict),
            speakers=speakers,
            config=args.config,
            skip_bad=args.skip_bad,
        )
    if len(args.arguments) > 1 or args.scripts:
        raise UsageError("give either one FOLDER, or files and -S lists")
    if args.mlfs or args.label_folder or args.label_extension or args.speakers or args.speaker_mask:
        raise UsageError(
            "a FOLDER has its own transcripts and speakers: -I and the like are for -S"
        )
    corpus = read_corpus(args.arguments[0], allows_commands=args.allow_commands)
    args.files.reads(*corpus.paths)
    return manifest_of_folder(
        corpus,
        text.pronouncer(phones),
        config=args.config,
        skip_bad=args.skip_bad,
    )
