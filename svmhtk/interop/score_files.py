"""One job of ``score``: an utterance's scores, in one of the three output formats."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from svmhtk.acoustic.scorer import ModelInput, Scorer
from svmhtk.batch.jobs import Done, Job, Task
from svmhtk.formats.kinds import USER
from svmhtk.formats.output import write_lines
from svmhtk.formats.parameters import Parameters, write_parameters
from svmhtk.formats.script import Entry, format_entry
from svmhtk.formats.slf import Link, Node, format_slf
from svmhtk.interop.hvite import encode_scores


@dataclass(frozen=True)
class ScoreWriter(Task):
    reader: ModelInput
    scorer: Scorer
    format: str
    top: int  # classes a frame, in a lattice
    threads: int  # for each utterance
    root: str = ""  # where relative paths start

    def __call__(self, job: Job) -> Done:
        entry, path = job[0].under(self.root), os.path.join(self.root, job[1])
        features, for_hvite = self.reader.read(entry), self.format == "hvite"
        scores = self.scorer.score(
            features.frames, entry.path, threads=self.threads, shifted=for_hvite
        )
        if self.format == "slf":
            classes = self.scorer.model.classes
            write_frame_lattice(path, scores.values, features.period, classes, self.top, entry.name)
        else:
            (write_hvite if for_hvite else write_logpost)(path, scores.values, features.period)
        line, trace = format_entry(Entry(entry.name, job[1])), f"{entry.name} -> {job[1]}"
        return Done(features.seconds, self.files(job), [[line]], scores.fallbacks, trace)


def write_hvite(path: str, scores: np.ndarray, period: int) -> None:
    """Overwrites ``scores``."""
    write_parameters(path, Parameters(encode_scores(scores), period, USER))


def write_logpost(path: str, scores: np.ndarray, period: int) -> None:
    write_parameters(path, Parameters(scores, period, USER))


def write_frame_lattice(
    path: str, scores: np.ndarray, period: int, classes: Sequence[str], top: int, utterance: str
) -> None:
    """Write the ``top`` classes of each frame, best first, between !NULL junctions.

    HTK refuses parallel links with different words into one node, so each class gets a node.
    """
    top = min(top, len(classes))
    best = np.argsort(-scores, axis=1, kind="stable")[:, :top]

    def nodes() -> Iterator[Node]:
        yield Node(None, 0.0)
        for frame, columns in enumerate(best, 1):
            end = frame * period * 1e-7
            yield from (Node(classes[column], end, 1) for column in columns)
            yield Node(None, end)

    def links() -> Iterator[Link]:
        for frame, columns in enumerate(best):
            junction = frame * (top + 1)
            for node, score in enumerate(scores[frame, columns].tolist(), junction + 1):
                yield Link(junction, node, acoustic=score)
            for node in range(junction + 1, junction + top + 1):
                yield Link(node, junction + top + 1)

    sizes = (len(scores) * (top + 1) + 1, len(scores) * 2 * top)
    write_lines(
        path,
        format_slf(
            {"UTTERANCE": utterance}, nodes(), links(), node_count=sizes[0], link_count=sizes[1]
        ),
    )
