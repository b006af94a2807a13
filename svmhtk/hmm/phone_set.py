"""The HMMs and classes that a dictionary calls for, when there are no HMMs yet."""

import logging
import math
from dataclasses import dataclass

import numpy as np

from svmhtk.errors import mismatch
from svmhtk.formats.dictionary import Dictionary
from svmhtk.hmm.silence import find_silence, spoken_variants
from svmhtk.hmm.topology import FIRST_EMITTING_STATE, SHORT_PAUSE, HmmShape, Topology, left_to_right

log = logging.getLogger(__name__)

_PHONE_STATES = 3
_WORD_STATES = 8  # where each word is one model
_LEAST_FRAMES_A_WHOLE_WORD = 18  # with its pauses; a phone has about 10
_SHORT_PAUSE_TRANSITIONS = [[0, 0.3, 0.7], [0, 0.7, 0.3], [0, 0, 0]]


@dataclass(frozen=True, kw_only=True)
class PhoneSet:
    """A left-to-right HMM for each phone of a dictionary, with a class for each state."""

    dictionary: Dictionary
    silence: str  # the phone
    classes: tuple[str, ...]
    columns: dict[str, range]  # of each phone's states; a short pause has none of its own

    @classmethod
    def from_dictionary(
        cls,
        dictionary: Dictionary,
        *,
        states: int | None = None,
        silence: str | None = None,
        frames_a_word: float = math.inf,
    ) -> "PhoneSet":
        """Give each phone ``states`` states. Whatever is not given is chosen by the dictionary.

        ``frames_a_word`` is the corpus's mean, by which phones that stand as words are noticed.
        """
        phones = dictionary.phones() - {SHORT_PAUSE}
        if silence is not None and silence not in phones:
            raise mismatch(dictionary.path, f"the --silence phone {silence!r}", "no word with it")
        silence = silence or find_silence(dictionary, candidates=phones)
        if states is None:
            most_sounds = max(
                len(set(entry.phones) - {silence, SHORT_PAUSE})
                for entry in dictionary.pronunciations()
            )
            are_whole_words = most_sounds == 1 and frames_a_word >= _LEAST_FRAMES_A_WHOLE_WORD
            states = _WORD_STATES if are_whole_words else _PHONE_STATES
            if most_sounds == 1:
                message = (
                    "each word is one HMM, taken by its length for a %s of %d states (--states)"
                )
                log.info(message, "whole word" if are_whole_words else "phone", states)
        classes: list[str] = []
        columns = {}
        for phone in sorted(phones | {silence}):
            count = min(states, _PHONE_STATES) if phone == silence else states
            columns[phone] = range(len(classes), len(classes) + count)
            classes += [f"{phone}_s{FIRST_EMITTING_STATE + state}" for state in range(count)]
        return cls(dictionary=dictionary, silence=silence, classes=tuple(classes), columns=columns)

    def topology(self, self_loops: np.ndarray | None = None) -> Topology:
        """Return the HMMs. As in HTK's tutorial, ``sp`` is a tee on the middle state of silence."""
        hmms = left_to_right(self.classes, self.dictionary.path, self_loops).hmms
        if SHORT_PAUSE in self.dictionary.phones():
            silence_columns = self.columns[self.silence]
            middle = silence_columns[len(silence_columns) // 2]
            hmms[SHORT_PAUSE] = HmmShape((middle,), np.array(_SHORT_PAUSE_TRANSITIONS))
        return Topology.of(hmms)

    def spoken_columns(self, word: str) -> list[int]:
        """Return the states of a word's first spoken pronunciation, leaving out silence."""
        phones = spoken_variants(self.dictionary, word, self.silence)[0].phones
        sounds = (phone for phone in phones if phone not in (self.silence, SHORT_PAUSE))
        return [column for phone in sounds for column in self.columns[phone]]
