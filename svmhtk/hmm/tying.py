"""Cross-word triphones whose states are tied: the state that each phone has in each context."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from svmhtk.hmm.phone_set import PhoneSet
from svmhtk.hmm.topology import HmmShape, Topology, estimate_self_loops


class InContext(NamedTuple):
    """For each of some frames, its monophone state and the numbers of the phones on each side."""

    states: np.ndarray
    lefts: np.ndarray
    rights: np.ndarray


@dataclass(frozen=True)
class Tying:
    """Decision trees, kept as the answer that they give to every context, seen or not.

    Phones are numbered as in the phone set. Silence is a context, but has none itself.
    """

    phone_set: PhoneSet
    table: np.ndarray  # the tied state of each (monophone state, left phone, right phone)

    @classmethod
    def of_monophones(cls, phone_set: PhoneSet) -> "Tying":
        """Return the tying in which no context matters."""
        states, phones = len(phone_set.classes), len(phone_set.columns)
        table = np.broadcast_to(np.arange(states)[:, None, None], (states, phones, phones))
        return cls(phone_set, table)

    @cached_property
    def roots(self) -> np.ndarray:
        """The monophone state of each tied one."""
        roots = np.empty(self.table.max() + 1, np.intp)
        roots[self.table] = np.arange(len(self.table))[:, None, None]
        return roots

    @property
    def has_contexts(self) -> bool:
        """Whether any tree has a question."""
        return len(self.roots) > len(self.table)

    @property
    def classes(self) -> tuple[str, ...]:
        """A name for each tied state, such as aa_s2_7. Those of one root are consecutive."""
        names = self.phone_set.classes
        if not self.has_contexts:
            return names
        numbers = 1 + np.arange(len(self.roots)) - np.searchsorted(self.roots, self.roots)
        return tuple(f"{names[root]}_{n}" for root, n in zip(self.roots, numbers, strict=True))

    @property
    def silent_states(self) -> np.ndarray:
        """The states of silence."""
        return self.table[self.phone_set.columns[self.phone_set.silence], 0, 0]

    def in_context(self, tied_states: np.ndarray) -> InContext:
        """Find the contexts in one utterance's alignment. Silence lies beyond its ends."""
        states = self.roots[tied_states]
        phones, positions = self._phones_and_positions[:, states]
        is_start = (np.diff(phones, prepend=-1) != 0) | (np.diff(positions, prepend=0) < 0)
        is_start &= positions == 0  # a short pause starts in the middle, and is looked through
        silence = list(self.phone_set.columns).index(self.phone_set.silence)
        sequence = np.concatenate([[silence, silence], phones[is_start], [silence]])
        places = np.cumsum(is_start) + 1
        return InContext(states, lefts=sequence[places - 1], rights=sequence[places + 1])

    def topology(self, frames: np.ndarray, visits: np.ndarray) -> Topology:
        """Return the HMMs, given each tied state's counts. All of a phone's share transitions."""
        size = len(self.table)
        counts = (np.bincount(self.roots, weights, size) for weights in (frames, visits))
        monophones = self.phone_set.topology(estimate_self_loops(*counts))
        if not self.has_contexts:
            return monophones
        silence, numbered = self.phone_set.silence, list(enumerate(self.phone_set.columns))
        # At the edge of a network there is no neighbour, and that counts as silence.
        numbered.append((list(self.phone_set.columns).index(silence), ""))
        hmms: dict[str, HmmShape] = {}
        physical_of = {}
        for phone, shape in monophones.hmms.items():
            by_context = self.table[list(shape.columns)].transpose(1, 2, 0).tolist()
            has_contexts = phone in self.phone_set.columns and phone != silence
            names: dict[tuple[int, ...], str] = {}
            for (before, left), (after, right) in product(
                numbered if has_contexts else numbered[-1:], repeat=2
            ):
                name = (left and f"{left}-") + phone + (right and f"+{right}")
                physical_of[name] = names.setdefault(tuple(by_context[before][after]), name)
            hmms |= {name: HmmShape(columns, shape.transitions) for columns, name in names.items()}
        return Topology(hmms, physical_of)

    @cached_property
    def _phones_and_positions(self) -> np.ndarray:
        """Two rows: the phone of each monophone state, and its place in that phone."""
        chains = enumerate(self.phone_set.columns.values())
        return np.array([(phone, at) for phone, chain in chains for at in range(len(chain))]).T
