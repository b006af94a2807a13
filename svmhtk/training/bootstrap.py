"""A recogniser from recordings, transcripts and a dictionary alone."""

import logging
import math
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from svmhtk import batch
from svmhtk.decoding.gaussians import MixtureScorer
from svmhtk.decoding.network import build_network
from svmhtk.decoding.search import Path, SearchSettings, best_path
from svmhtk.decoding.transcription import to_labels
from svmhtk.decoding.word_networks import loop_network, transcript_network
from svmhtk.errors import listing, mismatch
from svmhtk.formats.labels import Label
from svmhtk.formats.script import Entry
from svmhtk.model import AcousticModel
from svmhtk.progress import progress
from svmhtk.scoring import Scorer
from svmhtk.topology import Topology, estimate_self_loops
from svmhtk.training import flat_start
from svmhtk.training.corpus import Utterance, pool_frames
from svmhtk.training.development import DevelopmentSet
from svmhtk.training.lexicon import PAUSE, Lexicon
from svmhtk.training.options import TrainingOptions
from svmhtk.training.samples import LabelledFrames, standardisation
from svmhtk.training.trainer import train_model
from svmhtk.training.tuning import Tuner, tunable

log = logging.getLogger(__name__)

Spoken = Utterance[list[str]]

_COMPONENTS_BY_ROUND = (1, 1, 1, 1, 1, 2, 2, 2, 4, 4, 8, 8)
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.15, 200
_FALLBACK_PENALTY = -6.0
_TRACED = SearchSettings(trace_models=True, trace_states=True)


class Alignment(NamedTuple):
    utterance: Spoken
    columns: np.ndarray  # of each frame
    path: Path | None = None  # None in the first segmentation


def bootstrap(
    utterances: Sequence[Spoken],
    lexicon: Lexicon,
    front_end: dict[str, Any],
    options: TrainingOptions,
    checkpoint_path: str | None = None,
) -> tuple[AcousticModel, list[tuple[Entry, list[Label]]]]:
    """Return the model, and the state alignment that it was trained on."""
    spoken = [
        replace(utterance, labels=list(filter(lexicon.spoken_variants, utterance.labels)))
        for utterance in utterances
    ]
    aligner = _Aligner(lexicon, front_end, options.threads)
    with threadpool_limits(1):
        alignments = _train_gaussians(spoken, aligner)

    held_out = _hold_out([alignment.utterance for alignment in alignments], options.seed)
    kept = [alignment for number, alignment in enumerate(alignments) if number not in held_out]
    log.info("training a first SVM, with %d utterances held out", len(held_out))
    first = train_model(aligner.pool(kept), options, checkpoint_path, report_classes=False)
    unseen = [alignments[number].utterance for number in sorted(held_out)]
    tuned = _tune(first, unseen, spoken, lexicon, options.threads)

    log.info("realigning with that SVM, then training on all utterances")
    scorer = Scorer(first, first.scoring)
    alignments = aligner.align(
        alignments, lambda frames: [scorer.score(frames, guarded=False).values]
    )
    model = train_model(aligner.pool(alignments), options, checkpoint_path)
    labelled = [
        (utterance.entry, to_labels(path, _TRACED, utterance.features.period, "SW"))
        for utterance, _, path in alignments
        if path
    ]
    scoring = replace(
        model.scoring, slope=tuned.scoring.slope, prior_weight=tuned.scoring.prior_weight
    )
    return replace(model, scoring=scoring, penalty=tuned.penalty), labelled


class _Aligner:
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

    def align(
        self, earlier: Sequence[Alignment], score: Callable[[np.ndarray], Iterable[np.ndarray]]
    ) -> list[Alignment]:
        """``score`` turns frames into blocks of log scores. Utterances too short drop out."""
        topology = self.topology(earlier)

        def align_one(alignment: Alignment) -> Alignment | None:
            utterance = alignment.utterance
            lattice = transcript_network(utterance.labels, utterance.entry.name, PAUSE)
            network = build_network(lattice, self.lexicon.dictionary, topology, keep_phones=True)
            if not (path := best_path(network, score(utterance.features.frames), _TRACED)):
                return None
            return Alignment(utterance, _columns(path, topology), path)

        alignments, short = [], []
        with progress(len(earlier), "utterances", in_logs=True) as advance:
            results = batch.map_in_order(align_one, earlier, self.threads)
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


