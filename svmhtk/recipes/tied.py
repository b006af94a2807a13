"""A kernel model of tied states: from nothing, or on the states of the user's HTK system."""

import logging
from dataclasses import replace

from svmhtk.acoustic.model import AnyModel
from svmhtk.corpus.feature_view import FeatureView
from svmhtk.corpus.manifest import Manifest
from svmhtk.recipes.gaussian_stages import GaussianStages
from svmhtk.recipes.htk_stages import aligned_by_htk_system
from svmhtk.recipes.settings import RecipeSettings
from svmhtk.recognition.htk_system import HtkSystem
from svmhtk.runtime.resources import Resources
from svmhtk.training.aligned_corpus import AlignedCorpus
from svmhtk.training.descent.low_rank.trainer import LowRankTrainer
from svmhtk.training.gaussians.moments import standardising_for
from svmhtk.training.gaussians.speaker_training import train_speakers
from svmhtk.training.stored_corpus import StoredCorpus

log = logging.getLogger(__name__)


def tied_recipe(
    manifest: Manifest,
    settings: RecipeSettings,
    resources: Resources,
    hmms: HtkSystem | None = None,
) -> tuple[AnyModel, AlignedCorpus]:
    """Find tied states with Gaussians, and train a low-rank machine on those."""
    corpus = StoredCorpus.of(manifest, replace(settings.copies, background_share=0.0), resources)
    if hmms:
        log.info("aligning with the HTK system")
        aligned = aligned_by_htk_system(corpus, hmms, manifest.dictionary)
    else:
        stages = GaussianStages(corpus, manifest.dictionary, settings)
        triphones = stages.triphones(stages.monophones(stages.shortest_utterances()), adapted=False)
        aligned = stages.aligned(stages.triphones(triphones, adapted=True))

    aligned = aligned.with_edges_at_the_sound()
    log.info("speaker transforms")
    targets, adapted = train_speakers(corpus, aligned.alignment, aligned.silent_states)
    plain = FeatureView.by_utterance(corpus.store)
    trainer = LowRankTrainer(
        aligned=replace(aligned, speaker_targets=targets),
        standardising=standardising_for(plain, aligned.alignment, resources),
        adapted=adapted if corpus.store.has_speakers else None,
        settings=settings.low_rank if settings.splicing else settings.low_rank.on_single_frames(),
    )
    state = trainer.on_frames(trainer.start())
    if settings.realignment and settings.low_rank.is_long_enough_to_realign(trainer.corpus_frames):
        trainer = trainer.realigned(state)
    return trainer.model(trainer.on_sequences(state)), trainer.aligned
