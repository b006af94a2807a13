"""Go on training a tied-state model, on speech that it aligns itself."""

import logging
import math
from dataclasses import replace
from typing import cast

import numpy as np

from svmhtk.acoustic.machines.low_rank import LowRankMachine
from svmhtk.acoustic.model import AnyModel, LowRankModel
from svmhtk.corpus.feature_view import FeatureView
from svmhtk.corpus.manifest import Manifest
from svmhtk.errors import listing, mismatch
from svmhtk.hmm.silence import listed_silence
from svmhtk.hmm.topology import SHORT_PAUSE
from svmhtk.lexicon.dictionary_fit import in_phones_of
from svmhtk.recipes.settings import RecipeSettings
from svmhtk.recognition.system import ModelSystem
from svmhtk.runtime.resources import Resources
from svmhtk.storage.digests import digest, file_digest
from svmhtk.training.aligned_corpus import AlignedCorpus
from svmhtk.training.descent.low_rank.settings import LowRankSettings
from svmhtk.training.descent.low_rank.trainer import LowRankTrainer
from svmhtk.training.gaussians.moments import standardising_for
from svmhtk.training.gaussians.speaker_training import adapted_to_targets
from svmhtk.training.stored_corpus import StoredCorpus, TrainingLexicon

log = logging.getLogger(__name__)

_FRAMES_FOR_THE_WHOLE_RATE = 4_000_000  # with fewer, the rate falls as their root
_MOST_EPOCHS = 40  # on a minute or so
_LENGTH_SHARE = 0.4  # of a training from nothing


def require_tied(system: ModelSystem) -> LowRankModel:
    """Return a system's model, or refuse one that cannot be fine-tuned."""
    model = system.model
    if model.machine.type != LowRankMachine.type or not model.speaker_targets:
        raise mismatch(system.name, "a model from --recipe tied, to fine-tune", "another kind")
    return cast(LowRankModel, model)


def fine_tuned(
    manifest: Manifest, settings: RecipeSettings, resources: Resources, system: ModelSystem
) -> tuple[AnyModel, AlignedCorpus]:
    """Train only the machine. The model keeps its front end, HMMs, priors and speaker targets."""
    model = require_tied(system)
    assert model.speaker_targets
    assert model.priors is not None
    aligned = _aligned_by(system, manifest, settings, resources).with_edges_at_the_sound()
    corpus, alignment = aligned.corpus, aligned.alignment
    adapted = None
    if corpus.store.has_speakers:
        log.info("speaker transforms")
        adapted = adapted_to_targets(corpus, alignment, model.speaker_targets)
    trainer = LowRankTrainer(
        aligned=aligned,
        standardising=standardising_for(
            FeatureView.by_utterance(corpus.store), alignment, resources
        ),
        adapted=adapted,
        settings=_settings_for(model, settings.low_rank, int(alignment.counts[0].sum())),
    )
    state = trainer.start_from(model)
    state = (trainer.on_sequences if settings.low_rank.sequence_loss else trainer.on_frames)(state)
    trained = trainer.model(state)
    bias = trained.machine.bias + np.log(model.priors / trainer.priors).astype(np.float32)
    machine = replace(trained.machine, bias=bias)
    return replace(
        model, projection=trained.projection, normalisation=trained.normalisation, machine=machine
    ), aligned


def _aligned_by(
    system: ModelSystem, manifest: Manifest, settings: RecipeSettings, resources: Resources
) -> AlignedCorpus:
    model = system.model
    assert model.speaker_targets
    spoken = {word for utterance in manifest.utterances for word in utterance.words}
    words = {word: own for word, own in manifest.dictionary.words.items() if word in spoken}
    dictionary = in_phones_of(replace(manifest.dictionary, words=words), model.topology)
    lexicon = TrainingLexicon(
        dictionary=dictionary,
        config=system.config,
        silence=settings.silence or listed_silence(dictionary, model.topology),
    )
    known = model.topology.phones | {SHORT_PAUSE}
    if foreign := sorted(dictionary.phones() - known):
        raise mismatch(dictionary.path, f"the phones of {system.name}", listing(foreign))
    aligner = lexicon.aligner(system.source)
    corpus = StoredCorpus.of(manifest, replace(settings.copies, background_share=0.0), resources)
    system.reader.read(corpus.store.utterances[0].entry)  # which refuses another kind of features
    log.info("aligning with %s", system.name)
    alignment = corpus.alignment(
        digest(corpus.store.key, lexicon.key, file_digest(system.paths[0])),
        len(model.classes),
        lambda: corpus.align(FeatureView.by_utterance(corpus.store), aligner),
    )
    return AlignedCorpus(
        corpus=corpus,
        lexicon=lexicon,
        classes=model.classes,
        topology=model.topology,
        silent_states=np.flatnonzero(model.speaker_targets.occupancies == 0),
        alignment=alignment,
    )


def _settings_for(model: LowRankModel, settings: LowRankSettings, frames: int) -> LowRankSettings:
    """Take the model's shape, and one phase whose steps are small if the speech is short."""
    assert model.projection
    rate = settings.rate * min(1, math.sqrt(frames / _FRAMES_FOR_THE_WHOLE_RATE))
    return replace(
        settings,
        offsets=model.projection.offsets,
        step=model.machine.step,
        splicing=model.machine.splicing,
        length_share=_LENGTH_SHARE,
        least_frames_seen=min(settings.least_frames_seen, _MOST_EPOCHS * frames),
        rate=rate,
        sequence_share=1.0,
    )
