"""Compile a grammar into a word network.

This is Glushkov's construction: a node for each word, linked to the words that may follow
it. Large fans pass through a !NULL junction. Loops always lead back to a word, so no
cycle is empty, however optional its parts are.
"""

import math
from collections import Counter
from typing import NamedTuple

from svmhtk.formats.grammar import Expression
from svmhtk.formats.slf import NULL_WORD, Lattice, Link, Node


class _Fragment(NamedTuple):
    firsts: list[int]  # the nodes through which a path enters
    lasts: list[int]  # and leaves
    skippable: bool


def compile_grammar(expression: Expression, with_probabilities: bool = False) -> Lattice:
    """``with_probabilities`` makes the links out of each node equally likely."""
    builder = _Builder()
    start = builder.node(None)
    firsts, lasts, skippable = builder.build(expression)
    end = builder.node(None)
    builder.link([start], firsts + [end] * skippable)
    builder.link(lasts, [end])
    fan_out = Counter(source for source, _ in builder.links)
    links = [
        Link(source, target, math.log(1 / fan_out[source]) if with_probabilities else None)
        for source, target in builder.links
    ]
    return Lattice(builder.nodes, links)


class _Builder:
    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.links: dict[tuple[int, int], None] = {}  # an ordered set

    def node(self, word: str | None) -> int:
        self.nodes.append(Node(word))
        return len(self.nodes) - 1

    def link(self, sources: list[int], targets: list[int]) -> None:
        self.links |= {(source, target): None for source in sources for target in targets}

    def join(self, sources: list[int], targets: list[int]) -> list[int]:
        """Link all to all, and return nodes that stand for the sources from now on."""
        if len(sources) * len(targets) > len(sources) + len(targets) or len(sources) > 8:
            junction = [self.node(None)]
            self.link(sources, junction)
            sources = junction
        self.link(sources, targets)
        return sources

    def build(self, expression: Expression) -> _Fragment:
        firsts: list[int] = []
        lasts: list[int] = []
        skippable = expression.form != "choice"
        if expression.form == "word" and expression.word != NULL_WORD:
            firsts = lasts = [self.node(expression.word)]
            skippable = False
        # HParse numbers alternatives last to first, and that order settles homophones' ties.
        parts = expression.parts[:: -1 if expression.form == "choice" else 1]
        for part in map(self.build, parts):
            if expression.form == "choice":
                firsts += part.firsts
                lasts += part.lasts
                skippable = skippable or part.skippable
            else:
                lasts = self.join(lasts, part.firsts)
                firsts += part.firsts if skippable else []
                lasts = part.lasts + (lasts if part.skippable else [])
                skippable = skippable and part.skippable
        if expression.repeated:
            lasts = self.join(lasts, firsts)
        return _Fragment(firsts, lasts, skippable or expression.optional)
