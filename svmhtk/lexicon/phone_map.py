"""Give a model's own phones to a pronunciation that is written in others."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import cache, cached_property

from svmhtk.errors import mismatch
from svmhtk.formats.phone_table import MappedPhone, read_phone_table
from svmhtk.lexicon.marks import SILENT_PHONES
from svmhtk.lexicon.nearest_phones import Inventory, nearest_phones
from svmhtk.lexicon.notations import Notation, is_nearly_all
from svmhtk.lexicon.phone_names import PhoneNames
from svmhtk.lexicon.words import SPOKEN_NOISE, Reading, SpokenWord, Variant, WrittenWord

_NO_SOUNDS = SILENT_PHONES | {SPOKEN_NOISE}


class PhoneMap:
    """The way to a model's ``phones``. The rows of the table at ``path`` come before any rule."""

    def __init__(self, phones: Collection[str], path: str | None = None) -> None:
        self._names = PhoneNames(phones)
        self._nearest = cache(self._find_nearest)
        self._mapped = cache(self._map)
        self.has = cache(self._has)
        self._given = self._read(path) if path else {}

    def notation_of(self, phones: Collection[str]) -> Notation | None:
        """Return the alphabet of a sample of phones, or None if it is the model's own."""
        sounds = [phone for phone in phones if phone.lower() not in _NO_SOUNDS]
        if is_nearly_all([self.has(phone) for phone in sounds]):
            return None
        return Notation.of(sounds)

    def _has(self, phone: str) -> bool:
        """Tell whether a phone is the model's, but for its capitals or its stress."""
        return self._names.find(phone) is not None

    def applied(self, word: WrittenWord, notation: Notation | None) -> WrittenWord:
        """Return a word whose variants have their ``model_phones``, if they need any."""
        readings = self._mapped(word.readings, notation)
        return word if readings is None else word._replace(readings=readings)

    def table_for(self, words: Iterable[WrittenWord]) -> list[MappedPhone]:
        """List the phones of some words that were mapped, the commonest first."""
        counts: Counter[tuple[str, tuple[str, ...]]] = Counter()
        for readings, count in Counter(word.readings for word in words).items():
            likeliest = [word.variants[0] for word in readings[0]]
            for variant in (one for way in readings for word in way for one in word.variants):
                for pair in variant.mapping if variant.model_phones else ():
                    counts[pair] += count * (variant in likeliest)
        return [
            MappedPhone(phone, count, names if all(map(self._is_own, names)) else None)
            for (phone, names), count in counts.most_common()
            if phone.lower() not in _NO_SOUNDS
        ]

    def _map(
        self, readings: tuple[Reading, ...], notation: Notation | None
    ) -> tuple[Reading, ...] | None:
        mapped = tuple(tuple(self._of_spoken(word, notation) for word in one) for one in readings)
        return None if mapped == readings else mapped

    def _of_spoken(self, word: SpokenWord, notation: Notation | None) -> SpokenWord:
        return word._replace(variants=tuple(self._of_variant(v, notation) for v in word.variants))

    def _of_variant(self, variant: Variant, notation: Notation | None) -> Variant:
        phones = variant.phones
        if notation is None and not all(map(self._is_own, phones)):
            # One pronunciation may be in another alphabet than the rest, as an added one is.
            notation = Notation.ARPABET if all(map(str.isascii, phones)) else Notation.IPA
        if notation is None and self._given.keys().isdisjoint(phones):
            return variant
        mapped = tuple(self._of_phone(phone, notation) for phone in phones)
        return variant._replace(model_phones=mapped if any(mapped) else tuple(zip(phones)))

    def _of_phone(self, phone: str, notation: Notation | None) -> tuple[str, ...]:
        """One that nothing can read stands for itself, and is refused when it is aligned."""
        if phone in self._given:
            return self._given[phone]
        is_same_alphabet = notation in (None, Notation.ARPABET, self._model_notation)
        if phone.lower() in _NO_SOUNDS or (is_same_alphabet and self.has(phone)):
            return (self._names.find(phone) or phone,)
        for one in (notation, Notation.ARPABET):
            if one and (nearest := self._nearest(phone, one)) is not None:
                return nearest
        return (phone,)

    def _is_own(self, phone: str) -> bool:
        return self.has(phone) or phone.lower() in _NO_SOUNDS

    def _find_nearest(self, phone: str, notation: Notation) -> tuple[str, ...] | None:
        segments = notation.segments_of(phone)
        if segments is None or not self._inventory:
            return None
        return nearest_phones(segments, self._inventory)

    @cached_property
    def _sounds(self) -> list[str]:
        return sorted(phone for phone in self._names.phones if phone.lower() not in _NO_SOUNDS)

    @cached_property
    def _model_notation(self) -> Notation:
        return Notation.of(self._sounds)

    @cached_property
    def _inventory(self) -> Inventory:
        """The sounds of the model's phones. It is empty if their names do not tell them."""
        sounds = {phone: self._model_notation.segments_of(phone) for phone in self._sounds}
        if not is_nearly_all(list(map(bool, sounds.values()))):
            return {}
        return {phone: segments for phone, segments in sounds.items() if segments}

    def _read(self, path: str) -> Mapping[str, tuple[str, ...]]:
        given = {}
        for phone, model_phones, place in read_phone_table(path):
            for name in model_phones:
                if not self._is_own(name):
                    expected = f"phones of the model ({' '.join(self._sounds)})"
                    raise mismatch(place, expected, repr(name))
            given[phone] = tuple(self._names.find(name) or name for name in model_phones)
        return given
