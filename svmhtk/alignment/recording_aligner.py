"""Align typed text to one recording, and refine the boundaries from its signal."""

from collections.abc import Sequence

import numpy as np

from svmhtk.alignment.text_aligner import Stretch, TextAligner, TextAlignment
from svmhtk.errors import mismatch
from svmhtk.formats.audio import Audio
from svmhtk.formats.textgrid import Interval
from svmhtk.frontend.reader import UNKNOWN_RATE
from svmhtk.frontend.spectral_change import moved_to_changes
from svmhtk.lexicon.pronouncer import WrittenWord
from svmhtk.recognition.system import System


class RecordingAligner:
    """A system, ready to align typed text to recordings at any sample rate.

    ``silence`` names the phone for pauses, if it has no usual name.
    """

    def __init__(self, system: System, *, silence: str | None = None) -> None:
        settings = system.reader.audio_reader.settings
        if not settings.extracts_features:
            expected = "TARGETKIND and TARGETRATE for feature extraction"
            raise mismatch(system.name, expected, "none (give them with -C)")
        if settings.sourcerate is None:
            raise mismatch(system.name, "the sample rate that it was trained at", UNKNOWN_RATE)
        self.system = system.for_alignment()
        self.audio_reader = system.reader.audio_reader
        self.text_aligner = TextAligner(self.system.source, system.config, silence=silence)

    def align(
        self,
        frames: np.ndarray,
        words: Sequence[WrittenWord],
        audio: Audio,
        *,
        name: str,
        span: tuple[float, float],
    ) -> TextAlignment:
        """Align the features of ``audio``, which lies in that ``span`` of its recording's seconds.

        Its samples are read only after the search, so that a long one's memory is free by then.
        """
        reader, (start, end) = self.audio_reader, span
        times = reader.frame_times(audio.period)
        stretch = Stretch(start=start, end=end, frames=len(frames), times=times)
        rough = self.text_aligner.align(frames, words, stretch, name)

        phones = (phone for word in rough.words for phone in word.phones)
        edges = sorted({start, end}.union(time for phone in phones for time in phone[1:]))
        samples, rate = reader.samples(audio, name), reader.true_rate(audio.period)
        moved = start + moved_to_changes(np.array(edges) - start, samples, rate)
        new = dict(zip(edges, moved.round(4).tolist(), strict=True)) | {start: start, end: end}
        refined = [
            word._replace(
                start=new[word.start],
                end=new[word.end],
                phones=[
                    Interval(phone.text, new[phone.start], new[phone.end]) for phone in word.phones
                ],
            )
            for word in rough.words
        ]
        return TextAlignment(refined, rough.fit)
