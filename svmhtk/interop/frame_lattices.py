"""An utterance's best classes in each frame, as a lattice for HTK's lattice tools."""

from collections.abc import Iterator, Sequence

import numpy as np

from svmhtk.formats.slf import Link, Node, format_slf
from svmhtk.storage.output import write_lines


def write_frame_lattice(
    path: str, scores: np.ndarray, *, period: int, classes: Sequence[str], top: int, utterance: str
) -> None:
    """Write the ``top`` classes of each frame, best first, between !NULL junctions.

    HTK refuses parallel links with different words into one node, so each class gets a node.
    """
    top = min(top, len(classes))
    best = np.argsort(-scores, axis=1, kind="stable")[:, :top]

    def nodes() -> Iterator[Node]:
        yield Node(word=None, time=0.0)
        for frames_done, columns in enumerate(best, start=1):
            end = frames_done * period * 1e-7
            yield from (Node(word=classes[column], time=end, variant=1) for column in columns)
            yield Node(word=None, time=end)

    def links() -> Iterator[Link]:
        for frame, columns in enumerate(best):
            junction = frame * (top + 1)
            next_junction = junction + top + 1
            class_nodes = range(junction + 1, next_junction)
            for node, score in zip(class_nodes, scores[frame, columns].tolist(), strict=True):
                yield Link(junction, node, acoustic=score)
            for node in class_nodes:
                yield Link(node, next_junction)

    lines = format_slf(
        {"UTTERANCE": utterance},
        nodes(),
        links(),
        node_count=len(scores) * (top + 1) + 1,
        link_count=len(scores) * 2 * top,
    )
    write_lines(path, lines)
