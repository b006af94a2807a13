"""The HMMs and classes that a dictionary calls for."""

import logging
from dataclasses import dataclass

import numpy as np

from svmhtk.errors import mismatch
from svmhtk.formats.dictionary import Dictionary, Pronunciation
from svmhtk.hmm.topology import HmmShape, Topology, left_to_right

log = logging.getLogger(__name__)

PAUSE = "optional silence"  # a word of our own, which no dictionary is likely to have
_SHORT_PAUSE = "sp"
_SILENCE_NAMES = ("sil", "silence", "pau", "<sil>")
_PHONE_STATES, _WORD_STATES = 3, 8


@dataclass(frozen=True)
class Lexicon:
    dictionary: Dictionary  # the user's, with PAUSE added
    silence: str  # the phone
    classes: tuple[str, ...]
    columns: dict[str, range]  # of each phone's states; a short pause has none of its own

    @classmethod
    def from_dictionary(
        cls, dictionary: Dictionary, states: int | None = None, silence: str | None = None
    ) -> "Lexicon":
        entries = [entry for variants in dictionary.words.values() for entry in variants]
        phones = {phone for entry in entries for phone in entry.phones} - {_SHORT_PAUSE}
        if silence is not None and silence not in phones:
            raise mismatch(dictionary.path, f"the --silence phone {silence!r}", "no word with it")
        silence = silence or _find_silence(entries, phones)
        if silence not in phones:
            message = "%s has no silence: to decode, add 'SIL [] sil' to it and SIL to the grammar"
            log.warning(message, dictionary.path)
        if states is None:
            sounds = (set(entry.phones) - {silence, _SHORT_PAUSE} for entry in entries)
            states = _WORD_STATES if max(map(len, sounds)) == 1 else _PHONE_STATES
        classes: list[str] = []
        columns = {}
        for phone in sorted(phones | {silence}):
            count = min(states, _PHONE_STATES) if phone == silence else states
            columns[phone] = range(len(classes), len(classes) + count)
            classes += [f"{phone}_s{number}" for number in range(2, 2 + count)]
        return cls(with_pause(dictionary, silence), silence, tuple(classes), columns)

    def topology(self, self_loops: np.ndarray | None = None) -> Topology:
        """As in HTK's tutorial, ``sp`` is a tee that shares the middle state of silence."""
        hmms = left_to_right(self.classes, self.dictionary.path, self_loops).hmms
        variants = self.dictionary.words.values()
        if any(_SHORT_PAUSE in entry.phones for entries in variants for entry in entries):
            quiet = self.columns[self.silence]
            tee = np.array([[0, 0.3, 0.7], [0, 0.7, 0.3], [0, 0, 0]])
            hmms[_SHORT_PAUSE] = HmmShape((quiet[len(quiet) // 2],), tee)
        return Topology(hmms, {name: name for name in hmms})

    def spoken_variants(self, word: str) -> list[Pronunciation]:
        """The pronunciations that are more than silence."""
        return [entry for entry in self.dictionary.words[word] if self._sounds(entry)]

    def spoken_columns(self, word: str) -> list[int]:
        """The states of the first of those, silence aside."""
        phones = self._sounds(self.spoken_variants(word)[0])
        return [column for phone in phones for column in self.columns[phone]]

    def _sounds(self, entry: Pronunciation) -> list[str]:
        return [phone for phone in entry.phones if phone not in (self.silence, _SHORT_PAUSE)]


def with_pause(dictionary: Dictionary, silence: str | None = None) -> Dictionary:
    entries = [entry for variants in dictionary.words.values() for entry in variants]
    silence = silence or _find_silence(entries, {phone for e in entries for phone in e.phones})
    pause = {PAUSE: [Pronunciation(PAUSE, "", 1.0, (silence,), dictionary.path)]}
    return Dictionary(dictionary.path, dictionary.words | pause)


def _find_silence(entries: list[Pronunciation], phones: set[str]) -> str:
    """A phone with a usual name, else the one phone of a hidden word, else a new one."""
    named = [phone for name in _SILENCE_NAMES for phone in sorted(phones) if phone.lower() == name]
    hidden = [e.phones[0] for e in entries if not e.output and len(e.phones) == 1]
    return next((phone for phone in named + hidden if phone in phones), _SILENCE_NAMES[0])
