"""False starts and other parts of words: w-, -ing, and Switchboard's wi[th]-."""

import re
from collections.abc import Iterable

from svmhtk.lexicon.characters import folded, has_only_consonants
from svmhtk.lexicon.guessing import Phones
from svmhtk.lexicon.vocabulary import Vocabulary, as_noise
from svmhtk.lexicon.words import Origin, Reading, SpokenWord, Variant

_UNSPOKEN = re.compile(r"\[.*?\]")


def spoken_letters(fragment: str) -> str:
    """Turn Wi[th]- into wi."""
    return _UNSPOKEN.sub("", folded(fragment)).strip("-")


def fragment_readings(vocabulary: Vocabulary, fragment: str, intended: str = "") -> list[Reading]:
    """Return the ways to say a fragment. ``intended`` is a word that it may be the start of.

    The first reading does not depend on ``intended``, so a fragment is one unknown word.
    """
    spelling, letters = folded(fragment), spoken_letters(fragment)
    if listed := vocabulary.listed(spelling):
        return [(listed,)]
    is_start = spelling.endswith("-")
    options: list[Phones] = []
    if "[" in spelling:
        whole = re.sub(r"[\[\]]", "", spelling).strip("-")
        options += _parts_of(vocabulary, whole, len(letters), is_start=is_start)
    # The hyphen may be a dash after a whole word. But the dictionary spells out w and th.
    if not has_only_consonants(letters):
        options += _pronunciations(vocabulary.known(letters))
    if vocabulary.guesser and letters:
        guesses = vocabulary.guesser.guess_part(letters, is_start=is_start)
        options += guesses
        if is_start and has_only_consonants(letters):  # which are often released into a schwa
            schwas = _pronunciations(vocabulary.known("uh"))
            options += [guess + schwa for guess in guesses[:1] for schwa in schwas[:1]]
    starts = _parts_of(vocabulary, intended, len(letters), is_start=True) if intended else []
    alternatives = [options, [phones for phones in starts if phones not in options]]
    readings: list[Reading] = [(_guessed(spelling, one),) for one in alternatives if one]
    return readings or [(as_noise(spelling),)]


def _parts_of(vocabulary: Vocabulary, word: str, letters: int, *, is_start: bool) -> list[Phones]:
    """Return the share of a word's phones that some letters have, rounded down and up."""
    reading = vocabulary.spoken(word)
    if has_only_consonants(word) or any(part.origin == Origin.NOISE for part in reading):
        return []
    phones = _pronunciations(reading)[0]
    least = max(1, len(phones) * letters // len(word))
    return [phones[:count] if is_start else phones[-count:] for count in (least, least + 1)]


def _pronunciations(reading: Reading) -> list[Phones]:
    if not reading:
        return []
    rest = tuple(phone for word in reading[1:] for phone in word.variants[0].phones)
    return [variant.phones + rest for variant in reading[0].variants]


def _guessed(spelling: str, options: Iterable[Phones]) -> SpokenWord:
    return SpokenWord(spelling, tuple(map(Variant, dict.fromkeys(options))), Origin.GUESSED)
