"""A word as it is typed, and the ways in which it may be spoken."""

from enum import IntEnum
from typing import NamedTuple

SPOKEN_NOISE = "spn"  # the phone's name in Kaldi and MFA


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
    # Those that align each phone, unless it is the model's own. A tone has none.
    model_phones: tuple[tuple[str, ...], ...] = ()

    @property
    def mapping(self) -> list[tuple[str, tuple[str, ...]]]:
        """Each phone, with those that align it."""
        return list(zip(self.phones, self.model_phones or zip(self.phones), strict=True))

    @property
    def to_align(self) -> tuple[str, ...]:
        """The phones as the model has them."""
        return sum(self.model_phones, ()) or self.phones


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
    typed: str = ""  # with its punctuation, and the space or line break that follows
    is_annotation: bool = False  # such as [laughter], which need not have a sound

    @property
    def unknown_parts(self) -> list[SpokenWord]:
        """The words of the likeliest reading that the dictionary lacks."""
        if self.is_annotation:
            return []
        return [word for word in self.readings[0] if word.origin != Origin.DICTIONARY]

    @property
    def origin(self) -> Origin:
        """That of the least certain part."""
        return max(word.origin for word in self.readings[0])
