"""Find how each typed word may be said: from the dictionary, from its parts, or by a guess."""

import re
from collections import Counter
from collections.abc import Iterator
from enum import IntEnum
from functools import cached_property
from itertools import groupby, islice, product
from typing import NamedTuple

from svmhtk.formats.dictionary import NUMBERED_VARIANT, read_dictionary
from svmhtk.lexicon.guessing import Guesser, Phones
from svmhtk.lexicon.numerals import NUMERAL, Numerals
from svmhtk.lexicon.tokens import (
    bare_spellings,
    folded,
    is_annotation,
    is_in_word,
    normalised,
    split_text,
    without_accents,
)

SPOKEN_NOISE = "spn"  # the phone's name in Kaldi and MFA
_MOST_READINGS = 8
_MOST_INITIALS = 5
_LEAST_WORDS_TO_GUESS_FROM = 100
_MOST_NEAR_MATCHES = 5


class Origin(IntEnum):
    """Where a pronunciation comes from. The later ones are less certain."""

    DICTIONARY = 0
    GUESSED = 1
    NOISE = 2

    def __str__(self) -> str:
        return self.name.lower()


class Variant(NamedTuple):
    """One way to say a word."""

    phones: tuple[str, ...]
    probability: float = 1.0


class SpokenWord(NamedTuple):
    """A word with its pronunciations."""

    spelling: str
    variants: tuple[Variant, ...]
    origin: Origin = Origin.DICTIONARY


Reading = tuple[SpokenWord, ...]


class WrittenWord(NamedTuple):
    """A word as it was typed. It may be several spoken ones, as 21 and well-known are."""

    text: str  # without the punctuation around it
    readings: tuple[Reading, ...]

    @property
    def unknown_parts(self) -> list[SpokenWord]:
        """The words of the likeliest reading that the dictionary lacks."""
        return [word for word in self.readings[0] if word.origin != Origin.DICTIONARY]

    @property
    def origin(self) -> Origin:
        """That of the least certain part."""
        return max(word.origin for word in self.readings[0])


