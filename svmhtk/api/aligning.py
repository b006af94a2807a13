"""Align typed text to a recording, or a folder of recordings to their transcripts."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, NamedTuple

from svmhtk.api.arguments import FileName, audio_of, resources_of
from svmhtk.errors import mismatch

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from svmhtk.alignment.recording_aligner import RecordingAligner
    from svmhtk.alignment.results import RecordingResult
    from svmhtk.formats.alignments import AlignedRecording, AlignedWord
    from svmhtk.formats.audio import Audio
    from svmhtk.formats.doubts import Doubt
    from svmhtk.hmm.speaker_transforms import SpeakerTransform
    from svmhtk.lexicon.pronouncer import Pronouncer


class _AlignmentFields(NamedTuple):
    words: list[AlignedWord]
    fit: float  # at most 0, and lower for a wrong transcript
    seconds: float  # of the whole recording


class Alignment(_AlignmentFields):
    """The words of a recording. It unpacks as ``words``, ``fit`` and ``seconds``.

    A word has ``text``, ``start``, ``end``, ``phones``, ``confidence`` and ``pronunciation``, which
    is ``"dictionary"``, ``"guessed"`` or ``"noise"``. The times of one that was not spoken are
    None. A phone has ``text``, ``start``, ``end`` and ``confidence``. The gaps between the words
    are pauses, but for the start and end of each stretch in ``untranscribed``.
    """

    untranscribed: Sequence[tuple[float, float]] = ()

    def __new__(
        cls,
        words: list[AlignedWord],
        fit: float,
        seconds: float,
        untranscribed: Sequence[tuple[float, float]] = (),
    ) -> Alignment:
        alignment = super().__new__(cls, words, fit, seconds)
        alignment.untranscribed = untranscribed
        return alignment

    @property
    def doubts(self) -> list[Doubt]:
        """The places to check, each with ``kind``, ``start``, ``end``, ``text`` and ``confidence``.

        The kind is ``"doubtful"``, ``"unspoken"`` or ``"untranscribed"``.
        """
        from svmhtk.formats.doubts import find_doubts

        return find_doubts(self._as_recording())

    def write_textgrid(self, path: FileName) -> None:
        """Write the tiers ``words`` and ``phones`` for Praat, and ``doubts`` if there are any."""
        from svmhtk.formats.aligned_textgrid import textgrid_lines
        from svmhtk.storage.output import write_lines

        write_lines(os.fspath(path), textgrid_lines(self._as_recording()))

    def _as_recording(self) -> AlignedRecording:
        from svmhtk.formats.alignments import AlignedRecording, AlignedTurn

        turns = [AlignedTurn(words=self.words)]
        return AlignedRecording(
            name="", seconds=self.seconds, turns=turns, untranscribed=self.untranscribed
        )


class RecordingAlignment(NamedTuple):
    """What ``Aligner.align_folder`` found in one recording. Its parts are as in ``Alignment``."""

    words: list[AlignedWord]  # of all the speakers, in the order of their times
    words_of: dict[str | None, list[AlignedWord]]  # by speaker, or None if the transcript has none
    doubts: list[Doubt]  # each with its ``speaker`` too
    failures: list[str]  # a message for the recording, or for each of its utterances that failed


class Aligner:
    """A model and a dictionary, from ``Model.aligner``. Threads may share one."""

    def __init__(
        self,
        aligner: RecordingAligner,
        pronouncer: Pronouncer,
        *,
        speaker: SpeakerTransform | None,
        model_stamp: list[int] | None,
    ) -> None:
        self._aligner = aligner
        self._pronouncer = pronouncer
        self._speaker = speaker
        self._model_stamp = model_stamp

    def align(
        self, audio: FileName | ArrayLike, text: str, *, rate: float | None = None
    ) -> Alignment:
        """Align an audio file, or samples at ``rate`` Hz as ``Model.features_of`` takes them."""
        from svmhtk.formats.audio import open_audio

        opened: AbstractContextManager[Audio]
        if isinstance(audio, str | os.PathLike):
            name, opened = os.fspath(audio), open_audio(os.fspath(audio))
        else:
            name, opened = "samples", nullcontext(audio_of(audio, rate))
        with opened as recording:
            written = self._pronouncer.read(text)
            self._pronouncer.require_readable([written], name)
            (words, fit), untranscribed = self._aligner.align_text(
                recording, written, name=name, speaker=self._speaker
            )
        return Alignment(words, fit, recording.seconds, untranscribed)

    def align_folder(
        self,
        corpus: FileName,
        out: FileName,
        *,
        formats: str | Sequence[str] = "textgrid",
        tiers: str | Sequence[str] = (),
        adapt: bool = True,
        overwrite: bool = False,
        threads: int | None = None,
    ) -> dict[str, RecordingAlignment]:
        """Do as ``svmhtk align CORPUS OUT`` does. The keywords are its flags.

        Return a result for each recording, by its path from ``corpus``. One that fails raises
        nothing, and has its ``failures``. The model is adapted to the folder's own speakers.
        """
        from svmhtk.alignment.files import AlignmentFiles
        from svmhtk.alignment.output_formats import FORMATS
        from svmhtk.corpus.kaldi_folders import read_corpus
        from svmhtk.jobs.alignments import align_corpus
        from svmhtk.storage.digests import stamp
        from svmhtk.storage.run_files import RunFiles

        formats = [formats] if isinstance(formats, str) else formats
        if unknown := [form for form in formats if form not in FORMATS]:
            raise mismatch("formats", f"some of {', '.join(FORMATS)}", repr(unknown[0]))
        system = self._aligner.system
        if stamp(system.paths[0]) != self._model_stamp:  # the journal knows a model by its file
            raise mismatch(system.name, "the model as it was loaded", "a change (load it again)")
        run_files = RunFiles()
        run_files.reads(*system.paths, *system.config.paths, *self._pronouncer.paths)
        found = read_corpus(os.fspath(corpus), tiers=[tiers] if isinstance(tiers, str) else tiers)
        files = AlignmentFiles(
            found, os.fspath(out), run_files, formats=formats, overwrites=overwrite
        )
        results = {file.name: RecordingAlignment([], {}, [], failures=[]) for file in found.found}

        def keep(result: RecordingResult) -> None:
            if aligned := result.aligned():
                results[aligned.name] = _recording_alignment(aligned)

        with files.locked(recalls=not overwrite) as journal:
            align_corpus(
                self._aligner,
                self._pronouncer,
                files,
                journal,
                adapts=adapt,
                resources=resources_of(threads),
                on_result=keep,
            )
        for row in files.rows:
            if row.failure:
                results[row.file].failures.append(row.failure)
        return results


def _recording_alignment(aligned: AlignedRecording) -> RecordingAlignment:
    from svmhtk.formats.doubts import find_doubts

    words = [placed.word for placed in aligned.in_order]
    return RecordingAlignment(words, aligned.words_of, find_doubts(aligned), failures=[])
