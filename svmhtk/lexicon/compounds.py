"""Read a word that the dictionary lacks part by part: well-known, B12, $1.50, a@b.com."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, groupby

from svmhtk.lexicon import english_tables as tables
from svmhtk.lexicon.characters import folded, has_only_consonants, is_in_word, normalised
from svmhtk.lexicon.english_numbers import EnglishNumbers, Phrases
from svmhtk.lexicon.fragments import fragment_readings
from svmhtk.lexicon.numerals import DIGITS, Numerals
from svmhtk.lexicon.segmentation import Segmenter
from svmhtk.lexicon.tokens import ADDRESS
from svmhtk.lexicon.vocabulary import Vocabulary
from svmhtk.lexicon.words import Origin, Reading

_MOST_READINGS = 10
_MOST_PARTS = 40  # a word of more has only its likeliest reading
_MOST_INITIALS = 5


class Compounds:
    """Reads the parts of words. Digits are read if there are ``numerals`` for the language."""

    def __init__(
        self, vocabulary: Vocabulary, segmenter: Segmenter, numerals: Numerals | None
    ) -> None:
        self._vocabulary, self._segmenter, self._numerals = vocabulary, segmenter, numerals
        self.english = EnglishNumbers(numerals) if numerals and numerals.is_english else None
        self._is_known = cache(lambda word: bool(vocabulary.known(word)))

    def readings(self, word: str) -> list[Reading]:
        """Return a word's readings, the likeliest first. It has none if it is only signs."""
        word = normalised(word)
        if known := self._vocabulary.known(word):
            return [known]
        is_address = bool(ADDRESS.search(word))
        choices: list[list[Reading]] = []
        for part in self._numbers_and_rest(word):
            if isinstance(part, str):
                choices += self._choices_of_text(part, is_address=is_address)
            else:
                choices.append(self.of_phrases(part))
        return likeliest(choices)

    def of_phrases(self, phrases: Phrases) -> list[Reading]:
        """Return the first phrase, and those others whose words the dictionary has."""
        readings = []
        for number, phrase in enumerate(phrases):
            words = [word for one in phrase.split() for word in self._segmenter.split(one)]
            if number == 0 or self._vocabulary.rules or all(map(self._is_known, words)):
                readings.append(tuple(chain.from_iterable(map(self._vocabulary.spoken, words))))
        return readings

    def _numbers_and_rest(self, word: str) -> Iterator[str | Phrases]:
        if not self._numerals:
            yield from re.split(f"({DIGITS})", word)
            return
        word = re.sub(r"(?![0-9])\d", lambda digit: str(int(digit[0])), word)  # of other scripts
        if self.english:
            yield from self.english.parts(word)
            return
        for number, part in enumerate(re.split(f"({DIGITS})", word)):
            is_read = number % 2 and not self._vocabulary.listed(part)
            yield self._numerals.readings(part) if is_read else part

    def _choices_of_text(self, text: str, *, is_address: bool) -> Iterator[list[Reading]]:
        """Yield the readings of each run of letters and of each sign."""
        if not text:
            return
        if re.fullmatch(DIGITS, text) or self._is_known(text):
            yield [self._vocabulary.spoken(text)]
            return
        parts = ["", *_letters_and_signs(text), "", ""]
        for place, part in enumerate(parts[1:-2], start=1):
            if any(map(is_in_word, part)) and part not in tables.SIGNS:
                before, after, following = parts[place - 1], *parts[place + 1 : place + 3]
                yield self._of_letters(part, before, after, following, is_address=is_address)
            else:
                yield self._of_sign(part, is_address=is_address)

    def _of_sign(self, sign: str, *, is_address: bool) -> list[Reading]:
        if self.english and sign in tables.SIGNS:
            return self.of_phrases(tables.SIGNS[sign])
        if self.english and is_address and sign in tables.SIGNS_IN_ADDRESSES:
            return self.of_phrases(tables.SIGNS_IN_ADDRESSES[sign])
        listed = self._vocabulary.listed(sign) if sign in tables.SIGNS else None
        return [(listed,) if listed else ()]

    def _of_letters(
        self, part: str, before: str, after: str, following: str, *, is_address: bool
    ) -> list[Reading]:
        # The dictionary may have a clitic or an affix with its hyphen, as in dis-le.
        affixes = [f"-{part}"] * (before == "-") + [f"{part}-"] * (after == "-")
        readings: list[Reading] = [(one,) for one in map(self._vocabulary.listed, affixes) if one]
        is_repeated = after == "-" and folded(following).startswith(folded(part))
        if is_repeated and has_only_consonants(part):  # a stammer, as w-what is and t-test is not
            stammers = fragment_readings(self._vocabulary, f"{part}-", following)
            readings += [one for one in stammers if one[0].origin != Origin.NOISE]
        if readings and not self._is_known(part):
            return readings
        spoken = self._vocabulary.spoken(part)
        is_unknown = any(word.origin != Origin.DICTIONARY for word in spoken)
        may_be_initials = part.isupper() or is_address or has_only_consonants(part)
        if is_unknown and may_be_initials and len(part) <= _MOST_INITIALS:
            return [*readings, spoken, *filter(None, [self._vocabulary.letters(part)])]
        return [*readings, spoken]


def likeliest(choices: Sequence[Sequence[Reading]]) -> list[Reading]:
    """Join one reading of each part. Keep the few whose ranks have the lowest sums."""
    if len(choices) > _MOST_PARTS:
        choices = [[_joined(readings[0] for readings in choices)]]
    ranked: list[tuple[int, Reading]] = [(0, ())]
    for readings in choices:
        longer = [
            (total + rank, start + reading)
            for total, start in ranked
            for rank, reading in enumerate(readings)
        ]
        ranked = sorted(longer, key=lambda pair: pair[0])[:_MOST_READINGS]
    return list(dict.fromkeys(reading for _, reading in ranked if reading))


def _joined(readings: Iterable[Reading]) -> Reading:
    return tuple(chain.from_iterable(readings))


def _letters_and_signs(text: str) -> Iterator[str]:
    """Yield each run of letters and apostrophes, and each other character."""

    def is_letter(character: str) -> bool:  # Unicode counts the sign for a square as a digit
        return character == "'" or (is_in_word(character) and character not in tables.SIGNS)

    for is_word, run in groupby(text, is_letter):
        characters = list(run)
        yield from ["".join(characters)] if is_word else characters
