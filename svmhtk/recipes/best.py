"""The most accurate way that we know from recordings and words to a recogniser."""

import logging

from svmhtk.recipes.stages import Bootstrapped, Stages
from svmhtk.training.data_checks import report_rare_classes

log = logging.getLogger(__name__)


def best_recipe(stages: Stages) -> Bootstrapped:
    """Train prototypes on a learnt projection of spliced frames, and on altered copies."""
    corpus = stages.align_from_flat_start(sampling=True)
    held_out = stages.choose_held_out(corpus)
    copies = stages.make_copies(corpus)
    log.info("training with %d utterances held out", len(held_out))

    if stages.settings.realignment and stages.has_little_speech:
        with stages.prototype_training(corpus, copies, held_out) as (trainer, checkpoint):
            trial = trainer.trial(checkpoint)
            rough = trainer.model(trial.parameters, trial.held_out)
        log.info("realigning")
        corpus = stages.realign(corpus, rough)

    report_rare_classes(corpus.phone_set.classes, corpus.frame_counts())
    with stages.prototype_training(corpus, copies, held_out) as (trainer, checkpoint):
        trial = trainer.trial(checkpoint)
        first = trainer.model(trial.parameters, trial.held_out)
        tuned = stages.tune(first, corpus, held_out, thorough=stages.has_little_speech)
        final = trainer.model(trainer.finished(trial, checkpoint), trial.held_out)
    return Bootstrapped(tuned.applied_to(final), corpus)
