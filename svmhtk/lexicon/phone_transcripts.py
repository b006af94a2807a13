"""Read a transcript that is written in phones, and not in a language's spelling."""

import re
from collections.abc import Callable
from functools import partial

from svmhtk.lexicon.ipa import split_phones
from svmhtk.lexicon.marks import PLAIN_PAUSES, is_pause
from svmhtk.lexicon.notations import Notation, is_nearly_all, split_xsampa
from svmhtk.lexicon.words import SpokenWord, Variant, WrittenWord

_WORD_BREAK = re.compile(r"(?<!\S)[|#‖]+(?!\S)")
_ENCLOSING = "/[],;"
_SINGLE_SHARE = 0.7


def phonetic_words(text: str, is_the_models: Callable[[str], bool]) -> list[WrittenWord]:
    """Return a word for each run of phones between spaces, or between bars if there are any."""
    groups = [_symbols(part) for part in _WORD_BREAK.split(text)]
    symbols = [symbol for group in groups for symbol in group]
    if len(groups) == 1:
        groups = [[symbol] for symbol in symbols]
    notation = Notation.of(symbols)
    split: Callable[[str], list[str]] = (
        split_xsampa if notation is Notation.XSAMPA else split_phones
    )
    if notation is Notation.ARPABET or is_nearly_all(list(map(is_the_models, symbols))):
        split = str.split
    # Where most symbols are one phone, the spaces part phones, and a diphthong is one too.
    elif sum(len(split(symbol)) == 1 for symbol in symbols) > _SINGLE_SHARE * len(symbols):
        split = partial(_with_pairs_whole, split)
    words = []
    for group in groups:
        if phones := tuple(phone for symbol in group for phone in split(symbol)):
            label = " ".join(group)
            spoken = SpokenWord(label, (Variant(phones),))
            words.append(WrittenWord(label, ((spoken,),), typed=f"{label} "))
    return words


def _symbols(text: str) -> list[str]:
    symbols = (one for one in text.split() if not (is_pause(one) or one in PLAIN_PAUSES))
    return [stripped for symbol in symbols if (stripped := symbol.strip(_ENCLOSING))]


def _with_pairs_whole(split: Callable[[str], list[str]], symbol: str) -> list[str]:
    phones = split(symbol)
    return ["".join(phones)] if len(phones) == 2 else phones
