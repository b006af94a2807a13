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
            keys: list[object] = [spelling.first_context]
            if spelling.first_context is not None and not spelling.tail_follows_previous_word:
                keys += [spelling.head, *contexts.models(spelling.middle, pronunciation)]
            fork = self.root
            for key in keys:
                if key not in fork.children:
                    fork.children[key] = Fork(pronunciation)
                fork = fork.children[key]
            fork.words.append(pronunciation)

        self.positions: list[Pronunciation] = []
        self.branches: list[tuple[int, int, bool]] = []  # as BRANCH begins
        self._openings = {context: number for number, context in enumerate(self.root.children)}
        self._choices: dict[tuple[int, ...], int] = {}
        self._number_positions()
        self._number_branches()
        self.end_branch = self._add_word_branch(len(self.positions))

    def choice(self, contexts: Iterable[str] | None) -> int:
        """Return the branch that promises the best word to start with one of ``contexts``.

        None stands for any word, or for the end of the sentence.
        """
        openings: tuple[int, ...] = (len(self._openings) + 1,)
        if contexts is not None:
            keys = (*contexts, None)  # a word that shows no context can always come
            openings = tuple(self._openings[key] for key in keys if key in self._openings)
        return int(FIRST_CHOICE - self._choices.setdefault(openings, len(self._choices)))

    def tables(self, unigrams: np.ndarray) -> TreeTables:
        """Return the branches and the choices as arrays, given each position's log probability."""
        logs = unigrams.tolist()
        branches = [(first, end, word, max(logs[first:end])) for first, end, word in self.branches]
        openings = np.full(len(self.positions) + 1, len(self._openings), np.int32)
        for opening, fork in enumerate(self.root.children.values()):
            openings[fork.first : fork.end] = opening
        return TreeTables(
            branches=np.array(branches, BRANCH),
            openings=openings,
            choice_starts=starts_of([len(choice) for choice in self._choices]),
            choices=np.array([opening for choice in self._choices for opening in choice], np.int32),
        )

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
            stack += [(child, False) for child in fork.children.values()]

    def _number_branches(self) -> None:
        """Go breadth first, so that the branches which are tried together are cached together."""
        queue = deque([self.root])
        while queue:
            fork = queue.popleft()
            for position in range(fork.first, fork.first + len(fork.words)):
                fork.word_branches.append(self._add_word_branch(position))
            for child in fork.children.values():
                child.branch = len(self.branches)
                self.branches.append((child.first, child.end, False))
                queue.append(child)

    def _add_word_branch(self, position: int) -> int:
        self.branches.append((position, position + 1, True))
        return len(self.branches) - 1
