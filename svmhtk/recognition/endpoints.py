"""Voice activity detection, from which a stream knows where an utterance starts and ends."""

import numpy as np

_MEMORY_FRAMES = 200  # in which even unbroken speech falls to the background's level
_ABOVE_FLOOR = 6.0  # dB
_BELOW_PEAK = 35.0  # dB; breath and echoes are fainter
_LEAST_FRAMES = 4  # in a row
# An utterance starts with a syllable, which stays near its peak for longer than a knock does.
_SYLLABLE_FRAMES, _SYLLABLE_RANGE, _RECENT_FRAMES = 10, 20.0, 45


class SpeechDetector:
    """A frame is speech if the model takes it for sound, and it stands out from the background.

    Each test makes up for the other: the model takes some steady noises for sound, and it knows
    some loud ones for what they are.
    """

    def __init__(self) -> None:
        self._levels = np.empty(0)
        self._is_sound = np.empty(0, bool)
        self.frames = 0  # that have been heard
        self.speech_end = 0  # the frame after the latest speech
        self.hears_syllable = False  # among the most recent frames

    def feed(self, levels: np.ndarray, is_sound: np.ndarray) -> None:
        """Take the next frames' levels in dB. ``is_sound`` ends there too, and may start sooner."""
        self.frames += len(levels)
        self._levels = np.append(self._levels, levels)
        kept = self._is_sound[: max(0, len(self._levels) - len(is_sound))]
        self._is_sound = np.append(kept, is_sound)[-len(self._levels) :][-_MEMORY_FRAMES:]
        self._levels = self._levels[-_MEMORY_FRAMES:]
        if len(self._levels) < _LEAST_FRAMES:
            return
        least = max(self._levels.min() + _ABOVE_FLOOR, self._levels.max() - _BELOW_PEAK)
        is_speech = self._is_sound & (self._levels > least)
        recent = self._levels[-_RECENT_FRAMES:][is_speech[-_RECENT_FRAMES:]]
        near_peak = np.count_nonzero(recent > recent.max(initial=0) - _SYLLABLE_RANGE)
        self.hears_syllable = bool(near_peak >= _SYLLABLE_FRAMES)
        runs = np.convolve(is_speech, np.ones(_LEAST_FRAMES), "valid") == _LEAST_FRAMES
        if runs.any():
            self.speech_end = self.frames - int(runs[::-1].argmax())
