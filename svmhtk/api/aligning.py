"""Align typed text to a recording."""

from __future__ import annotations

import os
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, NamedTuple

from svmhtk.api.arguments import FileName, audio_of

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from svmhtk.alignment.recording_aligner import RecordingAligner
    from svmhtk.formats.alignments import AlignedWord
    from svmhtk.formats.audio import Audio
    from svmhtk.hmm.speaker_transforms import SpeakerTransform
    from svmhtk.lexicon.pronouncer import Pronouncer


class Alignment(NamedTuple):
    """The words of a recording. The gaps between them are pauses.

    A word has ``text``, ``start``, ``end``, ``phones`` and ``pronunciation``, which is
    ``"dictionary"``, ``"guessed"`` or ``"noise"``. A phone has the first three.
    """

    words: list[AlignedWord]
    fit: float  # at most 0, and lower for a wrong transcript
    seconds: float  # of the whole recording

    def write_textgrid(self, path: FileName) -> None:
        """Write the tiers ``words`` and ``phones`` for Praat."""
        from svmhtk.formats.alignments import AlignedRecording
        from svmhtk.storage.output import write_lines

        whole = AlignedRecording(name="", seconds=self.seconds, words_of={None: self.words})
        write_lines(os.fspath(path), whole.textgrid_lines())


class Aligner:
    """A model and a dictionary, from ``Model.aligner``. Threads may share one."""

    def __init__(
        self, aligner: RecordingAligner, pronouncer: Pronouncer, *, speaker: SpeakerTransform | None
    ) -> None:
        self._aligner = aligner
        self._pronouncer = pronouncer
        self._speaker = speaker

    def align(
        self, audio: FileName | ArrayLike, text: str, *, rate: float | None = None
    ) -> Alignment:
        """Align an audio file, or samples at ``rate`` Hz as ``Model.features_of`` takes them."""
        from dataclasses import replace

        from svmhtk.formats.audio import open_audio
        from svmhtk.frontend.qualifiers import convert_kind, removed_mean

        opened: AbstractContextManager[Audio]
        if isinstance(audio, str | os.PathLike):
            name, opened = os.fspath(audio), open_audio(os.fspath(audio))
        else:
            name, opened = "samples", nullcontext(audio_of(audio, rate))
        with opened as given:
            recording = replace(given, blocks=list(given.blocks))  # which are read twice
        reader = self._aligner.audio_reader
        statics = reader.extract(recording, name)
        frames = convert_kind(statics, reader.settings, name).frames
        if self._speaker:
            frames = self._speaker.apply(frames, removed_mean(statics, reader.settings, name))
        words, fit = self._aligner.align(
            frames, self._pronouncer.read(text), recording, name=name, span=(0.0, recording.seconds)
        )
        return Alignment(words, fit, recording.seconds)
