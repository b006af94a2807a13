"""A kernel model of tied states: from nothing, or on the states of the user's HTK system."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

from threadpoolctl import threadpool_limits

from svmhtk.acoustic.model import LowRankModel
from svmhtk.batch.journal import stamp
from svmhtk.corpus.frame_store import Transcribed, code_corpus
from svmhtk.corpus.training_text import TrainingText
from svmhtk.corpus.transcripts import find_transcripts
from svmhtk.corpus.work_folder import WorkFolder, work_folder
from svmhtk.formats.config import Config
from svmhtk.formats.dictionary import Dictionary
from svmhtk.recipes.tied_gaussians import GaussianStages
from svmhtk.recipes.tied_kernels import KernelStages
from svmhtk.recipes.tied_settings import TiedSettings
from svmhtk.recipes.tied_systems import TiedSystem, aligned_by_htk_system
from svmhtk.recognition.hmm_files import HmmFiles
from svmhtk.runtime.resources import Resources
from svmhtk.storage.locks import sole_writer
from svmhtk.training.checkpoint import digest
from svmhtk.training.stored_passes import StoredCorpus

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class TiedRecipe:
    """One run's inputs. Every stage keeps its result in ``folder``, and resumes from there."""

    utterances: Sequence[Transcribed]
    dictionary: Dictionary
    config: Config
    settings: TiedSettings
    folder: WorkFolder
    resources: Resources
    skip_bad: bool = False

    def from_nothing(self) -> LowRankModel:
        """Go through monophones, triphones and speaker-adapted triphones to the kernel model."""
        with threadpool_limits(1):  # our threads already fill the processors
            corpus = self._coded()
            stages = GaussianStages(self.dictionary, self.settings, corpus.store)
            log.info("monophones")
            monophones = stages.monophones(corpus)
            log.info("triphones")
            triphones = stages.triphones(corpus, monophones, adapted=False)
            log.info("triphones on transformed features")
            triphones = stages.triphones(corpus, triphones, adapted=True)
            return self._kernel_model(corpus, stages.system_of(triphones))

    def from_htk_system(self, hmms: HmmFiles) -> LowRankModel:
        """Align with the user's Gaussians, and train the kernel model on their states."""
        with threadpool_limits(1):
            corpus = self._coded()
            log.info("aligning with the HTK system")
            system = aligned_by_htk_system(corpus, hmms, self.dictionary, self.config)
            return self._kernel_model(corpus, system)

    def _kernel_model(self, corpus: StoredCorpus, system: TiedSystem) -> LowRankModel:
        log.info("speaker transforms")
        stages = KernelStages.of(corpus, system, self.settings)
        learnt = stages.trainer.on_frames(stages.trainer.start())
        if self.settings.realignment and self.settings.machine.string_loss:
            log.info("aligning with the kernel machine")
            stages = stages.realigned(learnt)
        return stages.model(stages.trainer.on_strings(learnt))

    def _coded(self) -> StoredCorpus:
        """Code the corpus, under a key that changes with any recording, transcript or setting."""
        described = [(utterance, stamp(utterance.entry.path)) for utterance in self.utterances]
        settings = [str(setting) for setting in self.config.settings]
        store = code_corpus(
            self.utterances,
            key=digest(described, settings, self.settings.copies, self.skip_bad),
            config=self.config,
            copies=self.settings.copies,
            folder=self.folder,
            resources=self.resources,
            skip_bad=self.skip_bad,
        )
        if self.settings.copies.alterations(0) and store.lengths.sum() == store.starts[-1]:
            log.info(
                "stored features cannot be sped up or given noise: audio trains a better model"
            )
        return StoredCorpus(store=store, folder=self.folder, resources=self.resources)


@contextmanager
def opened_recipe(
    text: TrainingText,
    settings: TiedSettings,
    *,
    work: str | None,
    model_path: str,
    resources: Resources,
    skip_bad: bool,
) -> Iterator[TiedRecipe]:
    """Yield the recipe. Unless ``work`` names its folder, that is removed if all goes well."""
    utterances = find_transcripts(
        text.entries, text.transcripts, text.dictionary, speakers=text.speakers, skip_bad=skip_bad
    )
    with (
        sole_writer(model_path),
        sole_writer(os.path.join(work, "stages")) if work else nullcontext(),
        work_folder(work, beside=model_path) as folder,
    ):
        yield TiedRecipe(
            utterances=utterances,
            dictionary=text.dictionary,
            config=text.config,
            settings=settings,
            folder=folder,
            resources=resources,
            skip_bad=skip_bad,
        )
