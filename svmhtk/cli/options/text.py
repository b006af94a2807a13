"""The flags that say how typed text is read."""

import argparse

from svmhtk.bundled import ENGLISH
from svmhtk.cli.options.data import add_language_option
from svmhtk.cli.options.declaration import Options
from svmhtk.errors import UsageError
from svmhtk.lexicon.pronouncer import Pronouncer
from svmhtk.lexicon.text_options import TextOptions
from svmhtk.recognition.system import System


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
