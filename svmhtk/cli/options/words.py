"""The flags that say where the words of a network get their pronunciations."""

import argparse

from svmhtk.bundled import ENGLISH, is_bundled
from svmhtk.cli.options.declaration import Options
from svmhtk.errors import UsageError
from svmhtk.lexicon.network_words import WordSources
from svmhtk.lexicon.numerals import Numerals


def add_word_options(add: Options) -> None:
    """Add --dict, --add-words and --language."""
    add = add.section("pronunciations; a word that the dictionary lacks is read as align reads it")
    add.input("--dict DICT", f"the dictionary (for {ENGLISH}, its own)", once=True)
    add.input("--add-words DICT", "pronunciations that replace its own; repeatable", repeats=True)
    add.text("--language CODE", f"language in which digits are read, as es (en for {ENGLISH})")


def chosen_word_sources(args: argparse.Namespace) -> WordSources:
    """Return what those flags ask for."""
    is_english = is_bundled(args.model or "")
    if not (args.dict or is_english):
        raise UsageError(f"--dict DICT is required, except with the model {ENGLISH}")
    if args.language:
        Numerals(args.language).require_support()
    language = args.language or ("en" if is_english else None)
    return WordSources(dictionary=args.dict, additions=args.add_words, language=language)
