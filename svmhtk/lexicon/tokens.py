"""Cut typed text into words and annotations, and take the punctuation off them."""

import re
from collections.abc import Iterator
from enum import IntEnum, auto
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from svmhtk.lexicon.characters import APOSTROPHES, HYPHENS, folded, is_in_word, normalised, visible
from svmhtk.lexicon.lookup import Lexicon
from svmhtk.lexicon.marks import (
    PLAIN_ANNOTATIONS,
    PLAIN_PAUSES,
    SILENT_PHONES,
    find_marks,
    is_pause,
)
from svmhtk.lexicon.segmentation import Segmenter

_CHUNK = re.compile(r"(\S*)(\s*)")
_BROKEN_LINE = re.compile(r"\u00ad[ \t]*\r?\n[ \t]*")  # at a soft hyphen
_LINE_BREAK = re.compile("[\n\r\u2028\u2029]")
_DASH_OR_DOTS = re.compile(r"--+|\.\.\.+|[\u2014\u2015\u2026]+")
# These part two words only if the dictionary does not have the whole.
_GLUE = re.compile(
    r"""
      [;!?()|\u00ab\u00bb\u00a1\u00bf\u201c\u201d\u201e\u060c\u061f\u0964\u200b\ufeff
       \u3001\u3002\u3008-\u3011\u30fb\uff01\uff08\uff09\uff1b\uff1f]
    | (?<![\d%])[,:/\u2012\u2013\uff0c\uff1a] | [,:/\u2012\u2013\uff0c\uff1a](?![\d$\u00a3\u20ac])
    | (?:(?<=[^\W\d_]{2})|(?<=\d))\.(?=[^\W\d_]{2}|I\b)
    """,
    re.VERBOSE,
)
ADDRESS = re.compile(r"://|www\.|\w@\w|\w\.(?:com|org|net|edu|gov|io|co|uk)\b")
_NEVER_DIVIDED = re.compile(rf"{ADDRESS.pattern}|(?<![a-z])(?:km/h|m/s|w/o)\b")
_OPENERS = "([{\u00a1\u00ab\u00bf\u201c\u201e\u3008\u300a\u300c\u300e\u3010\uff08"
_SENTENCE_PUNCTUATION = '.,;!?()"\u201c\u201d'
_SPOKEN_SIGNS = frozenset(
    "%&@$+\u00a2\u00a3\u00a5\u00a7\u00b0\u00b1\u00d7\u00f7\u20ac\u20b9\u2103\u2109"
)
_SIGN_OF_NUMBER = re.compile(rf"(?:[{HYPHENS}#~<>\u2013]?\.|[{HYPHENS}#~<>\u2013])$")


class Kind(IntEnum):
    """What a piece of text is."""

    WORD = auto()
    FRAGMENT = auto()  # a word's start or end, with a hyphen where it is cut off
    ANNOTATION = auto()
    PAUSE = auto()
    PUNCTUATION = auto()


class Token(NamedTuple):
    """A word or a mark, with the punctuation that touches it."""

    kind: Kind
    text: str
    opening: str = ""
    closing: str = ""


_Piece = tuple[Token, str, str]  # with its text as typed, and the separator that follows


