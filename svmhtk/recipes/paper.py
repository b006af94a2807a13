"""The source paper's recogniser."""

import logging
from dataclasses import replace

from svmhtk.recipes.stages import Bootstrapped, Stages

log = logging.getLogger(__name__)


def paper_recipe(stages: Stages) -> Bootstrapped:
    """Train an SVM on single frames of a Gaussian alignment, realign with it, and train again."""
    corpus = stages.align_from_flat_start()
    if len(corpus.utterances) == 1 and stages.settings.training.calibrates:
        log.warning("one utterance leaves none to calibrate on, so the sigmoid is fixed")
        stages = _without_calibration(stages)
    held_out = stages.choose_held_out(corpus)

    log.info("training a first SVM, with %d utterances held out", len(held_out))
    first = stages.train_on_single_frames(corpus.without(held_out), is_final=False)
    tuned = stages.tune(first, corpus, held_out)

    log.info("realigning with that SVM, then training on all utterances")
    corpus = stages.realign(corpus, first)
    final = stages.train_on_single_frames(corpus, is_final=True)
    return Bootstrapped(tuned.applied_to(final), corpus)


def _without_calibration(stages: Stages) -> Stages:
    training = replace(stages.settings.training, calibration="none")
    return replace(stages, settings=replace(stages.settings, training=training))
