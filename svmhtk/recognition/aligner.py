"""Align transcribed utterances to HMM states, with optional silence between the words."""

import logging
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from svmhtk.acoustic.model import AcousticModel
from svmhtk.acoustic.scorer import Scorer
from svmhtk.corpus.utterances import Utterance, pool_frames
from svmhtk.decoding.path_labels import to_labels
from svmhtk.decoding.paths import Path
from svmhtk.decoding.search import SearchSettings, best_path
from svmhtk.decoding.search_network import build_network
from svmhtk.decoding.word_networks import transcript_network
from svmhtk.errors import listing, mismatch
from svmhtk.formats.labels import Label
from svmhtk.hmm.phone_set import PAUSE, Lexicon
from svmhtk.hmm.topology import Topology, estimate_self_loops
from svmhtk.runtime import parallel
from svmhtk.runtime.progress import progress
from svmhtk.training.sampling import LabelledFrames

log = logging.getLogger(__name__)

Spoken = Utterance[list[str]]

TRACED = SearchSettings(trace_models=True, trace_states=True)


class Alignment(NamedTuple):
    utterance: Spoken
    columns: np.ndarray  # of each frame
    path: Path | None = None  # None in the first segmentation

    def labels(self) -> list[Label]:
        """As ``HVite -m -f -o SW`` writes them."""
        period = self.utterance.features.period
        return to_labels(self.path, TRACED, period, "SW") if self.path else []


class Aligner:
    def __init__(self, lexicon: Lexicon, front_end: dict[str, Any], threads: int) -> None:
        self.lexicon, self.front_end, self.threads = lexicon, front_end, threads

    def topology(self, alignments: Sequence[Alignment]) -> Topology:
        """With the self-loops that the alignments show."""
        runs = [a.columns[np.flatnonzero(np.diff(a.columns, prepend=-1))] for a in alignments]
        frames, visits = (
            np.bincount(np.concatenate(columns), minlength=len(self.lexicon.classes))
            for columns in ([a.columns for a in alignments], runs)
        )
        return self.lexicon.topology(estimate_self_loops(frames, visits))

    def pool(self, alignments: Sequence[Alignment]) -> LabelledFrames:
        aligned = [(a.utterance.features, a.columns) for a in alignments]
        topology, lexicon = self.topology(alignments), self.lexicon
        return pool_frames("the list", aligned, lexicon.classes, topology, self.front_end)

    def align_with(self, model: AcousticModel, earlier: Sequence[Alignment]) -> list[Alignment]:
        scorer = Scorer(model, model.scoring)
        return self.align(
            earlier, lambda x: [scorer.score(model.projected(x), guarded=False).values]
        )

    def align(
        self, earlier: Sequence[Alignment], score: Callable[[np.ndarray], Iterable[np.ndarray]]
    ) -> list[Alignment]:
        """``score`` turns frames into blocks of log scores. Utterances too short drop out."""
        topology = self.topology(earlier)

        def align_one(alignment: Alignment) -> Alignment | None:
            utterance = alignment.utterance
            lattice = transcript_network(utterance.labels, utterance.entry.name, PAUSE)
            network = build_network(lattice, self.lexicon.dictionary, topology, keep_phones=True)
            if not (path := best_path(network, score(utterance.features.frames), TRACED)):
                return None
            return Alignment(utterance, path_columns(path, topology), path)

        alignments, short = [], []
        with progress(len(earlier), "utterances", in_logs=True) as advance:
            results = parallel.map_in_order(align_one, earlier, self.threads)
            for before, alignment in zip(earlier, results, strict=True):
                if alignment:
                    alignments.append(alignment)
                else:
                    short.append(before.utterance.entry.name)
                advance()
        if not alignments:
            expected = "a frame for each HMM state of its words"
            raise mismatch(short[0], expected, "too few, as in every utterance (lower --states)")
        if short:
            message = "left out, with fewer frames than their words have states: %d (%s)"
            log.warning(message, len(short), listing(short))
        return alignments


def path_columns(path: Path, topology: Topology) -> np.ndarray:
    visits = [
        (topology.hmms[model.name].columns[state.number - 2], state.start)
        for word in path.words
        for model in word.models
        for state in model.states
    ]
    columns, starts = np.array(visits, np.int32).T
    return np.repeat(columns, np.diff(starts, append=path.words[-1].end))
