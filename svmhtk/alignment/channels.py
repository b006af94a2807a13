"""Choose each speaker's channel, in a recording whose channels differ."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from svmhtk.alignment.excerpts import excerpts_of
from svmhtk.alignment.recording_aligner import RecordingAligner
from svmhtk.alignment.results import RecordingResult
from svmhtk.corpus.folders import Recording, Turn
from svmhtk.corpus.speakers import spread_out
from svmhtk.errors import SvmhtkError
from svmhtk.formats.script import Entry
from svmhtk.formats.sources import open_recording
from svmhtk.lexicon.pronouncer import WrittenWord

_SAMPLE_SECONDS = 20.0
_HINT_MARGIN = 0.3  # seconds
_ALIKE = 0.98  # the correlation above which channels hold the same sound
_GAIN_A_DECIBEL = 0.002  # where each channel fits, the speaker's own is the loudest
_CLEARLY_BETTER = 0.01  # than the mean of the channels; both in spreads for each frame

Channels = dict[str | None, int | None]  # by tier; None is the mean of them all


@dataclass(frozen=True)
class ChannelChooser:
    """Compares the channels by how well a tier's words fit some of its speech."""

    aligner: RecordingAligner
    transcripts: Mapping[str, Sequence[WrittenWord]]  # by the turns' logical names
    root: str  # where relative paths start

    def __call__(self, recording: Recording) -> Channels:
        """Return the choice for each tier."""
        return {
            tier: self._best_channel(recording, _telling_excerpts(recording, tier))
            for tier in dict.fromkeys(turn.tier for turn in recording.turns)
        }

    def _best_channel(self, recording: Recording, entries: list[Entry]) -> int | None:
        choices = [None, *range(recording.channels)]
        merits, seconds = np.zeros(len(choices)), 0.0
        for entry in entries:
            if seconds >= _SAMPLE_SECONDS:
                break
            with suppress(SvmhtkError, OSError):  # which the alignment itself reports
                with open_recording(entry.under(self.root)) as audio:
                    samples = np.concatenate(list(audio.blocks))
                seconds += audio.seconds
                if _are_alike(samples):
                    continue
                audio = replace(audio, blocks=[samples])
                sounds = [self.aligner.sound_of(audio, entry.name, channel=one) for one in choices]
                words = self.transcripts[entry.name]
                gains = [self.aligner.rough_gain(one, words, entry.name) for one in sounds]
                decibels = 10 * np.log10([1 + float(one.samples.var()) for one in sounds])
                merits += (
                    np.add(gains, _GAIN_A_DECIBEL * decibels * (max(gains) > 0)) * audio.seconds
                )
        merits[0] += _CLEARLY_BETTER * seconds
        return choices[int(merits.argmax())]


def with_found_times(result: RecordingResult) -> Recording:
    """Give the turns of an untimed text the times at which they were found, as hints."""
    recording, turns, reached = result.recording, [], 0.0
    for turn, (_, _, outcome) in zip(recording.turns, result.turns, strict=True):
        words = [] if isinstance(outcome, str) else outcome.words
        phones = [phone for word in words for phone in word.phones]
        start, reached = (phones[0].start, phones[-1].end) if phones else (reached, reached)
        times = max(0.0, start - _HINT_MARGIN), min(recording.seconds, reached + _HINT_MARGIN)
        first, end = (int(time * 1e7 / recording.period) for time in times)
        turns.append(turn._replace(entry=turn.entry._replace(segment=(first, end)), times=times))
    return replace(recording, turns=turns)


def _are_alike(samples: np.ndarray) -> bool:
    products = samples.T @ samples
    powers = np.diag(products).astype(float)
    return bool((products >= _ALIKE * np.sqrt(np.outer(powers, powers))).all())


def _telling_excerpts(recording: Recording, tier: str | None) -> list[Entry]:
    """Put first the turns in which others speak too, since only those tell the channels apart."""
    others = np.array(
        [recording.span_of(turn) for turn in recording.turns if turn.tier != tier and turn.times]
    ).reshape(-1, 2)

    def overlap(turn: Turn) -> float:
        start, end = recording.span_of(turn)
        return float(np.clip(np.diff(np.clip(others, start, end)), 0, None).sum())

    turns = sorted(
        (turn for turn in recording.turns if turn.tier == tier), key=overlap, reverse=True
    )
    return [entry for turn in turns for entry in spread_out(list(excerpts_of(recording, turn)))]