class Tokenizer:
    """Finds words with the help of a dictionary. ``may_be_english`` says that sil is no word."""

    def __init__(self, lexicon: Lexicon, segmenter: Segmenter, *, may_be_english: bool) -> None:
        self._lexicon, self._segmenter = lexicon, segmenter
        self._may_be_english = may_be_english
        self._pieces_of = cache(self._find_pieces)

    def split(self, text: str) -> tuple[list[Token], list[str]]:
        """Return the words and annotations, and each as it was typed.

        The latter join to give the text, with its white space tidied and without its pauses.
        """
        tokens: list[Token] = []
        typed: list[str] = []  # each piece, and after it the separator
        starts: list[int] = []  # of each token in ``typed``
        next_start: int | None = 0  # where punctuation has begun the next token
        text = _BROKEN_LINE.sub("", text).removeprefix("\ufeff")
        for token, piece, separator in self._all_pieces(text):
            if token.kind == Kind.PAUSE:
                if typed and typed[-1] != "\n":
                    typed[-1] = separator or " "
                continue
            if token.kind != Kind.PUNCTUATION:
                tokens.append(token)
                starts.append(len(typed) if next_start is None else next_start)
                next_start = None
            elif next_start is None and (piece[-1] in _OPENERS or typed[-1] == "\n"):
                next_start = len(typed)
            typed += (piece, separator)
        ends = pairwise([*starts, len(typed) - 1])
        return tokens, ["".join(typed[start:end]) for start, end in ends]

    def _all_pieces(self, text: str) -> Iterator[_Piece]:
        position = 0
        for start, end in [*find_marks(text), (len(text), len(text))]:
            for chunk, space in _CHUNK.findall(text, position, start):
                yield from self._pieces_of(chunk, space)
            if mark := " ".join(text[start:end].split()):
                is_silent = is_pause(mark) or self._is_listed_as_silence(mark)
                yield Token(Kind.PAUSE if is_silent else Kind.ANNOTATION, visible(mark)), mark, ""
            position = end

    def _find_pieces(self, chunk: str, space: str) -> list[_Piece]:
        """Return the pieces of some text, and put the white space after it on the last."""
        separator = "\n" if _LINE_BREAK.search(space) else " " * bool(space)
        if not chunk:  # white space after a mark, which is as good as a pause
            return [(Token(Kind.PAUSE, ""), "", separator)] if space else []
        *others, last = [chunk] if chunk.isascii() and chunk.isalpha() else self._cut(chunk)
        return [
            *((self._token(one), one, "") for one in others),
            (self._token(last), last, separator),
        ]

    def _cut(self, chunk: str) -> Iterator[str]:
        """Divide text that has no white space into pieces of at most one word."""
        for phrase in filter(None, _cut_at(_DASH_OR_DOTS, chunk)):
            if self._is_one_word(phrase):
                yield phrase
                continue
            for piece in _cut_at(_GLUE, phrase):
                yield from [piece] if self._is_one_word(piece) else self._segmenter.split(piece)

    def _is_one_word(self, piece: str) -> bool:
        if is_pause(piece) or (piece.isascii() and _NEVER_DIVIDED.search(piece)):
            return True
        text, spellings = folded(self._token(piece).text), self._lexicon.spellings
        return text in spellings or f"{text}." in spellings

    def _token(self, piece: str) -> Token:
        piece = visible(piece)
        if self._is_pause(piece):
            return Token(Kind.PAUSE, piece)
        if piece.isalpha() and piece not in PLAIN_ANNOTATIONS:  # as most are
            return Token(Kind.WORD, piece)
        start, end = _word_span(piece)
        if symbol := self._listed_symbol(piece, start, end):
            start = piece.index(symbol)
            return Token(Kind.WORD, symbol, piece[:start], piece[start + len(symbol) :])
        if start == end:
            return Token(Kind.PUNCTUATION, piece)
        kind = Kind.WORD
        if (cut_off := _fragment_span(piece, start, end)) != (start, end):
            kind, (start, end) = Kind.FRAGMENT, cut_off
        elif piece[start:end] in PLAIN_ANNOTATIONS and not self._lexicon.variants(piece[start:end]):
            kind = Kind.ANNOTATION
        elif self._is_pause(piece[start:end]):
            kind = Kind.PAUSE
        return Token(kind, piece[start:end], piece[:start], piece[end:])

    def _listed_symbol(self, piece: str, start: int, end: int) -> str | None:
        """Return a dictionary's word that has what is otherwise punctuation, as SAMPA's a: has."""
        for symbol in (piece, piece.rstrip(".,;!?"), piece.strip(_SENTENCE_PUNCTUATION)):
            is_plain = start < end and symbol.strip(f"{APOSTROPHES}.") == piece[start:end]
            if not is_plain and self._lexicon.variants(symbol):
                return None if self._is_listed_as_silence(symbol) else symbol
        return None

    def _is_pause(self, word: str) -> bool:
        if word in PLAIN_PAUSES and not self._lexicon.variants(word):
            return True
        if word in ("sil", "SIL") and self._may_be_english:  # CMUdict has the name Sil
            return True
        is_named = word in PLAIN_PAUSES or any(map(is_in_word, word))
        return is_pause(word) or (is_named and self._is_listed_as_silence(word))

    def _is_listed_as_silence(self, word: str) -> bool:
        phones = {phone.lower() for one in self._lexicon.variants(word) for phone in one.phones}
        return bool(phones) and phones <= SILENT_PHONES


def _cut_at(separator: re.Pattern[str], text: str) -> list[str]:
    """Cut text after each separator, or before one that opens a quotation or a parenthesis."""
    cuts = {
        match.start() if match[0] in _OPENERS else match.end() for match in separator.finditer(text)
    }
    return [text[start:end] for start, end in pairwise(sorted({0, *cuts, len(text)}))]


def _word_span(piece: str) -> tuple[int, int]:
    """Return where a piece's word lies. It keeps the signs that are read aloud."""
    if piece == "=":
        return 0, 1
    kept = [place for place, character in enumerate(piece) if _is_spoken(character)]
    if not kept:
        return 0, 0
    start, end = kept[0], kept[-1] + 1
    following = piece[start + 1 : start + 2]
    if piece[start] == "+" and following.isalpha():  # a transcriber's mark, as in +times
        return start + 1, end
    is_sum = following.isdecimal() and not is_in_word(piece[start])
    is_number = piece[start].isdecimal() or is_sum
    if is_number and (sign := _SIGN_OF_NUMBER.search(piece, max(0, start - 2), start)):
        return sign.start(), end
    return start, end


def _is_spoken(character: str) -> bool:
    return is_in_word(character) or normalised(character) in _SPOKEN_SIGNS


def _fragment_span(piece: str, start: int, end: int) -> tuple[int, int]:
    """Widen a word's span over a hyphen that cuts it off: w-, -ing, wi[th]- or -[th]ey."""
    before, after = normalised(piece[:start]), normalised(piece[end:])
    if piece[end - 1].isdecimal() or piece[start].isdecimal() or not is_in_word(piece[end - 1]):
        return start, end
    if hyphen := re.match(r"\]?-(?!-)", after):
        return start, end + hyphen.end()
    # Before a capital, a hyphen is the dash of a dialogue.
    if before.endswith("-[") or (before.endswith("-") and piece[start].islower()):
        return start - len(before) + before.rindex("-"), end
    return start, end
