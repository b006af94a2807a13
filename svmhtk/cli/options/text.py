"""The flags that say how typed text is read, and the two forms of a recipe's training data."""

import argparse
import os
from collections.abc import Collection, Sequence

from svmhtk.cli.options.declaration import Options
from svmhtk.cli.options.label import label_finder
from svmhtk.cli.options.speakers import chosen_speakers
from svmhtk.cli.options.standard import input_entries
from svmhtk.corpus.kaldi_folders import read_corpus
from svmhtk.corpus.manifest import Manifest, manifest_of_folder, manifest_of_list
from svmhtk.errors import UsageError
from svmhtk.formats.dictionary import read_pooled_dictionaries
from svmhtk.lexicon.numerals import Numerals
from svmhtk.lexicon.pronouncer import Pronouncer


def add_language_option(add: Options, default: str = "none") -> None:
    """Add --language. ``default`` is for its help."""
    add.text("--language CODE", f"language in which a folder's digits are read, as es ({default})")


def chosen_pronouncer(
    args: argparse.Namespace,
    paths: str | Sequence[str],
    *,
    additions: Sequence[str] = (),
    language: str | None = None,
    guesses: bool = True,
    phones: Collection[str] | None = None,
) -> Pronouncer:
    """Open the dictionaries. ``language`` is the one to assume without --language."""
    if args.language:
        Numerals(args.language).require_support()
    language = args.language or language
    return Pronouncer(paths, additions=additions, language=language, guesses=guesses, phones=phones)


def names_a_folder(args: argparse.Namespace) -> bool:
    """Tell whether the training data is a folder, and not a list."""
    return any(map(os.path.isdir, args.arguments))


def chosen_manifest(args: argparse.Namespace, *, labels_are_typed: bool = False) -> Manifest:
    """Read the folder that the command line names, or else its list and labels.

    Labels are words of the dictionary, unless they are read as a folder's text is.
    """
    if not names_a_folder(args):
        if args.language and not labels_are_typed:
            raise UsageError("--language is for a folder of recordings and text")
        speakers, entries = chosen_speakers(args), list(input_entries(args))
        return manifest_of_list(
            entries,
            label_finder(args, entries),
            chosen_pronouncer(args, args.dict)
            if labels_are_typed
            else read_pooled_dictionaries(args.dict),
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
        chosen_pronouncer(args, args.dict),
        config=args.config,
        skip_bad=args.skip_bad,
    )