class Pronouncer:
    """The dictionary at ``path``, and the language of its numbers if that is known.

    A word that it lacks is guessed if ``guesses`` allows that, and is otherwise spoken noise.
    """

    def __init__(self, path: str, *, language: str | None = None, guesses: bool = True) -> None:
        self.dictionary = read_dictionary(path, lazily=True)
        self.spellings: dict[str, list[str]] = {}  # in the dictionary, by their folded form
        for word in self.dictionary.words:
            if not (word.endswith(")") and NUMBERED_VARIANT.fullmatch(word)):
                self.spellings.setdefault(folded(word), []).append(word)
        self._numerals = Numerals(language) if language else None
        self._guesses = guesses
        self._written: dict[str, WrittenWord | None] = {}
        self._unknown: dict[str, SpokenWord] = {}

    def read(self, text: str) -> list[WrittenWord]:
        """Return the words of a transcript."""
        tokens = split_text(text)
        for token in set(tokens).difference(self._written):
            self._written[token] = self._written_word(token)
        return [word for token in tokens if (word := self._written[token])]

    def variants(self, word: str) -> list[Variant]:
        """Return a word's pronunciations. If the dictionary has its very case, only those."""
        spellings = self.spellings.get(folded(word), [])
        exact = [spelling for spelling in spellings if normalised(spelling) == normalised(word)]
        entries = (entry for name in exact or spellings for entry in self.dictionary.words[name])
        return [Variant(entry.phones, entry.probability) for entry in entries if entry.phones]

    def near_matches(self, word: str) -> list[str]:
        """Return some of the dictionary's words that are at edit distance 1."""
        edits = dict.fromkeys(_single_edits(folded(word), self._alphabet))
        return list(islice(filter(self.spellings.__contains__, edits), _MOST_NEAR_MATCHES))

    def _written_word(self, token: str) -> WrittenWord | None:
        spellings = bare_spellings(token)
        if is_annotation(token):
            return WrittenWord(token, ((self._listed(token) or _as_noise(token),),))
        if token not in spellings and (symbol := self._listed(token)):  # such as SAMPA's a:
            return WrittenWord(token, ((symbol,),))
        if not spellings:
            return None
        if not (known := list(filter(None, map(self._listed, spellings)))):
            readings = self._readings_of_parts(spellings[0]) or [(_as_noise(spellings[0]),)]
            return WrittenWord(spellings[0], tuple(readings))
        # A full stop more often ends a sentence than a word, and two apostrophes are quotes.
        text = known[0].spelling
        if len(spellings) == 2 and not spellings[1].endswith("."):
            text = known[-1].spelling
        variants = dict.fromkeys(variant for word in known for variant in word.variants)
        return WrittenWord(text, ((SpokenWord(folded(text), tuple(variants)),),))

    def _readings_of_parts(self, word: str) -> list[Reading]:
        """Read a word that has digits, signs or hyphens part by part. Others have but one part."""
        choices = [
            readings for readings in map(self._readings_of_part, self._parts(word)) if readings
        ]
        if not choices:
            return []
        return [sum(parts, ()) for parts in islice(product(*choices), _MOST_READINGS)]

    def _parts(self, word: str) -> Iterator[str]:
        word = normalised(word)
        if self._numerals:
            word = self._numerals.in_spoken_order(word)
        for number, stretch in enumerate(re.split(f"({NUMERAL.pattern})", word, flags=re.I)):
            if number % 2:
                yield stretch
                continue
            for is_word, letters in groupby(stretch, lambda one: is_in_word(one) or one == "'"):
                characters = list(letters)
                yield from ["".join(characters)] if is_word else characters

    def _readings_of_part(self, part: str) -> list[Reading]:
        if not any(map(is_in_word, part)):
            names = self._numerals.sign_readings(part) if self._numerals else []
            return [(self._spoken(name),) for name in names]
        if self._numerals and NUMERAL.fullmatch(part) and folded(part) not in self.spellings:
            return [
                tuple(map(self._spoken, re.findall(r"[^\s,-]+", reading)))
                for reading in self._numerals.readings(part)
            ]
        readings: list[Reading] = [(self._spoken(part),)]
        may_be_initials = part.isupper() and len(part) <= _MOST_INITIALS
        if may_be_initials and readings[0][0].origin != Origin.DICTIONARY:
            letters = [self._listed(f"{letter}.") or self._listed(letter) for letter in part]
            if all(letters):
                readings.append(tuple(filter(None, letters)))
        return readings

    def _spoken(self, word: str) -> SpokenWord:
        for spelling in (word, word.strip("'"), without_accents(word)):
            if listed := self._listed(spelling):
                return listed._replace(spelling=folded(spelling))
        word = folded(word)
        if word not in self._unknown:
            self._unknown[word] = self._guessed(word) or _as_noise(word)
        return self._unknown[word]

    def _listed(self, spelling: str) -> SpokenWord | None:
        variants = self.variants(spelling)
        return SpokenWord(spelling, tuple(variants)) if variants else None

    def _guessed(self, word: str) -> SpokenWord | None:
        if any(map(str.isdigit, word)) or not self._guesser:
            return None
        phones = self._guesser.guess(word) or self._guesser.guess(without_accents(word))
        return SpokenWord(word, (Variant(phones),), Origin.GUESSED) if phones else None

    @cached_property
    def _guesser(self) -> Guesser | None:
        if not self._guesses:
            return None
        words = [word for word in self.spellings if is_in_word(word[:1] or " ")]
        if len(words) < _LEAST_WORDS_TO_GUESS_FROM:
            return None
        return Guesser(words, self._first_phones)

    def _first_phones(self, word: str) -> Phones:
        variants = self.variants(word)
        phones = variants[0].phones if variants else ()
        return tuple(phone for phone in phones if phone not in ("sp", "sil"))

    @cached_property
    def _alphabet(self) -> list[str]:
        letters = Counter("".join(list(self.spellings)[::7]))
        return [letter for letter, _ in letters.most_common(100)]


def _as_noise(spelling: str) -> SpokenWord:
    return SpokenWord(folded(spelling), (Variant((SPOKEN_NOISE,)),), Origin.NOISE)


def _single_edits(word: str, alphabet: list[str]) -> Iterator[str]:
    """Yield the word with two letters swapped, then with one left out, put in or changed."""
    cuts = [(word[:place], word[place:]) for place in range(len(word) + 1)]
    yield from (left + right[1] + right[0] + right[2:] for left, right in cuts[:-2])
    yield from (left + right[1:] for left, right in cuts[:-1])
    yield from (left + letter + right for left, right in cuts for letter in alphabet)
    yield from (left + letter + right[1:] for left, right in cuts[:-1] for letter in alphabet)
