"""The flags that say how typed text is read, and the two forms of a recipe's training data."""

import argparse
import os
from collections.abc import Collection

from svmhtk.bundled import ENGLISH
from svmhtk.cli.options.declaration import Options
from svmhtk.cli.options.label import label_finder
from svmhtk.cli.options.speakers import chosen_speakers
from svmhtk.cli.options.standard import input_entries
from svmhtk.corpus.kaldi_folders import read_corpus
from svmhtk.corpus.manifest import Manifest, manifest_of_folder, manifest_of_list
from svmhtk.errors import UsageError
from svmhtk.formats.dictionary import read_pooled_dictionaries
from svmhtk.lexicon.pronouncer import Pronouncer
from svmhtk.lexicon.text_options import TextOptions
from svmhtk.recognition.system import System


def add_language_option(add: Options, default: str = "none") -> None:
    """Add --language. ``default`` is for its help."""
    meaning = "the language of a folder's digits, and with no --dict of its words, as es"
    add.text("--language CODE", f"{meaning} ({default})")


def add_text_options(add: Options) -> None:
    """Add the flags by which transcripts become phones, for a model that exists."""
    add = add.section("pronunciations")
    dictionary = "in HTK's, CMU's, MFA's or WikiPron's format; repeatable (CMUdict for English)"
    add.input("--dict FILE", dictionary, repeats=True)
    additions = "words to add or correct, such as an edited unknown_words.tsv; repeatable"
    add.input("--add-words FILE", additions, repeats=True)
    add_language_option(add, default=f"en for {ENGLISH}")
    add.switch("--phones", "the transcripts are phones, in IPA, X-SAMPA or the model's own")
    add.input(
        "--phone-map FILE", "the model's phones for others, as in phone_map.tsv (the nearest)"
    )
    unknown = "what to do with a word that the dictionary lacks (guess)"
    add.choice("--unknown", ("guess", "noise"), unknown, default="guess")


def chosen_text_options(args: argparse.Namespace, phone_map: str | None = None) -> TextOptions:
    """Return what those flags ask for. ``phone_map`` serves unless they name another."""
    if args.phones and (args.dict or args.add_words or args.language):
        raise UsageError("--phones needs no --dict, --add-words or --language")
    return TextOptions(
        dictionaries=args.dict,
        additions=args.add_words,
        language=args.language,
        guesses=args.unknown == "guess",
        is_phonetic=args.phones,
        phone_map=args.phone_map or phone_map,
    )


def pronouncer_for(system: System, text: TextOptions) -> Pronouncer:
    """Open the dictionaries for a system's phones."""
    if not text.suffice_for(phones := system.source.topology.phones):
        raise UsageError("--dict DICTIONARY is required, except with a model of English")
    return text.pronouncer(phones)


def names_a_folder(args: argparse.Namespace) -> bool:
    """Tell whether the training data is a folder, and not a list."""
    return any(map(os.path.isdir, args.arguments))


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
