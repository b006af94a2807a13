"""Word networks that need no grammar file: one transcript, keywords, or a free loop."""

from collections.abc import Sequence

from svmhtk.formats.slf import Lattice, Link, Node


def transcript_network(words: Sequence[str], place: str, pause: str | None = None) -> Lattice:
    """Return the network of the words in turn. ``place`` names the transcript in messages.

    The word ``pause``, if one is given, may come before, between and after them.
    """
    nodes, links = [Node(word=None)], []
    for word in [*words, None]:
        previous = len(nodes) - 1
        if pause is not None:
            nodes.append(Node(pause, line=place))
            pause_node = previous + 1
            links += [Link(previous, pause_node), Link(pause_node, pause_node + 1)]
        nodes.append(Node(word, line=place))
        links.append(Link(previous, len(nodes) - 1))
    return Lattice(nodes, links, path=place)


def keyword_network(keywords: Sequence[str], filler: str) -> Lattice:
    """Return the network of the grammar ``( filler { keyword filler } )``."""
    start, between, end = range(3)
    nodes = [Node(word) for word in (None, filler, None, *keywords)]
    links = [Link(start, between), Link(between, end)]
    for keyword in range(end + 1, len(nodes)):
        links += [Link(between, keyword), Link(keyword, between)]
    return Lattice(nodes, links, path="keywords")


def loop_network(words: Sequence[str], pause: str | None) -> Lattice:
    """Return the network of the grammar ``( [pause] < word [pause] > )``. There may be no pause."""
    start, first_pause, before_word, after_word, later_pause, end = range(6)
    nodes = [Node(word) for word in (None, pause, None, None, pause, None, *words)]
    links = [
        Link(start, first_pause),
        Link(start, before_word),
        Link(first_pause, before_word),
        Link(after_word, later_pause),
        Link(after_word, before_word),
        Link(after_word, end),
        Link(later_pause, before_word),
        Link(later_pause, end),
    ]
    for word_node in range(end + 1, len(nodes)):
        links += [Link(before_word, word_node), Link(word_node, after_word)]
    return Lattice(nodes, links)
