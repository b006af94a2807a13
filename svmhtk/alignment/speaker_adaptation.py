"""Adapt to the speakers whom the model does not suit, from excerpts whose words are known."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from svmhtk.alignment.recording_aligner import RecordingAligner
from svmhtk.alignment.turn_aligner import Transcripts
from svmhtk.batch.passes import run_pass
from svmhtk.corpus.speakers import spread_out
from svmhtk.errors import SvmhtkError
from svmhtk.formats.script import Entry
from svmhtk.formats.sources import open_recording
from svmhtk.hmm.speaker_transforms import SpeakerTransform
from svmhtk.hmm.state_scores import UtteranceScores
from svmhtk.runtime.resources import Resources

_SECONDS_TO_JUDGE = 5.0
_ENOUGH_FRAMES = 1000  # since the words are known, a transform needs few


def speaker_transforms(
    aligner: RecordingAligner,
    transcripts: Transcripts,
    entries_of: Mapping[str, Sequence[Entry]],
    resources: Resources,
) -> dict[str, SpeakerTransform | None]:
    """Return those of the speakers who need one. On clear speech it moves no boundary nearer."""
    first_pass = _FirstPass(aligner, transcripts, resources.working_folder)
    fits = run_pass(first_pass.fits_as_it_is, list(entries_of.values()), resources, "speakers")
    unfit = {
        name: own for (name, own), fit in zip(entries_of.items(), fits, strict=True) if not fit
    }
    if not unfit:
        return {}
    adapter = aligner.system.adapter(first_pass, marks_unfit=True)
    return replace(adapter, enough_frames=_ENOUGH_FRAMES).for_speakers(unfit, resources)


@dataclass(frozen=True)
class _FirstPass:
    aligner: RecordingAligner
    transcripts: Transcripts
    root: str

    def __call__(self, entry: Entry, scores: UtteranceScores) -> np.ndarray:
        words = self.transcripts[entry.name]
        return self.aligner.text_aligner.states(scores.values, words, entry.name)

    def fits_as_it_is(self, entries: Sequence[Entry]) -> bool:
        """Judge by one excerpt. One that cannot be read is reported when it is aligned."""
        for entry in spread_out(entries)[:1]:
            with suppress(SvmhtkError, OSError), open_recording(entry.under(self.root)) as audio:
                sound = self.aligner.sound_of(audio, entry.name, channel=entry.channel)
                return self.aligner.fits_as_it_is(
                    sound.between(0, _SECONDS_TO_JUDGE), self.transcripts[entry.name], entry.name
                )
        return False
