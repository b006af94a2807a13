"""Pronouncing dictionaries, in HTK's, CMU's or the Montreal Forced Aligner's form.

HTK  WORD [output] probability phone ...
CMU  WORD(2)  phone ... # comment
MFA  word  probability [three more numbers]  phone ...
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from svmhtk.errors import mismatch
from svmhtk.formats.text import BLANKS, NUMBER, read_text, split_fields, unescape, unquote

NUMBERED_VARIANT = re.compile(r"(.+)\(\d+\)")  # CMUdict's WORD(2)
_OUTPUT = re.compile(r"\[(.*?)\](?!\S)", re.ASCII)
_QUOTED_OUTPUT = re.compile(r"""(["'])\[.*?\]\1(?!\S)""")  # HTK's way to have a space in one
_QUOTING = re.compile(r"""["'\\]""")
_OPEN_QUOTE = re.compile(r'"(.*[^"])?')  # as in CMUdict's "QUOTE, where it opens no quotation
_LAST_PHONE_IS_HASH = re.compile(r"#(?<=[ \t]#)[ \t]*$", re.MULTILINE)
_MFA_NUMBERS = 3  # after the probability


@dataclass(frozen=True, slots=True)
class Pronunciation:
    """One line of a dictionary."""

    word: str
    output: str  # empty hides the word
    probability: float
    phones: tuple[str, ...]
    place: str
    variant: int = 1  # its number among the word's pronunciations


@dataclass(frozen=True)
class Dictionary:
    """Each word's pronunciations, in file order."""

    path: str
    words: Mapping[str, list[Pronunciation]]

    def pronunciations(self) -> list[Pronunciation]:
        """Return the pronunciations of all the words."""
        return [entry for variants in self.words.values() for entry in variants]

    def phones(self) -> set[str]:
        """Return the phones that any pronunciation has."""
        return {phone for entry in self.pronunciations() for phone in entry.phones}

    def contents(self) -> list[tuple[str, float, tuple[str, ...]]]:
        """Return all that can change a search, for a digest."""
        return [(entry.word, entry.probability, entry.phones) for entry in self.pronunciations()]


def read_dictionary(path: str, *, as_htk: bool = False, lazily: bool = False) -> Dictionary:
    """Read a dictionary, which must have at least one word, in any form or only ``as_htk`` would.

    Read ``lazily``, a line is parsed when its word is asked for, since a job may need few of them.
    """
    lines = _Lines(path, as_htk)
    if not lines:
        raise mismatch(path, "at least one word", "an empty file")
    return Dictionary(path, lines if lazily else {word: lines[word] for word in lines})


class _Lines(Mapping[str, list[Pronunciation]]):
    """A file's lines by their words. Those of WORD(2) serve WORD too, after its own."""

    def __init__(self, path: str, as_htk: bool) -> None:
        text = read_text(path)
        self._path, self._as_htk, self._lines = path, as_htk, text.split("\n")
        self._has_comments = not (as_htk or _LAST_PHONE_IS_HASH.search(text))
        self._numbers: dict[str, list[int]] = {}
        for number, line in enumerate(self._lines):
            if (fields := line.split(None, 1)) and (as_htk or not fields[0].startswith(";;;")):
                is_plain = fields[0].isalpha() and not as_htk  # as most are, which is quicker
                word = fields[0] if is_plain else self._word_and_rest(number)[0]
                self._numbers.setdefault(word, []).append(number)
        for word in [word for word in self._numbers if word.endswith(")") and not as_htk]:
            if match := NUMBERED_VARIANT.fullmatch(word):
                self._numbers.setdefault(match[1], []).extend(self._numbers[word])

    def __len__(self) -> int:
        return len(self._numbers)

    def __iter__(self) -> Iterator[str]:
        return iter(self._numbers)

    def __getitem__(self, word: str) -> list[Pronunciation]:
        numbers = enumerate(self._numbers[word], start=1)
        return [self._parsed(number, word, variant) for variant, number in numbers]

    def _word_and_rest(self, number: int) -> tuple[str, str]:
        line = self._lines[number].strip(BLANKS if self._as_htk else None)
        first = line.split(None, 1)[0]
        if not (self._as_htk or _QUOTING.search(first)):
            return first, line[len(first) :].lstrip()
        first = split_fields(line)[0]
        word = first if _OPEN_QUOTE.fullmatch(first) else unquote(first, self._path)
        return word, line[len(first) :].lstrip(BLANKS)

    def _parsed(self, number: int, word: str, variant: int) -> Pronunciation:
        place, output = f"{self._path}:{number + 1}", word
        spelling, rest = self._word_and_rest(number)
        if match := _OUTPUT.match(rest):
            output, rest = unquote(match[1], place), rest[match.end() :]
        elif match := _QUOTED_OUTPUT.match(rest):
            output, rest = unquote(match[0], place)[1:-1], rest[match.end() :]
        elif rest.startswith("["):
            raise mismatch(place, "an output symbol closed by ']'", repr(rest))
        fields = split_fields(rest) if self._as_htk else rest.split()
        if self._has_comments and "#" in fields:
            del fields[fields.index("#") :]

        probability = 1.0
        if fields and NUMBER.fullmatch(fields[0]) and (self._as_htk or not _is_phone(fields)):
            if not 0 < (probability := float(fields[0])) <= 1:
                raise mismatch(place, "a pronunciation probability in (0, 1]", fields[0])
            del fields[0]
            has_more = len(fields) > _MFA_NUMBERS and all(
                map(NUMBER.fullmatch, fields[:_MFA_NUMBERS])
            )
            if has_more and not self._as_htk:
                del fields[:_MFA_NUMBERS]
        if _QUOTING.search(rest):
            fields = [unquote(field, place) if self._as_htk else _phone(field) for field in fields]
        output = word if output == spelling else output
        return Pronunciation(word, output, probability, tuple(fields), place, variant)


def _is_phone(fields: list[str]) -> bool:
    """Tell whether a line's first number is a phone, as the digits of SAMPA are."""
    return fields[0].isdecimal() and (fields[0] != "1" or len(fields) == 1)


def _phone(field: str) -> str:
    """A final backslash and a lone quote are X-SAMPA's, and any others are HTK's syntax."""
    if field.endswith("\\"):
        return field
    return unescape(field) if _OPEN_QUOTE.fullmatch(field) else unquote(field, place="")
