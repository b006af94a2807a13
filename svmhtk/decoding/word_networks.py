"""Word networks that need no grammar file: one transcript, or a free loop."""

from collections.abc import Sequence

from svmhtk.formats.slf import Lattice, Link, Node


def transcript_network(words: Sequence[str], place: str, pause: str | None = None) -> Lattice:
    """The words in turn. The word ``pause`` may come before, between and after them."""
    nodes, links = [Node(None)], []
    for word in [*words, None]:
        before = len(nodes) - 1
        if pause is not None:
            nodes.append(Node(pause, line=place))
            links += [Link(before, before + 1), Link(before + 1, before + 2)]
        nodes.append(Node(word, line=place))
        links.append(Link(before, len(nodes) - 1))
    return Lattice(nodes, links, path=place)


def loop_network(words: Sequence[str], pause: str) -> Lattice:
    """( [pause] < word [pause] > )"""
    start, first_pause, before, after, later_pause, end = range(6)
    nodes = [Node(word) for word in (None, pause, None, None, pause, None, *words)]
    links = [(start, first_pause), (start, before), (first_pause, before), (after, later_pause)]
    links += [(source, target) for source in (after, later_pause) for target in (before, end)]
    for node in range(end + 1, len(nodes)):
        links += [(before, node), (node, after)]
    return Lattice(nodes, [Link(*link) for link in links])
