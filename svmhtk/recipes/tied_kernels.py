"""The kernel stages of the tied recipe."""

from dataclasses import dataclass, replace

from svmhtk.acoustic.model import AcousticModel, LowRankModel
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.corpus.feature_view import FeatureView
from svmhtk.hmm.speaker_transforms import SpeakerTargets
from svmhtk.recipes.tied_gaussians import normalised_view
from svmhtk.recipes.tied_settings import TiedSettings
from svmhtk.recipes.tied_systems import TiedSystem
from svmhtk.recognition.score_sources import ModelSource
from svmhtk.training.checkpoint import digest
from svmhtk.training.gaussians.moments import mixture_moments, standardising_transform
from svmhtk.training.gaussians.speaker_training import train_speakers
from svmhtk.training.low_rank.trainer import Learnt, LowRankTrainer
from svmhtk.training.stored_passes import StoredCorpus

_SCALED_LIKELIHOODS = ScoringOptions(
    method="softmax", softmax_scale=1.0, prior_weight=1.0, prior_limit=0.0
)


@dataclass(frozen=True, kw_only=True)
class KernelStages:
    """A trainer on one alignment, and all else that its machine needs to be a model."""

    corpus: StoredCorpus
    system: TiedSystem
    settings: TiedSettings
    targets: SpeakerTargets
    trainer: LowRankTrainer

    @classmethod
    def of(cls, corpus: StoredCorpus, system: TiedSystem, settings: TiedSettings) -> "KernelStages":
        """Find the speakers' transforms, and prepare to train on features with and without them."""
        alignment, plain = system.alignment, FeatureView.by_utterance(corpus.store)
        targets, adapted = train_speakers(
            corpus, normalised_view(corpus), alignment, system.silent_states
        )
        moments = mixture_moments(plain, alignment, None, corpus.resources)
        trainer = LowRankTrainer(
            data_key=digest(adapted.matrices),
            standardising=standardising_transform(moments),
            plain=plain,
            adapted=adapted if corpus.store.has_speakers else None,
            alignment=alignment,
            settings=settings.machine,
            folder=corpus.folder,
            resources=corpus.resources,
        )
        return cls(
            corpus=corpus, system=system, settings=settings, targets=targets, trainer=trainer
        )

    def realigned(self, learnt: Learnt) -> "KernelStages":
        """Align the corpus with the machine so far, and train on that from now on."""
        trainer = self.trainer
        aligner = self.system.spelling.aligner(ModelSource(self.model(learnt).scorer()))
        alignment = self.corpus.alignment(
            learnt.key,
            trainer.alignment.states,
            lambda: self.corpus.align(trainer.adapted or trainer.plain, aligner),
        )
        return replace(self, trainer=replace(trainer, alignment=alignment))

    def model(self, learnt: Learnt) -> LowRankModel:
        """Return the whole model of a machine."""
        projection, normalisation, machine = self.trainer.parts(learnt)
        return AcousticModel(
            classes=self.system.classes,
            class_labels=machine.class_labels,
            front_end=self.corpus.store.front_end,
            frame_period=self.corpus.store.frame_period,
            projection=projection,
            normalisation=normalisation,
            machine=machine,
            scoring=_SCALED_LIKELIHOODS,
            priors=self.trainer.priors,
            topology=self.system.topology,
            context_keys=self.system.context_keys,
            speaker_targets=self.targets,
        )
