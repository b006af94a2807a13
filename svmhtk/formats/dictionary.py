"""Pronouncing dictionaries: ``WORD [[output]] [probability] phone...`` on each line."""

import re
from dataclasses import dataclass

from svmhtk.errors import mismatch
from svmhtk.formats.text import NUMBER, read_lines, split_fields, unquote

_OPEN_QUOTE = re.compile(r'"[^"]*')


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
    words: dict[str, list[Pronunciation]]

    def pronunciations(self) -> list[Pronunciation]:
        """Return the pronunciations of all the words."""
        return [entry for variants in self.words.values() for entry in variants]

    def phones(self) -> set[str]:
        """Return the phones that any pronunciation has."""
        return {phone for entry in self.pronunciations() for phone in entry.phones}


def read_dictionary(path: str) -> Dictionary:
    """Read a dictionary, which must have at least one word."""
    words: dict[str, list[Pronunciation]] = {}
    for place, text in read_lines(path):
        first, *fields = split_fields(text)
        # CMUdict has words such as "QUOTE, in which the mark opens no quotation.
        word = output = first if _OPEN_QUOTE.fullmatch(first) else unquote(first, place)
        if fields and fields[0].startswith("["):
            rest = text[len(first) :].lstrip()
            if not (match := re.fullmatch(r"\[(.*?)\](\s.*)?", rest, re.ASCII)):
                raise mismatch(place, "an output symbol closed by ']'", repr(rest))
            output, fields = unquote(match[1], place), split_fields(match[2] or "")
        probability = 1.0
        if fields and NUMBER.fullmatch(fields[0]):
            probability = float(fields[0])
            if not 0 < probability <= 1:
                raise mismatch(place, "a pronunciation probability in (0, 1]", fields[0])
            del fields[0]
        phones = tuple(unquote(field, place) for field in fields)
        variants = words.setdefault(word, [])
        pronunciation = Pronunciation(
            word=word,
            output=output,
            probability=probability,
            phones=phones,
            place=place,
            variant=len(variants) + 1,
        )
        variants.append(pronunciation)
    if not words:
        raise mismatch(path, "at least one word", "an empty file")
    return Dictionary(path, words)
