"""The stages that recipes are made of."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from svmhtk.acoustic.machines.expansion_scorer import ExpansionScorer
from svmhtk.acoustic.model import ExpansionModel
from svmhtk.corpus.augmentation import Copies, altered_copies
from svmhtk.corpus.transcripts import TranscribedCorpus
from svmhtk.corpus.utterances import TranscribedUtterance
from svmhtk.formats.dictionary import Dictionary
from svmhtk.hmm.phone_set import PhoneSet
from svmhtk.recipes.settings import BootstrapSettings
from svmhtk.recognition.score_sources import ModelSource
from svmhtk.runtime.resources import Resources
from svmhtk.training.aligned_corpus import AlignedCorpus
from svmhtk.training.checkpoint import Checkpoint, open_checkpoint
from svmhtk.training.gaussians.flat_start import segment_evenly
from svmhtk.training.gaussians.viterbi_training import train_by_viterbi
from svmhtk.training.prototypes.spliced_model import SplicedTrainer, Splicing
from svmhtk.training.trainer import train_model
from svmhtk.training.tuning.held_out import HeldOutChoice, hold_out, tune_on_held_out

log = logging.getLogger(__name__)

HeldOut = Sequence[TranscribedUtterance]


class Bootstrapped(NamedTuple):
    """What a recipe ends in."""

    model: ExpansionModel
    corpus: AlignedCorpus  # with the alignment that the model was trained on


@dataclass(frozen=True, kw_only=True)
class Stages:
    """One run's inputs, with a method for each stage. No stage changes what it is given."""

    transcribed: TranscribedCorpus
    dictionary: Dictionary
    settings: BootstrapSettings
    resources: Resources

    @property
    def has_little_speech(self) -> bool:
        """Whether the corpus is so small that the costlier ingredients pay."""
        seconds = sum(utterance.features.seconds for utterance in self.transcribed.utterances)
        return seconds < 60 * self.settings.ample_minutes

    def align_from_flat_start(self, *, sampling: bool = False) -> AlignedCorpus:
        """Make HMMs for the dictionary's phones, and align the words with Gaussians.

        With ``sampling``, all but the last rounds use only some of the utterances.
        """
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
        rounds = settings.gaussians_by_round
        sampled = len(rounds) - settings.rounds_on_all if sampling else 0
        return train_by_viterbi(corpus, rounds, self.resources, sampled_rounds=sampled)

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
            speeds=settings.speeds if settings.speed_copies and self.has_little_speech else (),
            noisy=settings.noisy_copies,
            background_share=settings.background_share,
            seed=settings.training.seed,
            resources=self.resources,
        )

    def train_on_single_frames(self, corpus: AlignedCorpus, *, is_final: bool) -> ExpansionModel:
        """Train the machine that the training options name, as ``train`` would."""
        return train_model(
            corpus.pooled(), self.settings.training, self.resources, report_classes=is_final
        )

    @contextmanager
    def prototype_training(
        self, corpus: AlignedCorpus, copies: Copies, held_out: HeldOut
    ) -> Iterator[tuple[SplicedTrainer, Checkpoint | None]]:
        """Yield a trainer of prototypes on spliced frames, while its threads run."""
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
                corpus,
                copies,
                held_out=held_out,
                splicing=splicing,
                options=settings.training,
                map_blocks=map_blocks,
            )
            yield trainer, checkpoint

    def realign(self, corpus: AlignedCorpus, model: ExpansionModel) -> AlignedCorpus:
        """Align the words again, with a kernel model's scores."""
        source = ModelSource(ExpansionScorer(model, guarded=False), topology=corpus.topology())
        return corpus.realigned(source, self.resources)

    def tune(
        self,
        model: ExpansionModel,
        corpus: AlignedCorpus,
        held_out: HeldOut,
        *,
        thorough: bool = True,
    ) -> HeldOutChoice:
        """Choose the decoder's settings for a model that has not seen the held-out utterances."""
        return tune_on_held_out(model, corpus, held_out, self.resources, thorough=thorough)
