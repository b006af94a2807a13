"""Pronouncing dictionaries: ``WORD [[output]] [probability] phone...`` on each line."""

import re
from dataclasses import dataclass, replace

from svmhtk.errors import mismatch
from svmhtk.formats.text import NUMBER, read_lines, split_fields, unquote

NUMBERED_VARIANT = re.compile(r"(.+)\(\d+\)")  # CMUdict's WORD(2)
_QUOTED_OUTPUT = re.compile(r"""(["'])\[.*\]\1""")  # HTK's way to have a space in one
_QUOTING = re.compile(r"""["'\\]""")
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


def read_dictionary(path: str, *, as_htk: bool = False) -> Dictionary:
    """Read a dictionary, which must have at least one word.

    Unless it is read ``as_htk`` would, it may have CMUdict's comments and numbered variants.
    """
    words: dict[str, list[Pronunciation]] = {}
    for place, text in read_lines(path):
        if text.startswith(";;;") and not as_htk:
            continue
        first, *fields = split_fields(text)
        # CMUdict has words such as "QUOTE, in which the mark opens no quotation.
        word = output = first if _OPEN_QUOTE.fullmatch(first) else unquote(first, place)
        if fields and fields[0].startswith("["):
            rest = text[len(first) :].lstrip()
            if not (match := re.fullmatch(r"\[(.*?)\](\s.*)?", rest, re.ASCII)):
                raise mismatch(place, "an output symbol closed by ']'", repr(rest))
            output, fields = unquote(match[1], place), split_fields(match[2] or "")
        elif fields and _QUOTED_OUTPUT.fullmatch(fields[0]):
            output = unquote(fields.pop(0), place)[1:-1]
        probability = 1.0
        if fields and NUMBER.fullmatch(fields[0]):
            probability = float(fields[0])
            if not 0 < probability <= 1:
                raise mismatch(place, "a pronunciation probability in (0, 1]", fields[0])
            del fields[0]
        is_plain = not _QUOTING.search(text)  # as most lines are, which is quicker
        phones = tuple(fields if is_plain else (unquote(field, place) for field in fields))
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
    if not as_htk:
        _drop_comments(words)
        _add_numbered_variants(words)
    return Dictionary(path, words)


def _drop_comments(words: dict[str, list[Pronunciation]]) -> None:
    """Cut each line at a #, unless some line ends in one, which makes it a phone."""
    marked = [entry for variants in words.values() for entry in variants if "#" in entry.phones]
    if not any(entry.phones[-1] == "#" for entry in marked):
        for entry in marked:
            phones = entry.phones[: entry.phones.index("#")]
            words[entry.word][entry.variant - 1] = replace(entry, phones=phones)


def _add_numbered_variants(words: dict[str, list[Pronunciation]]) -> None:
    """Give WORD the pronunciations of WORD(2), which stays a word for the labels that have it."""
    for numbered in [word for word in words if word.endswith(")")]:
        if (match := NUMBERED_VARIANT.fullmatch(numbered)) and (word := match[1]) in words:
            for entry in words[numbered]:
                output = word if entry.output == numbered else entry.output
                variant = len(words[word]) + 1
                words[word].append(replace(entry, word=word, output=output, variant=variant))
