"""HMMs without their output distributions, and a corpus's alignment to them.

That is all that a kernel machine is trained on, and all else that it needs to be a model.
"""

import logging
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from svmhtk.acoustic.machines.protocol import Machine
from svmhtk.acoustic.model import AcousticModel, AnyModel
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.corpus.feature_view import FeatureView
from svmhtk.corpus.labelled_frames import LabelledFrames
from svmhtk.corpus.stored_alignment import StoredAlignment
from svmhtk.formats.labels import HtkLabel
from svmhtk.formats.mlf import MLF_HEADER, format_mlf_entry
from svmhtk.formats.script import derived_name
from svmhtk.frontend.normalisation import Normalisation
from svmhtk.frontend.projection import Projection
from svmhtk.hmm.speaker_transforms import SpeakerTargets
from svmhtk.hmm.topology import FIRST_EMITTING_STATE, SHORT_PAUSE, Topology
from svmhtk.recognition.score_sources import ModelSource
from svmhtk.storage.digests import digest
from svmhtk.storage.output import growing_output
from svmhtk.training.speech_edges import level_column, with_wider_pauses
from svmhtk.training.stored_corpus import Aligned, StoredCorpus, TrainingLexicon

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class AlignedCorpus:
    """The outcome of the Gaussian stages, or of alignment by an HTK system."""

    corpus: StoredCorpus
    lexicon: TrainingLexicon
    classes: tuple[str, ...]
    topology: Topology
    context_keys: dict[str, bool] = field(default_factory=dict)
    silent_states: np.ndarray
    speaker_targets: SpeakerTargets | None = None
    alignment: StoredAlignment

    def realigned(self, model: AnyModel, view: FeatureView | None = None) -> "AlignedCorpus":
        """Align the words again with a kernel model, on the plain features or on a ``view``."""
        log.info("realigning with the kernel model")
        corpus, aligner = (
            self.corpus,
            self.lexicon.aligner(ModelSource(model.scorer().without_guard())),
        )
        alignment = corpus.alignment(
            digest(self.alignment.key, model.scoring, *model.machine.stored().arrays.values()),
            self.alignment.states,
            lambda: corpus.align(view or FeatureView.by_utterance(corpus.store), aligner),
        )
        return replace(self, alignment=alignment)

    def with_edges_at_the_sound(self) -> "AlignedCorpus":
        """Give the pauses what the phones beside them took, if the features have a level."""
        store, alignment = self.corpus.store, self.alignment
        if (column := level_column(store.kind, store.dimension)) is None:
            return self
        first_states = [hmm.columns[0] for hmm in self.topology.hmms.values() if hmm.columns]
        is_silent, starts_phone = (
            np.isin(np.arange(alignment.states), states)
            for states in (self.silent_states, first_states)
        )

        def trim() -> Aligned:
            for number in alignment.utterances.tolist():
                levels = store.recording(number * store.versions)[:, column]
                yield (
                    number,
                    with_wider_pauses(alignment.of(number), levels, is_silent, starts_phone),
                )

        key = digest(alignment.key, "edges")
        return replace(self, alignment=self.corpus.alignment(key, alignment.states, trim))

    def pooled(self, utterances: np.ndarray) -> LabelledFrames:
        """Join the frames of some aligned utterances, in a mapped file."""
        store, key = self.corpus.store, f"pooled-{digest(self.corpus.store.key, utterances)}"
        parts = (store.recording(number * store.versions) for number in utterances)
        return LabelledFrames(
            source="the list",
            frames=self.corpus.work.kept_rows(key, parts, "float32", (store.dimension,)).rows,
            columns=np.concatenate(list(map(self.alignment.of, utterances))),
            utterances=np.arange(len(utterances), dtype=np.int32).repeat(store.lengths[utterances]),
            classes=self.classes,
            class_labels=tuple(range(1, len(self.classes) + 1)),
            topology=self.topology,
            front_end=store.front_end,
            frame_period=store.frame_period,
        )

    def model(
        self,
        projection: Projection,
        normalisation: Normalisation,
        machine: Machine,
        scoring: ScoringOptions,
        priors: np.ndarray,
    ) -> AcousticModel[Any]:
        """Return the whole model of a machine that was trained on this alignment."""
        return AcousticModel(
            classes=self.classes,
            class_labels=tuple(range(1, len(self.classes) + 1)),
            front_end=self.corpus.store.front_end,
            frame_period=self.corpus.store.frame_period,
            projection=projection,
            normalisation=normalisation,
            machine=machine,
            scoring=scoring,
            priors=priors,
            topology=self.topology,
            context_keys=self.context_keys,
            speaker_targets=self.speaker_targets,
        )

    def write_mlf(self, path: str) -> None:
        """Write an alignment of monophones as ``HVite -m -f -o SW`` would.

        Patterns match any folder, unless only their folders tell two utterances apart.
        """
        utterances = self.corpus.store.utterances
        names = {utterance.entry.name for utterance in utterances}
        distinct = len({derived_name(name, "*", "lab") for name in names}) == len(names)
        with growing_output(path, header=[MLF_HEADER]) as append:
            for number in self.alignment.utterances.tolist():
                pattern = derived_name(
                    utterances[number].entry.name, "*" if distinct else None, "lab"
                )
                append(format_mlf_entry(pattern, [self._labels(self.alignment.of(number))]))

    def _labels(self, states: np.ndarray) -> list[HtkLabel]:
        starts = np.flatnonzero(np.diff(states, prepend=-1)).tolist()
        period, first_state = self.corpus.store.frame_period, f"s{FIRST_EMITTING_STATE}"
        labels = []
        for start, end in zip(starts, [*starts[1:], len(states)], strict=True):
            phone, _, state = self.classes[states[start]].rpartition("_")
            if state != first_state and (start == 0 or states[start - 1] != states[start] - 1):
                phone, state = SHORT_PAUSE, first_state  # which enters silence in the middle
            auxiliary = ((phone, 0.0),) if state == first_state else ()
            labels.append(HtkLabel(state, start * period, end * period, auxiliary=auxiliary))
        return labels
