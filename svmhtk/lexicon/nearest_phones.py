"""Find the phones of a model that are nearest to another, by their articulatory features."""

from collections.abc import Mapping
from itertools import groupby

from svmhtk.lexicon.ipa import PLACES, Consonant, Segment, Vowel, is_affricate, segments_of

# The costs of a difference, beside 1 for a step in place or height. They follow the sound, since a
# boundary lies where that changes.
_VOICING, _BACKNESS, _ROUNDING, _RHOTICITY, _SYLLABICITY = 2.5, 2.0, 1.0, 2.0, 0.1
_VOWEL_FOR_CONSONANT = 20.0
_OTHER_MANNER = 8.0
_NEAR_MANNERS = {
    frozenset(pair): cost
    for *pair, cost in [
        ("click", "stop", 1.0),
        ("tap", "stop", 2.0),
        ("trill", "tap", 1.0),
        ("trill", "approximant", 2.0),
        ("tap", "approximant", 2.5),
        ("lateral", "approximant", 2.5),
        ("fricative", "sibilant", 2.5),
        ("fricative", "approximant", 3.0),
        ("lateral fricative", "sibilant", 2.0),
        ("lateral fricative", "lateral", 2.5),
        ("fricative", "stop", 3.5),
    ]
}
_NEAR_ENOUGH = 1.6  # for each sound of a diphthong or an affricate, to be taken as a whole
_RELEASE = 4.0  # the weight of an affricate's second part
_GLIDING = 1.0  # the cost of a diphthong that starts at a vowel and stays near it, as eɪ for e
_MOST_GLIDE = 1.6
_GLIDE_PLACES = {
    PLACES["palatal"]: Vowel(6, 0, False),
    PLACES["bilabial"]: Vowel(6, 2, True),
    PLACES["velar"]: Vowel(6, 2, False),
}

Inventory = Mapping[str, list[Segment]]  # the sounds of each phone


def nearest_phones(segments: list[Segment], inventory: Inventory) -> tuple[str, ...]:
    """Return one phone for all the sounds if there is a near one, and otherwise one for each."""
    segments = [segment for segment, _ in groupby(segments)]  # a doubled letter is a long phone
    if not segments:
        return ()
    if segments not in inventory.values():
        segments = [part for segment in segments for part in _as_it_sounds(segment)]
    cost, name = min((_phone_distance(segments, own), name) for name, own in inventory.items())
    if len(segments) == 1 or cost <= _NEAR_ENOUGH * len(segments):
        return (name,)
    names = (name for segment in segments for name in nearest_phones([segment], inventory))
    return tuple(name for name, _ in groupby(names))


def _as_it_sounds(segment: Segment) -> list[Segment]:
    """Replace a sound whose features say little of how it is heard."""
    match segment:
        case Vowel(is_voiced=False) | Consonant("nasal" | "lateral", is_voiced=False):
            ipa = "h"
        case Consonant("fricative" | "sibilant", is_voiced=True, is_syllabic=True):
            ipa = "ʊ"
        case Consonant("nasal", place) if place == PLACES["palatal"]:
            ipa = "nj"
        case Consonant("trill" | "fricative", place, is_voiced=True) if place == PLACES["uvular"]:
            ipa = "ɦ"
        case _:
            return [segment]
    return segments_of(ipa) or []


def _phone_distance(segments: list[Segment], own: list[Segment]) -> float:
    if len(segments) == len(own) == 1:
        return _distance(segments[0], own[0])
    if len(segments) == len(own):
        first, *others = map(_distance, map(_as_vowel, segments), own)
        return first + sum(others) * (_RELEASE if is_affricate(own) else 1)
    is_steady = isinstance(own[0], Vowel) and _distance(own[0], own[-1]) <= _MOST_GLIDE
    if len(segments) == 1 and is_steady:
        return _distance(segments[0], own[0]) + _GLIDING
    return 2 * _VOWEL_FOR_CONSONANT


def _as_vowel(segment: Segment) -> Segment:
    """Within a diphthong, j and w are its vowels."""
    if isinstance(segment, Vowel):
        return segment._replace(is_glide=False)
    is_approximant = segment.manner == "approximant"
    return _GLIDE_PLACES.get(segment.place, segment) if is_approximant else segment


def _distance(one: Segment, other: Segment) -> float:
    if isinstance(one, Vowel) and isinstance(other, Vowel):
        return (
            abs(one.height - other.height)
            + _BACKNESS * abs(one.backness - other.backness)
            + _ROUNDING * (one.is_rounded != other.is_rounded)
            + _RHOTICITY * (one.is_rhotic != other.is_rhotic)
        )
    if isinstance(one, Consonant) and isinstance(other, Consonant):
        manners = frozenset([one.manner, other.manner])
        return (
            (0.0 if len(manners) == 1 else _NEAR_MANNERS.get(manners, _OTHER_MANNER))
            + abs(one.place - other.place)
            + _VOICING * (one.is_voiced != other.is_voiced)
            + _SYLLABICITY * (one.is_syllabic != other.is_syllabic)
        )
    if isinstance(one, Vowel) and one.is_glide and isinstance(vowel := _as_vowel(other), Vowel):
        return _distance(one, vowel) - _GLIDING
    return _VOWEL_FOR_CONSONANT
