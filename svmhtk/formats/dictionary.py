"""Pronouncing dictionaries, in HTK's, CMU's or the Montreal Forced Aligner's form.

HTK  WORD [output] probability phone ...
CMU  WORD(2)  phone ... # comment
MFA  word  probability [three more numbers]  phone ...

A table with the columns word and phones, such as unknown_words.tsv, serves too.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, takewhile

from svmhtk.errors import mismatch
from svmhtk.formats.text import BLANKS, NUMBER, decode_text, split_fields, unescape, unquote
from svmhtk.formats.word_table import WordRow, read_word_table

NUMBERED_VARIANT = re.compile(r"(.+)\(\d+\)")  # CMUdict's WORD(2)
_OUTPUT = re.compile(r"\[(.*?)\](?!\S)", re.ASCII)
_QUOTED_OUTPUT = re.compile(r"""(["'])\[.*?\]\1(?!\S)""")  # HTK's way to have a space in one
_QUOTING = re.compile(r"""["'\\]""")
_OPEN_QUOTE = re.compile(r'"(.*[^"])?')  # as in CMUdict's "QUOTE, where it opens no quotation
# X-SAMPA's backslash follows a symbol, and comes before nothing that HTK would need to escape.
_SAMPA_WORD = re.compile(r"""[^\s\\]+\\(?![0-3][0-7]{2}|["'\\.<>#-]| [^\W\d_]{3})""")
_LAST_PHONE_IS_HASH = re.compile(r"#(?<=[ \t]#)[ \t]*$", re.MULTILINE)
_PHRASE = re.compile(r"""^[^\s"\\]+(?: +[^\s\d[][^\s]*)+\t\S""", re.MULTILINE)  # before a tab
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


def read_dictionary(
    path: str, *, as_htk: bool = False, lazily: bool = False, phones: Collection[str] | None = None
) -> Dictionary:
    """Read a dictionary, which must have at least one word, in any form or only ``as_htk`` would.

    Read ``lazily``, a line is parsed when its word is asked for, since a job may need few of them.
    The model's ``phones`` tell whether a 1 after the word is a probability or X-SAMPA's vowel.
    """
    with open(path, "rb") as file:
        data = file.read()
    if not as_htk and (rows := read_word_table(data, path)) is not None:
        return _dictionary_of(rows, path)
    lines = _Lines(decode_text(data, path), path, as_htk, phones)
    if not lines:
        raise mismatch(path, "at least one word", "an empty file")
    return Dictionary(path, lines if lazily else {word: lines[word] for word in lines})


def read_pooled_dictionaries(paths: Sequence[str]) -> Dictionary:
    """Read several dictionaries as one, in which a word has the pronunciations of them all."""
    first, *others = map(read_dictionary, paths)
    words = dict(first.words)
    for entry in (entry for other in others for entry in other.pronunciations()):
        variants = words.setdefault(entry.word, [])
        if all(entry.phones != variant.phones for variant in variants):
            variants.append(replace(entry, variant=len(variants) + 1))
    return Dictionary(" and ".join(paths), words)


def _dictionary_of(rows: list[WordRow], path: str) -> Dictionary:
    words: dict[str, list[Pronunciation]] = {}
    for word, phones, place in rows:
        variants = words.setdefault(word, [])
        variants.append(Pronunciation(word, word, 1.0, phones, place, len(variants) + 1))
    return Dictionary(path, words)


class _Lines(Mapping[str, list[Pronunciation]]):
    """A file's lines by their words. Those of WORD(2) serve WORD too, after its own."""

    def __init__(self, text: str, path: str, as_htk: bool, phones: Collection[str] | None) -> None:
        self._phones = phones
        self._path, self._as_htk, self._lines = path, as_htk, text.split("\n")
        self._has_comments = not (as_htk or _LAST_PHONE_IS_HASH.search(text))
        # Tuples, since the garbage collector would keep going over a hundred thousand lists.
        numbers: dict[str, tuple[int, ...]] = {}
        has_phrases = not as_htk and _has_phrases(text, self._lines)
        for number, line in enumerate(self._lines):
            if (fields := line.split(None, 1)) and not (has_phrases and _PHRASE.match(line)):
                word = fields[0]
                if as_htk or word[0] in "\"'" or "\\" in word:
                    word = self._word_and_rest(number)[0]
                elif word.startswith(";;;"):
                    continue
                numbers[word] = (*numbers[word], number) if word in numbers else (number,)
        for word in [word for word in numbers if word.endswith(")") and not as_htk]:
            if match := NUMBERED_VARIANT.fullmatch(word):
                numbers[match[1]] = numbers.get(match[1], ()) + numbers[word]
        self._numbers = numbers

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
        if not self._as_htk and (not _QUOTING.search(first) or _SAMPA_WORD.match(line)):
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
        if fields and self._starts_with_probability(fields, rest):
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

    def _starts_with_probability(self, fields: list[str], rest: str) -> bool:
        """Digits are phones in X-SAMPA, so a first 1 may be either."""
        if self._as_htk or not fields[0].isdecimal():
            return bool(NUMBER.fullmatch(fields[0]))
        if fields[0] != "1" or len(fields) == 1:
            return False
        is_own_column = rest.startswith("1\t") and rest.count("\t") in (1, 1 + _MFA_NUMBERS)
        return is_own_column or not self._may_start_with_phone_one

    @cached_property
    def _may_start_with_phone_one(self) -> bool:
        """It may if 1 is a phone, unless every line starts with a number and some with fractions.

        Without the model's phones, 1 is one if it follows another phone somewhere.
        """
        if self._phones is not None and "1" not in self._phones:
            return False
        rows = [self._lines[n].split()[1:] for numbers in self._numbers.values() for n in numbers]
        firsts = {row[0] for row in rows if row}
        if all(map(NUMBER.fullmatch, firsts)) and not all(map(str.isdecimal, firsts)):
            return False
        return self._phones is not None or any(
            field == "1" and not (NUMBER.fullmatch(before) or before.endswith("]"))
            for row in rows
            for before, field in pairwise(takewhile("#".__ne__, row))
        )


def _has_phrases(text: str, lines: list[str]) -> bool:
    """Tell whether tabs end the words, as in WikiPron's files, and some are several words."""
    is_tabbed = all("\t" in line for line in lines if line.strip())
    return is_tabbed and bool(_PHRASE.search(text))


def _phone(field: str) -> str:
    """A final backslash and a lone quote are X-SAMPA's, and any others are HTK's syntax."""
    if field.endswith("\\"):
        return field
    return unescape(field) if _OPEN_QUOTE.fullmatch(field) else unquote(field, place="")
