"""Pronounce the words of a network or of an n-gram, as those of a typed transcript are."""

import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product

from svmhtk.bundled import english_dictionary_path
from svmhtk.errors import listing, mismatch
from svmhtk.formats.arpa import ArpaFile
from svmhtk.formats.dictionary import Dictionary, Pronunciation
from svmhtk.formats.slf import Lattice
from svmhtk.hmm.garbage import GARBAGE
from svmhtk.hmm.silence import listed_silence
from svmhtk.hmm.topology import SHORT_PAUSE, Topology
from svmhtk.lexicon.dictionary_fit import FittedDictionary, means_silence, read_dictionary_for
from svmhtk.lexicon.lookup import Lexicon
from svmhtk.lexicon.phone_names import PhoneNames
from svmhtk.lexicon.words import Origin, Reading, Variant

log = logging.getLogger(__name__)

_MOST_VARIANTS = 32  # of a phrase or a number, whose words' variants multiply


@dataclass(frozen=True, kw_only=True)
class WordSources:
    """Where pronunciations come from. With no ``dictionary``, that is the English one."""

    dictionary: str | None = None
    additions: Sequence[str] = ()  # dictionaries whose words replace its own
    language: str | None = None  # in which digits are read

    @property
    def paths(self) -> list[str]:
        """The files that are read."""
        return [self.dictionary or english_dictionary_path(), *self.additions]

    def dictionary_for(self, language: Lattice | ArpaFile, topology: Topology) -> Dictionary:
        """Return a dictionary that has the words of a language, as that spells them.

        An n-gram may have words that cannot be said, which its search reports.
        """
        path = self.paths[0]
        if isinstance(language, ArpaFile):
            words = language.vocabulary()
        else:
            words = list(dict.fromkeys(node.word for node in language.nodes if node.word))
        own = read_dictionary_for(path, topology) if self.dictionary else Dictionary(path, {})
        silence = listed_silence(own, topology)
        if isinstance(own, FittedDictionary) and own.ignores_case:
            own = own.spelt_as(words)
        added = Lexicon(self.additions) if self.additions else None
        missing = [
            word
            for word in words
            if (word not in own.words or (added and added.variants(word)))
            and not (means_silence(word) or word == GARBAGE)
        ]
        entries = dict(own.words)
        if missing:
            entries |= self._pronounced(missing, language, _Speller(self, topology, silence))
        return FittedDictionary(path, entries, silence=silence)

    def _pronounced(
        self, words: list[str], language: Lattice | ArpaFile, speller: "_Speller"
    ) -> dict[str, list[Pronunciation]]:
        # An n-gram's words are far too many to guess from a dictionary that was made for few.
        only_listed = isinstance(language, ArpaFile) and bool(self.dictionary)
        found = {word: speller.entries(word, only_listed=only_listed) for word in words}
        unsayable = [repr(word) for word in words if not found[word]]
        if unsayable and isinstance(language, Lattice):
            expected = f"words that are in {self.paths[0]} or can be guessed from it"
            raise mismatch(language.path, expected, listing(unsayable))
        if speller.guesses:
            log.warning("pronunciations were guessed: %s", listing(speller.guesses))
        return {word: entries for word, entries in found.items() if entries}


class _Speller:
    """Gives a word, a number or a phrase its pronunciations in the HMM list's phones."""

    def __init__(self, sources: WordSources, topology: Topology, silence: str | None) -> None:
        # Here, so that a command whose dictionary has every word does not wait for it.
        from svmhtk.lexicon.pronouncer import Pronouncer

        self._names, self._path = PhoneNames(topology.phones), sources.paths[0]
        self._pronouncer = Pronouncer(
            self._path,
            additions=sources.additions,
            language=sources.language,
            phones=self._names.phones,
        )
        self._pauses = (silence, SHORT_PAUSE)
        pause = topology.hmms.get(topology.physical_of.get(SHORT_PAUSE, ""))
        self._ending = (SHORT_PAUSE,) if pause and pause.transitions[0, -1] > 0 else ()
        self.guesses: list[str] = []  # each a word and its phones

    def entries(self, word: str, *, only_listed: bool) -> list[Pronunciation]:
        """Return the word's entries. There are none if it cannot be said."""
        ways = [[variant] for variant in self._pronouncer.variants(word)]
        if not (ways or only_listed):
            ways = list(islice(self._ways_to_read(word), _MOST_VARIANTS))
        distinct: dict[tuple[str, ...], Pronunciation] = {}
        for way in ways:
            phones = tuple(phone for variant in way for phone in self._phones(variant, word))
            probability = math.prod(variant.probability for variant in way)
            entry = Pronunciation(word, word, probability, phones, self._path, len(distinct) + 1)
            distinct.setdefault(phones, entry)
        return list(distinct.values())

    def _ways_to_read(self, text: str) -> Iterator[list[Variant]]:
        written = self._pronouncer.read(text.replace("_", " "))
        if not written or any(one.is_annotation or one.origin == Origin.NOISE for one in written):
            return
        for part in (part for word in written for part in word.unknown_parts):
            self.guesses.append(f"{part.spelling} ({' '.join(part.variants[0].phones)})")
        for readings in product(*(filter(_is_sayable, word.readings) for word in written)):
            spoken = [word.variants for reading in readings for word in reading]
            yield from map(list, islice(product(*spoken), _MOST_VARIANTS // 2))

    def _phones(self, variant: Variant, word: str) -> tuple[str, ...]:
        own = variant.phones
        phones = []
        for phone in own[:-1] if len(own) > 1 and own[-1] in self._pauses else own:
            if (name := self._names.find(phone)) is None:
                found = f"{phone!r} in {word!r} (is the dictionary the model's own?)"
                raise mismatch(self._path, "phones that the model has", found)
            phones.append(name)
        return (*phones, *self._ending)


def _is_sayable(reading: Reading) -> bool:
    return all(word.origin != Origin.NOISE for word in reading)
