"""Sizes that no real task reaches. Each is checked before the memory for it is taken."""

from svmhtk.errors import mismatch

MOST = {
    "classes": 32_767,
    "classes for one-vs-one": 2000,
    "phones with contexts": 100,  # the HMM list has a name for every three
    "features": 8191,  # an HTK file cannot hold wider rows
    "vectors": 1 << 24,
    "values in the vectors": 1 << 31,
    "prototypes": 1 << 17,
    "samples": 1 << 32,
    "levels of nesting": 200,  # of a grammar's brackets and variables together
    "words once expanded": 5_000_000,
    "nodes": 20_000_000,
    "links": 100_000_000,
    "HMM states in the network": 50_000_000,
    "words in an n-gram": 32,
    "n-grams": 500_000_000,
    "beams to try": 100_000,
    "tokens a state": 1000,
    "nested includes": 15,
    "tiers": 1000,
    "words in a transcript": 500_000,
    "words for each second": 100,  # of the recording; about three are spoken
}


def require_within_limit(count: int, what: str, place: str) -> None:
    """Refuse a ``count`` above the limit that ``MOST`` has for ``what``."""
    if count > MOST[what]:
        raise mismatch(place, f"at most {MOST[what]} {what}", count)


def require_speakable(words: int, seconds: float, place: str) -> None:
    """Refuse a text that is far too long to be that of its recording."""
    if words > MOST["words for each second"] * max(1.0, seconds):
        raise mismatch(place, "enough speech for its words", f"{seconds:.1f} s for {words} words")
