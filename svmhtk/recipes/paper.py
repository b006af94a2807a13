"""The source paper's recogniser."""

import logging
from dataclasses import replace

import numpy as np

from svmhtk.acoustic.model import AnyModel
from svmhtk.corpus.augmentation import CopySettings
from svmhtk.corpus.manifest import Manifest
from svmhtk.recipes.gaussian_stages import GaussianStages
from svmhtk.recipes.settings import RecipeSettings
from svmhtk.runtime.resources import Resources
from svmhtk.training.aligned_corpus import AlignedCorpus
from svmhtk.training.stored_corpus import StoredCorpus
from svmhtk.training.trainer import train_model
from svmhtk.training.tuning.held_out import hold_out, tune_on_held_out

log = logging.getLogger(__name__)


def paper_recipe(
    manifest: Manifest, settings: RecipeSettings, resources: Resources
) -> tuple[AnyModel, AlignedCorpus]:
    """Train an SVM on single frames of a Gaussian alignment, realign with it, and train again."""
    corpus, options = StoredCorpus.of(manifest, CopySettings(), resources), settings.training
    stages = GaussianStages(corpus, manifest.dictionary, settings)
    aligned = stages.aligned(stages.monophones(np.arange(len(corpus.store.utterances))))
    if len(aligned.alignment.utterances) == 1 and options.calibrates:
        log.warning("one utterance leaves none to calibrate on, so the sigmoid is fixed")
        options = replace(options, calibration="none")
    held_out = hold_out(aligned, options.seed)

    log.info("training a first SVM, with %d utterances held out", len(held_out))
    others = np.setdiff1d(aligned.alignment.utterances, held_out)
    first = train_model(aligned.pooled(others), options, resources, report_classes=False)
    tuned = tune_on_held_out(first, aligned, held_out, thorough=True)

    aligned = aligned.realigned(first)
    log.info("training on all utterances")
    final = train_model(aligned.pooled(aligned.alignment.utterances), options, resources)
    return tuned.applied_to(final), aligned
