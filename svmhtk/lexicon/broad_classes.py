"""The broad class of the sound at each end of a phone."""

from functools import lru_cache

from svmhtk.lexicon.ipa import Segment, Vowel
from svmhtk.lexicon.notations import Notation

PAUSE, OTHER = "pause", "other"
BROAD_CLASSES = (PAUSE, "vowel", "approximant", "nasal", "stop", "sibilant", "fricative", OTHER)
_BY_MANNER = {
    "lateral": "approximant",
    "trill": "approximant",
    "tap": "stop",
    "click": "stop",
    "lateral fricative": "sibilant",
}


@lru_cache(maxsize=4096)
def broad_classes(phone: str, notation: Notation) -> tuple[str, str]:
    """Return those at its start and at its end, which differ in an affricate. A pause is ''."""
    if not (segments := notation.segments_of(phone)) or not phone:
        return (OTHER, OTHER) if phone else (PAUSE, PAUSE)
    return _class_of(segments[0]), _class_of(segments[-1])


def _class_of(segment: Segment) -> str:
    return "vowel" if isinstance(segment, Vowel) else _BY_MANNER.get(segment.manner, segment.manner)