def _train_gaussians(utterances: Sequence[Spoken], aligner: _Aligner) -> list[Alignment]:
    """Viterbi training: estimate each state from its frames, align, and repeat."""
    lexicon, alignments = aligner.lexicon, []
    for utterance in utterances:
        spoken = [column for word in utterance.labels for column in lexicon.spoken_columns(word)]
        silence = lexicon.columns[lexicon.silence]
        columns = flat_start.first_segmentation(utterance.features, spoken, silence)
        alignments.append(Alignment(utterance, columns))
    scaling = standardisation(aligner.pool(alignments).frames)
    states = [flat_start.flat_state(len(scaling.gain))] * len(lexicon.classes)

    def score(mixtures: MixtureScorer, frames: np.ndarray) -> Iterable[np.ndarray]:
        return mixtures.blocks(scaling.apply(frames))

    for number, components in enumerate(_COMPONENTS_BY_ROUND, 1):
        data = aligner.pool(alignments)
        states = [
            flat_start.reestimate(state, scaling.apply(data.frames[data.columns == n]), components)
            for n, state in enumerate(states)
        ]
        alignments = aligner.align(alignments, partial(score, MixtureScorer(states)))
        total = sum(alignment.path.score for alignment in alignments if alignment.path)
        log.info(
            "round %d of %d: %d Gaussians, log likelihood %.2f a frame",
            number, len(_COMPONENTS_BY_ROUND), sum(len(state.mixture) for state in states),
            total / sum(len(alignment.columns) for alignment in alignments),
        )  # fmt: skip
    return alignments


def _columns(path: Path, topology: Topology) -> np.ndarray:
    visits = [
        (topology.hmms[model.name].columns[state.number - 2], state.start)
        for word in path.words
        for model in word.models
        for state in model.states
    ]
    columns, starts = np.array(visits, np.int32).T
    return np.repeat(columns, np.diff(starts, append=path.words[-1].end))


def _hold_out(utterances: Sequence[Spoken], seed: int) -> set[int]:
    """Choose some at random, but leave at least half of each word's examples for training."""
    spare = Counter(word for utterance in utterances for word in utterance.labels)
    spare = Counter({word: count // 2 for word, count in spare.items()})
    held_out: set[int] = set()
    for number in np.random.default_rng(seed).permutation(len(utterances)).tolist():
        words = Counter(utterances[number].labels)
        wanted = min(_HELD_OUT_SHARE * len(utterances), _MOST_HELD_OUT, len(utterances) - 2)
        if len(held_out) < wanted and words and words <= spare:
            held_out.add(number)
            spare -= words
    return held_out


def _tune(
    model: AcousticModel,
    held_out: Sequence[Spoken],
    everything: Sequence[Spoken],
    lexicon: Lexicon,
    threads: int,
) -> AcousticModel:
    """Choose the penalty for a free loop of the transcripts' words.

    Scarce, unbalanced classes also need another slope and prior weight. Few words are held
    out, so those change only if that saves more errors than their standard deviation.
    """
    if not held_out:
        log.warning("no utterance can be held out, so -p %g is a guess", _FALLBACK_PENALTY)
        return replace(model, penalty=_FALLBACK_PENALTY)
    # Words are compared as transcribed, and may not be passed through in silence.
    words = {
        word: [replace(entry, output=word) for entry in lexicon.spoken_variants(word)]
        for word in sorted({word for utterance in everything for word in utterance.labels})
    }
    dictionary = replace(lexicon.dictionary, words=lexicon.dictionary.words | words)
    network = build_network(loop_network(list(words), PAUSE), dictionary, model.topology)
    with tempfile.TemporaryFile() as spool:
        development = DevelopmentSet(model, held_out, network, threads, spool=spool)
        plain = Tuner(development, ["penalty"]).search()
        free = tunable(model, has_grammar_scores=False) - {"acoustic_scale"}
        wider = Tuner(development, free).search()
    best = wider if wider.errors < plain.errors - math.sqrt(plain.errors) else plain
    log.info("chosen on those held out: %s", best)
    return best.applied_to(model)
