"""Transcribed utterances with a state for each frame, which each round of training improves."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from svmhtk.corpus.labelled_frames import LabelledFrames
from svmhtk.corpus.utterances import TranscribedUtterance, pool_frames
from svmhtk.decoding.path_finder import NoPathError
from svmhtk.decoding.path_labels import to_labels
from svmhtk.decoding.paths import Path
from svmhtk.errors import listing, mismatch
from svmhtk.formats.mlf import MLF_HEADER, format_mlf_entry
from svmhtk.formats.script import derived_name
from svmhtk.hmm.phone_set import PhoneSet
from svmhtk.hmm.topology import Topology, estimate_self_loops
from svmhtk.recognition.aligner import STATE_ALIGNMENT, Aligner
from svmhtk.recognition.score_sources import ScoreSource
from svmhtk.runtime.resources import Resources
from svmhtk.storage.output import growing_output

log = logging.getLogger(__name__)


class Alignment(NamedTuple):
    """One utterance, and the state of each of its frames."""

    utterance: TranscribedUtterance
    columns: np.ndarray
    path: Path | None = None  # None in the first segmentation, which comes from no search


@dataclass(frozen=True, kw_only=True)
class AlignedCorpus:
    """The alignments of the training utterances to the states of one phone set."""

    alignments: list[Alignment]
    phone_set: PhoneSet
    front_end: dict[str, Any]

    @property
    def utterances(self) -> list[TranscribedUtterance]:
        """The utterances without their alignments."""
        return [alignment.utterance for alignment in self.alignments]

    def only(self, utterances: Collection[TranscribedUtterance]) -> "AlignedCorpus":
        """Return the part of the corpus that has these utterances."""
        wanted = set(utterances)
        return replace(
            self, alignments=[each for each in self.alignments if each.utterance in wanted]
        )

    def without(self, utterances: Collection[TranscribedUtterance]) -> "AlignedCorpus":
        """Return the rest of the corpus."""
        return self.only(set(self.utterances) - set(utterances))

    def frame_counts(self) -> np.ndarray:
        """Return the number of frames of each state."""
        return self._count([alignment.columns for alignment in self.alignments])

    def topology(self) -> Topology:
        """Return the phone set's HMMs, with the self-loops that the alignments show."""
        visited = []
        for alignment in self.alignments:
            enters_a_state = np.diff(alignment.columns, prepend=-1) != 0
            visited.append(alignment.columns[enters_a_state])
        return self.phone_set.topology(
            estimate_self_loops(self.frame_counts(), self._count(visited))
        )

    def pooled(self) -> LabelledFrames:
        """Join all the frames, for a machine to be trained on."""
        return pool_frames(
            [utterance.features for utterance in self.utterances],
            [alignment.columns for alignment in self.alignments],
            source="the list",
            classes=self.phone_set.classes,
            topology=self.topology(),
            front_end=self.front_end,
        )

    def realigned(self, source: ScoreSource, resources: Resources) -> "AlignedCorpus":
        """Align every utterance again, with optional silence. Those that are too short drop out."""
        aligner = Aligner(source, self.phone_set.dictionary, silence=self.phone_set.silence)

        def align(utterance: TranscribedUtterance) -> Alignment | None:
            try:
                path = aligner.align(
                    utterance.features.frames, utterance.labels, utterance.entry.name
                )
            except NoPathError:
                return None
            return Alignment(utterance, aligner.frame_columns(path), path)

        utterances = self.utterances
        alignments, too_short = [], []
        with resources.progress(len(utterances), "utterances", in_logs=True) as advance:
            results = resources.map_in_order(align, utterances)
            for utterance, alignment in zip(utterances, results, strict=True):
                if alignment:
                    alignments.append(alignment)
                else:
                    too_short.append(utterance.entry.name)
                advance()
        if not alignments:
            expected = "a frame for each HMM state of its words"
            raise mismatch(
                too_short[0], expected, "too few, as in every utterance (lower --states)"
            )
        if too_short:
            message = "left out, with fewer frames than their words have states: %d (%s)"
            log.warning(message, len(too_short), listing(too_short))
        return replace(self, alignments=alignments)

    def write_mlf(self, path: str) -> None:
        """Write the alignments as ``HVite -m -f -o SW`` would.

        Patterns match any folder, unless only their folders tell two utterances apart.
        """
        names = {utterance.entry.name for utterance in self.utterances}
        distinct = len({derived_name(name, "*", "lab") for name in names}) == len(names)
        with growing_output(path, header=[MLF_HEADER]) as append:
            for utterance, _, best in self.alignments:
                assert best  # every recipe realigns the first segmentation
                labels = to_labels(best, STATE_ALIGNMENT, utterance.features.period, letters="SW")
                pattern = derived_name(utterance.entry.name, "*" if distinct else None, "lab")
                append(format_mlf_entry(pattern, [labels]))

    def _count(self, columns: list[np.ndarray]) -> np.ndarray:
        return np.bincount(np.concatenate(columns), minlength=len(self.phone_set.classes))
