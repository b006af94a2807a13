"""A first alignment from transcripts alone, and the source paper's recogniser from that."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from svmhtk.acoustic.model import AcousticModel
from svmhtk.hmm.mixtures import MixtureScorer
from svmhtk.recognition.aligner import Aligner, Alignment, Spoken
from svmhtk.training.gaussians import flat_start
from svmhtk.training.options import TrainingOptions
from svmhtk.training.sampling import standardisation
from svmhtk.training.trainer import train_model
from svmhtk.training.tuning.held_out import hold_out, tune_on_held_out

log = logging.getLogger(__name__)

_COMPONENTS_BY_ROUND = (1, 1, 1, 1, 1, 2, 2, 2, 4, 4, 8, 8)


def first_alignments(utterances: Sequence[Spoken], aligner: Aligner) -> list[Alignment]:
    spoken = [
        replace(utterance, labels=list(filter(aligner.lexicon.spoken_variants, utterance.labels)))
        for utterance in utterances
    ]
    with threadpool_limits(1):
        return _train_gaussians(spoken, aligner)


def train_as_published(
    alignments: list[Alignment],
    aligner: Aligner,
    options: TrainingOptions,
    checkpoint_path: str | None = None,
) -> tuple[AcousticModel, list[Alignment]]:
    """Return the model, and the state alignment that it was trained on."""
    spoken, lexicon = [alignment.utterance for alignment in alignments], aligner.lexicon
    if len(alignments) == 1 and options.calibration != "none":
        log.warning("one utterance leaves none to calibrate on, so the sigmoid is fixed")
        options = replace(options, calibration="none")

    held_out = hold_out(spoken, options.seed)
    kept = [alignment for number, alignment in enumerate(alignments) if number not in held_out]
    log.info("training a first SVM, with %d utterances held out", len(held_out))
    first = train_model(aligner.pool(kept), options, checkpoint_path, report_classes=False)
    unseen = [alignments[number].utterance for number in sorted(held_out)]
    tuned = tune_on_held_out(first, unseen, spoken, lexicon, options.threads)

    log.info("realigning with that SVM, then training on all utterances")
    alignments = aligner.align_with(first, alignments)
    model = train_model(aligner.pool(alignments), options, checkpoint_path)
    scoring = replace(
        model.scoring, slope=tuned.scoring.slope, prior_weight=tuned.scoring.prior_weight
    )
    return replace(model, scoring=scoring, penalty=tuned.penalty), alignments


def _train_gaussians(utterances: Sequence[Spoken], aligner: Aligner) -> list[Alignment]:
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
