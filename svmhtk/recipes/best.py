"""The most accurate way that we know to a recogniser with a small vocabulary."""

import logging
from dataclasses import replace
from functools import partial

from svmhtk.acoustic.model import AnyModel
from svmhtk.corpus.feature_view import FeatureView
from svmhtk.corpus.manifest import Manifest
from svmhtk.recipes.gaussian_stages import GaussianStages
from svmhtk.recipes.settings import RecipeSettings
from svmhtk.runtime.resources import Resources
from svmhtk.training.aligned_corpus import AlignedCorpus
from svmhtk.training.data_checks import report_rare_classes
from svmhtk.training.descent.prototypes.spliced_model import SplicedTrainer, Splicing
from svmhtk.training.gaussians.moments import standardising_for
from svmhtk.training.stored_corpus import StoredCorpus
from svmhtk.training.tuning.held_out import hold_out, tune_on_held_out

log = logging.getLogger(__name__)

_SPLICING = Splicing(offsets=(-12, -9, -6, -3, 0, 3, 6, 9, 12), dimension=48)
_AMPLE_SECONDS = 15 * 60  # with this much speech, speed copies and realignment gain nothing


def best_recipe(
    manifest: Manifest, settings: RecipeSettings, resources: Resources
) -> tuple[AnyModel, AlignedCorpus]:
    """Train prototypes on a learnt projection of spliced frames, and on altered copies."""
    has_little_speech = not manifest.lasts_at_least(_AMPLE_SECONDS)
    speeds = settings.copies.speeds if has_little_speech else ()
    copies = replace(settings.copies, speeds=speeds, conditions=0)
    corpus = StoredCorpus.of(manifest, copies, resources)
    stages = GaussianStages(corpus, manifest.dictionary, settings)
    aligned = stages.aligned(stages.monophones(stages.sample_with_every_phone(), rounds_on_all=2))
    held_out = hold_out(aligned, settings.training.seed)
    log.info("training with %d utterances held out", len(held_out))

    with resources.thread_map() as map_blocks:
        trainer_on = partial(
            SplicedTrainer,
            standardising=standardising_for(
                FeatureView.by_utterance(corpus.store), aligned.alignment, resources
            ),
            held_out=held_out,
            splicing=_SPLICING if settings.splicing else replace(_SPLICING, offsets=(0,)),
            options=settings.training,
            map_blocks=map_blocks,
        )
        if settings.realignment and has_little_speech:
            trainer = trainer_on(aligned)
            trial = trainer.trial()
            aligned = aligned.realigned(trainer.model(trial.parameters, trial.held_out))

        report_rare_classes(aligned.classes, aligned.alignment.counts[0])
        trainer = trainer_on(aligned)
        trial = trainer.trial()
        first = trainer.model(trial.parameters, trial.held_out)
        tuned = tune_on_held_out(first, aligned, held_out, thorough=has_little_speech)
        final = trainer.model(trainer.finished(trial), trial.held_out)
    return tuned.applied_to(final), aligned
