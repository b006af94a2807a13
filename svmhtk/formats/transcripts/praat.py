"""A TextGrid as a transcript: which tiers hold speech, and where its times start."""

import logging

from svmhtk.errors import mismatch
from svmhtk.formats.textgrid import TextGrid, Tier, read_whole_textgrid
from svmhtk.formats.transcripts.cues import Cue, Media, SourceTier, require_times
from svmhtk.formats.transcripts.tier_names import names_notes, names_utterances, words_in
from svmhtk.limits import require_within_limit

log = logging.getLogger(__name__)

# The names of Montreal Forced Aligner, P2FA, FAVE, MAUS, EasyAlign and SPPAS.
_PHONES = {"phone", "phones", "phoneme", "phonemes", "phon", "phn", "segments", "mau"}
_WORDS = {"word", "words", "wrd", "ort", "tokens"}
_OTHER_UNITS = {"syllable", "syllables", "syll", "kan", "mas", "phono"}
_SAME_DURATION_SECONDS = 0.1  # an encoder pads the audio


def read_praat_tiers(path: str, media: Media) -> list[SourceTier]:
    """Return the interval tiers that have text. Of an alignment, only the utterances are speech."""
    grid = read_whole_textgrid(path)
    tiers = [tier for tier in grid.tiers if tier.intervals]
    require_within_limit(len(tiers), "tiers", path)
    if not tiers:
        raise mismatch(path, "an interval tier with text", "none")
    origin, aligned = _origin(grid, media, path), _aligned_tiers(tiers)
    rest = [tier for tier in tiers if tier.name not in aligned and not names_notes(tier.name)]
    if any(map(_has_phones, tiers)):
        named = [tier for tier in rest if names_utterances(tier.name)]
        rest = named or (rest if len(aligned) == 1 else [*filter(_has_phrases, rest)])
    speech = {tier.name for tier in rest}
    return [
        SourceTier(
            tier.name,
            _cues(tier, origin, path),
            _speaker_in_alignment(tier.name) if aligned else tier.name,
            is_speech=tier.name in speech,
            is_alignment=tier.name in aligned,
        )
        for tier in tiers
    ]


def _origin(grid: TextGrid, media: Media, path: str) -> float:
    """Return the grid's time of the first sample.

    Praat's "preserve times" leaves an extract with the times of the whole, which its audio file
    cannot keep. But a grid may also cover just a part of a whole recording.
    """
    error_if_extract = abs(grid.end - grid.start - media.seconds)
    if abs(grid.end - media.seconds) <= error_if_extract:
        return 0.0
    if error_if_extract <= _SAME_DURATION_SECONDS:
        return grid.start
    if grid.end <= media.seconds + _SAME_DURATION_SECONDS:
        return 0.0
    message = (
        "%s runs from %g to %g s, but its recording lasts %g s: that is taken to start at %g s"
    )
    log.warning(message, path, grid.start, grid.end, media.seconds, grid.start)
    return grid.start


def _cues(tier: Tier, origin: float, path: str) -> list[Cue]:
    cues = []
    for text, start, end in tier.intervals:
        require_times(start - origin, end - origin, f"{path}: tier {tier.name!r}")
        cues.append(Cue(text, None, round(start - origin, 9), round(end - origin, 9)))
    return cues


def _aligned_tiers(tiers: list[Tier]) -> set[str]:
    """Name the tiers of phones, words and the like. Words alone are a transcript."""
    units = [tier for tier in tiers if _has_phones(tier) or _has_words(tier)]
    if not any(map(_has_phones, units)) and not any(
        _has_phrases(tier) and not names_notes(tier.name) for tier in tiers
    ):
        return set()
    others = [tier for tier in tiers if units and _is_named(tier, _OTHER_UNITS)]
    return {tier.name for tier in units + others}


def _has_phones(tier: Tier) -> bool:
    return _is_named(tier, _PHONES) and not _has_phrases(tier)  # a caller's tier may be "phone"


def _has_words(tier: Tier) -> bool:
    return _is_named(tier, _WORDS) and not _has_phrases(tier)


def _is_named(tier: Tier, names: set[str]) -> bool:
    return not names.isdisjoint(words_in(tier.name.rpartition(" - ")[2]))


def _has_phrases(tier: Tier) -> bool:
    return sum(len(label.text.split()) > 1 for label in tier.intervals) > len(tier.intervals) / 4


def _speaker_in_alignment(name: str) -> str | None:
    speaker, _, kind = name.rpartition(" - ")
    return (speaker or None) if kind.casefold() in ("utterance", "utterances") else name
