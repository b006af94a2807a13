"""Cut typed text into words, and take the punctuation off them."""

import re
import unicodedata

# Transcribers mark noises as [laughter], {NS} or <unk>.
_ANNOTATION = re.compile(r"\[[^\[\]\n]+\]|\{[^{}\n]+\}|<[^<>\s]+>")
_BETWEEN_WORDS = re.compile(r"\s+|--+|\.\.\.+|[\u2014\u2015\u2026\u200b\ufeff]")  # dashes, dots
_SPOKEN_SIGNS = "%&@$\u00a3\u20ac+"
_APOSTROPHES = str.maketrans(dict.fromkeys("\u2018\u2019\u02bc\u00b4`", "'"))


def normalised(word: str) -> str:
    """Return one spelling for those that look alike: composed accents and plain apostrophes."""
    if word.isascii():
        return word
    return unicodedata.normalize("NFC", word).translate(_APOSTROPHES)


def folded(word: str) -> str:
    """Return a word's normalised spelling in lower case."""
    return normalised(word).lower()


def split_text(text: str) -> list[str]:
    """Return the words and annotations, still with their punctuation."""
    tokens: list[str] = []
    for number, part in enumerate(re.split(f"({_ANNOTATION.pattern})", text)):
        is_annotation = number % 2 == 1
        tokens += [part] if is_annotation else filter(None, _BETWEEN_WORDS.split(part))
    return tokens


def is_annotation(token: str) -> bool:
    """Tell whether a token describes a sound, rather than spelling a word."""
    return bool(_ANNOTATION.fullmatch(token))


def is_in_word(character: str) -> bool:
    """Tell whether a character is a letter, an accent or a digit."""
    return unicodedata.category(character)[0] in "LMN"


def bare_spellings(token: str) -> list[str]:
    """Return a token without the punctuation around it, or nothing if it has no more than that.

    After that come the spellings that keep an apostrophe or a full stop, as 'em and Mr. do.
    """
    kept = [n for n, sign in enumerate(token) if is_in_word(sign) or sign in _SPOKEN_SIGNS]
    if not kept:
        return []
    first, end = kept[0], kept[-1] + 1
    firsts = [first, first - 1] if normalised(token[:first]).endswith("'") else [first]
    ends = [end, end + 1] if normalised(token[end:]).startswith(("'", ".")) else [end]
    return [token[own_first:own_end] for own_first in firsts for own_end in ends]


def without_accents(word: str) -> str:
    """Turn café into cafe."""
    letters = unicodedata.normalize("NFKD", word)
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
