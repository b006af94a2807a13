"""The stages that recipes are made of."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple

from svmhtk.acoustic.model import AcousticModel
from svmhtk.acoustic.scorer import Scorer
from svmhtk.corpus.augmentation import Copies, altered_copies
from svmhtk.corpus.transcripts import TranscribedCorpus
from svmhtk.corpus.utterances import TranscribedUtterance
from svmhtk.formats.dictionary import Dictionary
from svmhtk.hmm.phone_set import PhoneSet
from svmhtk.recipes.settings import BootstrapSettings
from svmhtk.recognition.score_sources import ModelSource
from svmhtk.runtime.resources import Resources
from svmhtk.training.aligned_corpus import AlignedCorpus
from svmhtk.training.calibration import HeldOutOutputs
from svmhtk.training.checkpoint import open_checkpoint
from svmhtk.training.data_checks import report_rare_classes
from svmhtk.training.gaussians.flat_start import segment_evenly
from svmhtk.training.gaussians.viterbi_training import train_by_viterbi
from svmhtk.training.prototypes.kernel_layer import NamedArrays
from svmhtk.training.prototypes.spliced_model import SplicedTrainer, Splicing
from svmhtk.training.trainer import train_model
from svmhtk.training.tuning.held_out import hold_out, tune_on_held_out

log = logging.getLogger(__name__)

HeldOut = Sequence[TranscribedUtterance]


class Bootstrapped(NamedTuple):
    """What a recipe ends in."""

    model: AcousticModel
    corpus: AlignedCorpus  # with the alignment that the model was trained on


class TrialModel(NamedTuple):
    """A model that was trained without the held-out utterances, and its outputs on them."""

    model: AcousticModel
    held_out_outputs: HeldOutOutputs


@dataclass(frozen=True, kw_only=True)
class Stages:
    """One run's inputs, with a method for each stage. No stage changes what it is given."""

    transcribed: TranscribedCorpus
    dictionary: Dictionary
    settings: BootstrapSettings
    resources: Resources

    def align_from_flat_start(self) -> AlignedCorpus:
        """Make HMMs for the dictionary's phones, and align the words with Gaussians."""
        settings = self.settings
        utterances = self.transcribed.utterances
        frames = sum(len(utterance.features.frames) for utterance in utterances)
        phone_set = PhoneSet.from_dictionary(
            self.dictionary,
            states=settings.states,
            silence=settings.silence,
            frames_a_word=frames / sum(len(utterance.labels) for utterance in utterances),
        )
        corpus = segment_evenly(self.transcribed, phone_set)
        return train_by_viterbi(corpus, settings.gaussians_by_round, self.resources)

    def choose_held_out(self, corpus: AlignedCorpus) -> HeldOut:
        """Choose the utterances that only the final model is trained on."""
        settings = self.settings
        return hold_out(
            corpus.utterances,
            share=settings.held_out_share,
            most=settings.most_held_out,
            seed=settings.training.seed,
        )

    def make_copies(self, corpus: AlignedCorpus) -> Copies:
        """Code the recordings again at other speeds, or with noise."""
        settings = self.settings
        recordings = [
            utterance.entry for utterance in corpus.utterances if utterance.features.sample_period
        ]
        wants_copies = settings.speed_copies or settings.noisy_copies or settings.background_share
        if wants_copies and not recordings:
            log.info(
                "stored features cannot be sped up or given noise: audio trains a better model"
            )
        return altered_copies(
            recordings,
            self.transcribed.reader(),
            speeds=settings.speeds if settings.speed_copies else (),
            noisy=settings.noisy_copies,
            background_share=settings.background_share,
            seed=settings.training.seed,
            resources=self.resources,
        )

    def train_on_single_frames(self, corpus: AlignedCorpus, *, is_final: bool) -> AcousticModel:
        """Train the machine that the training options name, as ``train`` would."""
        return train_model(
            corpus.pooled(), self.settings.training, self.resources, report_classes=is_final
        )

    def train_trial_prototypes(
        self, corpus: AlignedCorpus, copies: Copies, held_out: HeldOut, *, epoch_share: float
    ) -> TrialModel:
        """Train prototypes on spliced frames, and calibrate them on the held-out utterances."""
        log.info("training with %d utterances held out", len(held_out))
        with self._trained(corpus.without(held_out), copies, epoch_share) as (trainer, parameters):
            outputs = trainer.outputs_on(parameters, corpus.only(held_out) if held_out else corpus)
            return TrialModel(trainer.model(parameters, outputs), outputs)

    def train_final_prototypes(
        self, corpus: AlignedCorpus, copies: Copies, trial: TrialModel
    ) -> AcousticModel:
        """Train prototypes on all the utterances, and calibrate them as the trial model was."""
        log.info("training on all utterances")
        report_rare_classes(corpus.phone_set.classes, corpus.frame_counts())
        with self._trained(corpus, copies, epoch_share=1) as (trainer, parameters):
            return trainer.model(parameters, trial.held_out_outputs)

    def realign(self, corpus: AlignedCorpus, model: AcousticModel) -> AlignedCorpus:
        """Align the words again, with a kernel model's scores."""
        source = ModelSource(
            Scorer(model), topology=corpus.topology(), shifted=False, guarded=False
        )
        return corpus.realigned(source, self.resources)

    def tune(self, model: AcousticModel, corpus: AlignedCorpus, held_out: HeldOut) -> AcousticModel:
        """Choose the decoder's settings for a model that has not seen the held-out utterances."""
        return tune_on_held_out(model, corpus, held_out, self.resources)

    @contextmanager
    def _trained(
        self, corpus: AlignedCorpus, copies: Copies, epoch_share: float
    ) -> Iterator[tuple[SplicedTrainer, NamedArrays]]:
        """Yield a trainer and the parameters that it learnt, while its threads still run."""
        settings, resources = self.settings, self.resources
        splicing = Splicing(
            offsets=settings.splice_offsets if settings.splicing else (0,),
            dimension=settings.projected_dimension,
        )
        with (
            resources.thread_map() as map_blocks,
            open_checkpoint(resources.checkpoint_path) as checkpoint,
        ):
            trainer = SplicedTrainer(
                corpus, copies, splicing=splicing, options=settings.training, map_blocks=map_blocks
            )
            yield trainer, trainer.train(checkpoint, epoch_share=epoch_share)


def with_settings_of(tuned: AcousticModel, model: AcousticModel) -> AcousticModel:
    """Give a final model the settings that were chosen for an earlier one."""
    scoring = replace(
        model.scoring, slope=tuned.scoring.slope, prior_weight=tuned.scoring.prior_weight
    )
    return replace(model, scoring=scoring, penalty=tuned.penalty)
