"""Align typed text to a passage of a recording, of any length, and refine the boundaries."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import NamedTuple

import numpy as np

from svmhtk.acoustic.boundary_machine import boundaries_at
from svmhtk.alignment.anchors import CLEAR_WORDS, Anchors
from svmhtk.alignment.levels import Levels
from svmhtk.alignment.pieces import Piece, pieces_of
from svmhtk.alignment.sounds import BLOCK_FRAMES, Sound
from svmhtk.alignment.text_aligner import TextAligner, TextAlignment
from svmhtk.errors import SvmhtkError, mismatch
from svmhtk.formats.audio import Audio
from svmhtk.frontend.extraction import extract_statics
from svmhtk.frontend.reader import UNKNOWN_RATE
from svmhtk.frontend.spectral_change import refined_boundaries
from svmhtk.hmm.garbage import STEP_FRAMES
from svmhtk.hmm.speaker_transforms import SpeakerTransform
from svmhtk.hmm.state_scores import Scores
from svmhtk.lexicon.pronouncer import WrittenWord
from svmhtk.limits import require_speakable, require_within_limit
from svmhtk.recognition.system import System

_FITTING_CLARITY, _FRAMES_TO_TELL = 0.45, 100
_MOSTLY_SPEECH = 0.75
_SHARE_WORTH_TRIMMING = 0.3  # of a short passage, which must then be scored again


class _Features(NamedTuple):
    frames: np.ndarray
    own_mean: np.ndarray  # which has been taken from them
    speech: np.ndarray  # those of the frames that are

    def adapted(self, speaker: SpeakerTransform | None) -> np.ndarray:
        return speaker.apply(self.frames, self.own_mean, self.speech) if speaker else self.frames


class RecordingAligner:
    """A system, ready to align typed text to recordings at any sample rate.

    ``silence`` and ``are_exact`` are those of ``TextAligner``.
    """

    def __init__(
        self, system: System, *, silence: str | None = None, are_exact: bool = False
    ) -> None:
        settings = system.reader.audio_reader.settings
        if not settings.extracts_features:
            expected = "TARGETKIND and TARGETRATE for feature extraction"
            raise mismatch(system.name, expected, "none (give them with -C)")
        if settings.sourcerate is None:
            raise mismatch(system.name, "the sample rate that it was trained at", UNKNOWN_RATE)
        self.system = system.for_alignment()
        self.audio_reader, self._period = system.reader.audio_reader, settings.sourcerate
        self.speaker_targets = system.speaker_targets
        self.text_aligner = TextAligner(
            self.system.source, system.config, silence=silence, are_exact=are_exact
        )

    def without_adaptation(self) -> "RecordingAligner":
        """Return an aligner that takes the features as they are."""
        other = copy(self)
        other.speaker_targets = None
        return other

    def sound_of(self, audio: Audio, name: str, *, channel: int | None = None) -> Sound:
        """Read a recording, or one ``channel`` of it. ``name`` is for messages."""
        reader = self.audio_reader.for_channel(channel)
        rate, times = reader.true_rate(audio.period), reader.frame_times(audio.period)
        return Sound(reader.samples(audio, name), rate, times, 0.0, audio.seconds)

    def align_text(
        self,
        audio: Audio,
        words: Sequence[WrittenWord],
        *,
        name: str,
        speaker: SpeakerTransform | None,
    ) -> tuple[TextAlignment, list[tuple[float, float]]]:
        """Align a whole recording's text. Return too the stretches of sound that it leaves out."""
        require_words(len(words), name)
        require_speakable(len(words), audio.seconds, name)
        sound = self.sound_of(audio, name)
        levels = Levels.of(sound.samples, sound.rate)
        if not (levels.has_signal or self.text_aligner.are_exact):
            raise no_signal(name)
        aligned = self.align(sound, words, name=name, speaker=speaker)
        if aligned.is_missing:
            raise wrong_text(name)
        return aligned, levels.untranscribed(aligned.words)

    def align(
        self,
        sound: Sound,
        words: Sequence[WrittenWord],
        *,
        name: str,
        speaker: SpeakerTransform | None,
    ) -> TextAlignment:
        """Align the words that a passage holds. If they are not its own, none gets times."""
        are_exact = self.text_aligner.are_exact
        if not words or not (sound.frames or are_exact):
            return TextAlignment.of_unspoken(words)
        is_long = sound.frames > BLOCK_FRAMES
        scores, anchors = self._listened(sound, words, speaker, name, roughly=is_long)
        if not (anchors.is_its_text or are_exact):
            return TextAlignment.of_unspoken(words)

        pieces = pieces_of(anchors, sound.frames)
        lengths = [piece.end - piece.start for piece in pieces]
        if not is_long and sum(lengths) > (1 - _SHARE_WORTH_TRIMMING) * sound.frames:
            parts, lengths = [self._aligned(sound, scores, words, anchors, name)], [sound.frames]
        else:
            parts = [
                self._aligned_piece(sound, words, anchors, piece, speaker, name) for piece in pieces
            ]
        aligned = [word for part in parts for word in part.words]
        fit = float(np.average([part.fit for part in parts], weights=lengths))
        return TextAlignment(aligned, fit)

    def rough_gain(self, sound: Sound, words: Sequence[WrittenWord], name: str) -> float:
        """Tell quickly how well some words fit, as the ``gain`` of their anchors."""
        return self._listened(sound, words, None, name, roughly=True)[1].gain

    def fits_as_it_is(self, sound: Sound, words: Sequence[WrittenWord], name: str) -> bool:
        """Tell quickly whether speech suits the model so well that adaptation would add nothing."""
        _, anchors = self.without_adaptation()._listened(sound, words, None, name, roughly=True)
        frames = int((anchors.ends - anchors.starts).sum())
        return anchors.is_clear and anchors.clarity > _FITTING_CLARITY and frames >= _FRAMES_TO_TELL

    def _aligned_piece(
        self,
        whole: Sound,
        all_words: Sequence[WrittenWord],
        all_anchors: Anchors,
        piece: Piece,
        speaker: SpeakerTransform | None,
        name: str,
    ) -> TextAlignment:
        sound, words = whole.of_frames(piece.start, piece.end), all_words[piece.words]
        if anchors := all_anchors.of_clear_part(piece.words, piece.start, piece.end):
            frames = self._features(sound, piece.is_speech, name).adapted(speaker)
            scores = self.system.source.score(frames, name).values
        else:
            scores, anchors = self._listened(sound, words, speaker, name, is_speech=piece.is_speech)
        return self._aligned(sound, scores, words, anchors, name)

    def _listened(
        self,
        sound: Sound,
        words: Sequence[WrittenWord],
        speaker: SpeakerTransform | None,
        name: str,
        *,
        roughly: bool = False,
        is_speech: np.ndarray | None = None,
    ) -> tuple[Scores, Anchors]:
        """Score a sound and find its anchors. Done ``roughly``, only their frames are scored.

        Where the words are unclear, the speaker's transform has a rival, and the better one stays.
        """
        source, finder = self.system.source, self.text_aligner.anchor_finder

        def attempt(adapt: Callable[[_Features], np.ndarray]) -> tuple[Scores, Anchors]:
            if not roughly:
                scores = source.score(adapt(self._features(sound, is_speech, name)), name).values
                return scores, finder.find(scores[::STEP_FRAMES], words, name)
            blocks = (adapt(self._features(block, None, name)) for block in sound.blocks())
            scores = source.sampled(np.concatenate(list(blocks)), STEP_FRAMES, name)
            return scores, finder.find(scores, words, name)

        first, targets = attempt(lambda own: own.adapted(speaker)), self.speaker_targets
        if targets is None or (first[1].is_clear and first[1].clarity > CLEAR_WORDS):
            return first
        if not first[1].has_sound:  # a hiss that is stretched to the variance of speech has words
            return first
        second = attempt(lambda own: targets.with_variance_restored(own.frames))
        return max(first, second, key=lambda one: (one[1].is_its_text, one[1].gain))

    def _aligned(
        self,
        sound: Sound,
        scores: Scores,
        words: Sequence[WrittenWord],
        anchors: Anchors,
        name: str,
    ) -> TextAlignment:
        """Search, and turn the frames into times that the signal has refined."""
        in_frames = self.text_aligner.align(scores, words, anchors, name)
        phones = [phone for word in in_frames.words for phone in word.phones]
        edges = sorted({0, len(scores)}.union(frame for phone in phones for frame in phone[1:3]))
        times = sound.times.boundary(np.array(edges))
        times[[0, -1]] = 0, sound.end - sound.start
        is_pause = ~np.isin(edges[:-1], [phone.start for phone in phones])
        refined = refined_boundaries(times, is_pause, sound.samples, sound.rate)
        if machine := self.system.boundary_machine:
            boundaries = boundaries_at(edges[1:-1], in_frames.words)
            refined = machine.moved(refined, boundaries, sound.samples, sound.rate)
        moved = (sound.start + refined).round(4)
        moved[[0, -1]] = sound.start, sound.end
        return in_frames.retimed(dict(zip(edges, moved.tolist(), strict=True)))

    def _features(self, sound: Sound, is_speech: np.ndarray | None, name: str) -> _Features:
        """Take the cepstral mean from the frames that are speech, if they are not nearly all."""
        statics = extract_statics(sound.samples, self._period, self.audio_reader.settings, name)
        features, own_mean = self.system.reader.with_mean(statics, name)
        if is_speech is None or is_speech.mean() > _MOSTLY_SPEECH:
            return _Features(features.frames, own_mean, speech=features.frames)
        speech = features.frames[np.flatnonzero(is_speech[: len(features.frames)])]
        shift = speech.mean(axis=0) * (own_mean != 0)
        return _Features(features.frames - shift, own_mean + shift, speech=speech - shift)


def require_words(count: int, name: str) -> None:
    """Refuse a recording's text if it is empty or past the limit."""
    if not count:
        raise mismatch(name, "words in its transcript", "none")
    require_within_limit(count, "words in a transcript", name)


def no_signal(name: str) -> SvmhtkError:
    """Return the error for a blank recording."""
    return mismatch(name, "speech", "no signal, but only silence or a steady noise")


def wrong_text(name: str) -> SvmhtkError:
    """Return the error for a recording in which its text cannot be found."""
    found = "none that does (is the text another recording's? --exact places it regardless)"
    return mismatch(name, "speech that fits its transcript", found)
