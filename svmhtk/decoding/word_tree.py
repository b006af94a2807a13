"""Pronunciations, sorted into a tree by the models with which they begin."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from svmhtk_kernels.viterbi import FIRST_CHOICE

from svmhtk.decoding.hmm_tables import starts_of
from svmhtk.decoding.ngram_tables import BRANCH, TreeTables
from svmhtk.formats.dictionary import Pronunciation
from svmhtk.hmm.contexts import PhoneContexts


@dataclass(eq=False)
class Fork:
    """A place in the tree, with the words below it."""

    example: Pronunciation  # one of those, for messages
    children: dict[object, "Fork"] = field(default_factory=dict)
    words: list[Pronunciation] = field(default_factory=list)  # that have only their tails left
    first: int = 0  # position
    end: int = 0
    branch: int = 0
    word_branches: list[int] = field(default_factory=list)


class WordTree:
    """The pronunciations, sorted by first context, then by head, then by each middle model."""

    def __init__(self, contexts: PhoneContexts, pronunciations: list[Pronunciation]) -> None:
        self.root = Fork(pronunciations[0])
        for pronunciation in pronunciations:
            spelling = contexts.spelling(pronunciation)
            keys: list[object] = []  # a word that shows no context, such as a noise, has none
            if spelling.first_context is not None:
                keys.append(spelling.first_context)
                if not spelling.tail_follows_previous_word:
                    keys += [spelling.head, *contexts.models(spelling.middle, pronunciation)]
            fork = self.root
            for key in keys:
                if key not in fork.children:
                    fork.children[key] = Fork(pronunciation)
                fork = fork.children[key]
            fork.words.append(pronunciation)

        self.positions: list[Pronunciation] = []
        self.branches: list[tuple[int, int, bool, int]] = []  # as BRANCH
        self._first_branches: list[int] = []  # of each fork
        self._choices: dict[tuple[int, ...], int] = {}
        self._number_positions()
        self._number_branches()
        self.end_branch = len(self.root.words) + len(self.root.children)

    def choice(self, contexts: Iterable[str] | None) -> int:
        """Return the branch that promises the best word to start with one of ``contexts``.

        None stands for any word, or for the end of the sentence.
        """
        branches: list[int] = []
        if contexts is not None:
            openings = self.root.children
            branches = [openings[key].branch for key in contexts if key in openings]
            branches += self.root.word_branches  # a word that shows no context can always come
        return int(FIRST_CHOICE - self._choices.setdefault(tuple(branches), len(self._choices)))

    def tables(self) -> TreeTables:
        """Return the branches and the choices as arrays."""
        return TreeTables(
            branches=np.array(self.branches, BRANCH),
            choice_starts=starts_of([len(choice) for choice in self._choices]),
            choices=np.array([branch for choice in self._choices for branch in choice], np.int32),
        )

    def forks_of(self, branches: np.ndarray) -> np.ndarray:
        """Return the first branch of the fork that each of ``branches`` belongs to."""
        firsts = np.array(self._first_branches)
        return firsts[np.searchsorted(firsts, branches, side="right") - 1]

    def _number_positions(self) -> None:
        """Go depth first, so that the words below any fork are consecutive."""
        stack = [(self.root, False)]
        while stack:
            fork, is_done = stack.pop()
            if is_done:
                fork.end = len(self.positions)
                continue
            fork.first = len(self.positions)
            self.positions += fork.words
            stack.append((fork, True))
            stack += [(child, False) for child in reversed(fork.children.values())]

    def _number_branches(self) -> None:
        """Go breadth first, so that the branches of any fork are consecutive."""
        queue = deque([self.root])
        while queue:
            fork = queue.popleft()
            first = len(self.branches)
            self._first_branches.append(first)
            spans = [(fork.first + n, fork.first + n + 1, True) for n in range(len(fork.words))]
            fork.word_branches = list(range(first, first + len(spans)))
            for child in fork.children.values():
                child.branch = first + len(spans)
                spans.append((child.first, child.end, False))
                queue.append(child)
            if fork is self.root:
                spans.append((fork.end, fork.end + 1, True))  # the end of the sentence
            self.branches += [(*span, len(spans)) for span in spans]
