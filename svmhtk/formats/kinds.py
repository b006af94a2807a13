"""HTK parameter kinds, such as MFCC_E_D_A_Z."""

from dataclasses import dataclass
from functools import cached_property

from svmhtk.errors import mismatch

_BASES = (
    "WAVEFORM", "LPC", "LPREFC", "LPCEPSTRA", "LPDELCEP", "IREFC",
    "MFCC", "FBANK", "MELSPEC", "USER", "DISCRETE", "PLP",
)  # fmt: skip
_BASE_MASK = 63  # the header's low six bits number the base kind
# Header bits, in the order in which HTK spells the qualifiers.
_BITS = {
    "E": 64, "D": 256, "N": 128, "A": 512, "T": 32768,
    "C": 1024, "K": 4096, "Z": 2048, "0": 8192, "V": 16384,
}  # fmt: skip


@dataclass(frozen=True)
class Kind:
    """A base kind and its qualifiers. ``"E" in kind`` asks for a qualifier."""

    base: str
    qualifiers: frozenset[str] = frozenset()

    @classmethod
    def parse(cls, name: str, place: str) -> "Kind":
        base, *qualifiers = name.upper().split("_")
        if base not in _BASES or not set(qualifiers) <= _BITS.keys():
            raise mismatch(place, "a parameter kind such as MFCC_E_D_A", repr(name))
        return cls(base, frozenset(qualifiers))

    @classmethod
    def from_code(cls, code: int) -> "Kind | None":
        """Decode a header field. Return None if no kind has that code."""
        base_number = code & _BASE_MASK
        if base_number >= len(_BASES):
            return None
        qualifiers = frozenset(qualifier for qualifier, bit in _BITS.items() if code & bit)
        return cls(_BASES[base_number], qualifiers)

    @cached_property
    def code(self) -> int:
        return _BASES.index(self.base) + sum(_BITS[q] for q in self.qualifiers)

    def stored_code(self, *, compressed: bool, checksum: bool) -> int:
        """Return the header field of a file, with _C and _K as it is stored."""
        return self.code | _BITS["C"] * compressed | _BITS["K"] * checksum

    @cached_property
    def differences(self) -> int:
        """The number of blocks of differences that follow the static values."""
        return len(self.qualifiers & set("DAT"))

    @cached_property
    def extras(self) -> tuple[str, ...]:
        """The columns that end each block, in row order: C0, then energy."""
        return tuple(q for q in "0E" if q in self)

    def adding(self, qualifiers: str) -> "Kind":
        return Kind(self.base, self.qualifiers | set(qualifiers))

    def without(self, qualifiers: str) -> "Kind":
        return Kind(self.base, self.qualifiers - set(qualifiers))

    def __contains__(self, qualifier: str) -> bool:
        return qualifier in self.qualifiers

    def __str__(self) -> str:
        return "_".join([self.base, *(q for q in _BITS if q in self)])


USER = Kind("USER")
