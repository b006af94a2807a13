"""Compile a grammar into a word network.

This is Glushkov's construction: a node for each word, linked to the words that may follow
it. Large fans pass through a !NULL junction. Loops always lead back to a word, so no
cycle is empty, however optional its parts are.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from svmhtk.formats.grammar import Expression, is_grammar, parse_grammar
from svmhtk.formats.slf import NULL_WORD, Lattice, Link, Node, parse_slf
from svmhtk.formats.text import placed_lines, read_text

_MOST_DIRECT_SOURCES = 8  # more than these are gathered in a junction


class _Fragment(NamedTuple):
    """The part of the network that one expression became."""

    firsts: list[int]  # the nodes through which a path enters
    lasts: list[int]  # the nodes through which it leaves
    skippable: bool  # whether the expression also accepts no words at all


def read_network(path: str) -> Lattice:
    """Read a word network from an SLF file, or compile it from a grammar."""
    text = read_text(path)  # once, since it may be a pipe
    if is_grammar(text):
        return replace(compile_grammar(parse_grammar(text, path)), path=path)
    return parse_slf(placed_lines(text.split("\n"), path), path)


def compile_grammar(expression: Expression, *, with_probabilities: bool = False) -> Lattice:
    """Return the network that accepts the word sequences of ``expression``.

    ``with_probabilities`` makes the links out of each node equally likely.
    """
    builder = _Builder()
    start = builder.add_node(word=None)
    whole = builder.build(expression)
    end = builder.add_node(word=None)
    builder.link([start], whole.firsts)
    if whole.skippable:
        builder.link([start], [end])
    builder.link(whole.lasts, [end])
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

    def add_node(self, word: str | None) -> int:
        self.nodes.append(Node(word))
        return len(self.nodes) - 1

    def link(self, sources: list[int], targets: list[int]) -> None:
        self.links |= {(source, target): None for source in sources for target in targets}

    def join(self, sources: list[int], targets: list[int]) -> list[int]:
        """Link all to all, and return nodes that stand for the sources from now on."""
        junction_saves_links = len(sources) * len(targets) > len(sources) + len(targets)
        if junction_saves_links or len(sources) > _MOST_DIRECT_SOURCES:
            junction = [self.add_node(word=None)]
            self.link(sources, junction)
            sources = junction
        self.link(sources, targets)
        return sources

    def build(self, expression: Expression) -> _Fragment:
        if expression.form == "choice":
            # HParse numbers alternatives last to first, and that order settles homophones' ties.
            firsts, lasts, skippable = self._choice(expression.parts[::-1])
        elif expression.form == "sequence":
            firsts, lasts, skippable = self._sequence(expression.parts)
        elif expression.word == NULL_WORD:
            return _Fragment(firsts=[], lasts=[], skippable=True)
        else:
            node = self.add_node(expression.word)
            return _Fragment(firsts=[node], lasts=[node], skippable=False)
        if expression.repeated:
            lasts = self.join(lasts, firsts)
        return _Fragment(firsts, lasts, skippable or expression.optional)

    def _choice(self, alternatives: Sequence[Expression]) -> _Fragment:
        parts = [self.build(alternative) for alternative in alternatives]
        return _Fragment(
            firsts=[node for part in parts for node in part.firsts],
            lasts=[node for part in parts for node in part.lasts],
            skippable=any(part.skippable for part in parts),
        )

    def _sequence(self, expressions: Sequence[Expression]) -> _Fragment:
        firsts: list[int] = []
        lasts: list[int] = []
        skippable = True  # so far
        for expression in expressions:
            part = self.build(expression)
            lasts = self.join(lasts, part.firsts)
            if skippable:
                firsts += part.firsts
            lasts = part.lasts + lasts if part.skippable else part.lasts
            skippable = skippable and part.skippable
        return _Fragment(firsts, lasts, skippable)
