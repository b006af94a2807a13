"""The most accurate way that we know from recordings and words to a recogniser."""

import logging

from svmhtk.recipes.stages import Bootstrapped, Stages, with_settings_of

log = logging.getLogger(__name__)


def best_recipe(stages: Stages) -> Bootstrapped:
    """Train prototypes on a learnt projection of spliced frames, and on altered copies."""
    settings = stages.settings
    corpus = stages.align_from_flat_start()
    held_out = stages.choose_held_out(corpus)
    copies = stages.make_copies(corpus)

    if settings.realignment:
        rough = stages.train_trial_prototypes(
            corpus, copies, held_out, epoch_share=settings.rough_epoch_share
        )
        log.info("realigning")
        corpus = stages.realign(corpus, rough.model)

    trial = stages.train_trial_prototypes(
        corpus, copies, held_out, epoch_share=settings.trial_epoch_share
    )
    if settings.realignment:
        log.info("realigning")
        corpus = stages.realign(corpus, trial.model)
    tuned = stages.tune(trial.model, corpus, held_out)

    final = stages.train_final_prototypes(corpus, copies, trial)
    return Bootstrapped(with_settings_of(tuned, final), corpus)
