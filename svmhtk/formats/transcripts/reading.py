"""Read a transcript of any kind, as utterances in the order in which they are to be aligned."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from svmhtk.errors import mismatch
from svmhtk.formats.text import read_text
from svmhtk.formats.transcripts.columns import parse_columns
from svmhtk.formats.transcripts.cues import (
    Contents,
    Cue,
    Media,
    SourceTier,
    TimedCue,
    not_a_transcript,
)
from svmhtk.formats.transcripts.elan import read_elan_tiers
from svmhtk.formats.transcripts.praat import read_praat_tiers
from svmhtk.formats.transcripts.running_text import parse_running_text
from svmhtk.formats.transcripts.selection import chosen_tiers, is_chosen, none_chosen
from svmhtk.formats.transcripts.speaker_names import with_one_spelling
from svmhtk.formats.transcripts.subtitles import are_subtitles, parse_subtitles
from svmhtk.formats.transcripts.timed_labels import parse_timed_labels
from svmhtk.formats.transcripts.timeline import (
    are_sequential,
    as_phrases,
    lanes_of,
    with_both_times,
)
from svmhtk.formats.transcripts.whisper import parse_whisper
from svmhtk.limits import require_within_limit

# In the order of preference, which puts first those that people correct by hand.
EXTENSIONS = (".txt", ".lab", ".TextGrid", ".eaf", ".srt", ".vtt", ".json", ".tsv")
UNNAMED = "speech"  # the tier of utterances with no speaker, where there are other tiers


class Utterance(NamedTuple):
    """A stretch of one speaker's text."""

    text: str
    speaker: str | None = None
    tier: str | None = None  # the speaker's name, with + for a second tier that overlaps force
    times: tuple[float, float] | None = None  # in seconds


class Transcript(NamedTuple):
    """The utterances of one recording. Either all have times, or none has."""

    utterances: list[Utterance]  # in the order spoken if it is sequential, or else tier by tier
    is_sequential: bool
    passed_over: Sequence[str] = ()  # the tiers that were taken not to be speech


def read_transcript(path: str, media: Media, tiers: Sequence[str] = ()) -> Transcript:
    """Read a file by its extension. ``tiers`` are shell patterns for tiers or speakers."""
    contents = _contents(path, media)
    if contents.tiers is not None:
        transcript = _of_tiers(contents.tiers, tiers, path, media)
    else:
        transcript = _of_cues(contents.cues or [], tiers, path, media)
    for utterance in transcript.utterances:
        if re.search("[\ud800-\udfff]", utterance.text + (utterance.tier or "")):
            raise mismatch(path, "text in UTF-8", "another encoding (save it again as UTF-8)")
    return transcript if transcript.utterances else Transcript([Utterance("")], True)


def _contents(path: str, media: Media) -> Contents:
    extension = os.path.splitext(path)[1].lower()
    if extension == ".textgrid":
        return Contents(tiers=read_praat_tiers(path, media))
    if extension == ".eaf":
        return Contents(tiers=read_elan_tiers(path, media))
    text = read_text(path)
    if extension == ".json":
        return Contents(cues=parse_whisper(text, path))
    if extension in (".srt", ".vtt") or are_subtitles(text):
        return Contents(cues=parse_subtitles(text, path))
    if extension == ".lab" and (labels := parse_timed_labels(text, path, media)):
        return Contents(cues=labels)  # before the tables, since HTK allows tabs
    if table := parse_columns(text, path, media):
        return table
    if extension == ".tsv":
        raise not_a_transcript(path, "columns of start, end and text", "a table of another kind")
    return Contents(cues=parse_timed_labels(text, path, media) or parse_running_text(text, media))


def _of_tiers(
    tiers: list[SourceTier], patterns: Sequence[str], path: str, media: Media
) -> Transcript:
    require_within_limit(len(tiers), "tiers", path)
    chosen = chosen_tiers(tiers, patterns, path)
    speakers = [tier.speaker if tier.is_speech else tier.name for tier in chosen]
    cues_of = {
        (tier.name if speakers.count(speaker) > 1 else speaker): as_phrases(
            with_both_times(tier.cues, media.seconds)
        )
        for tier, speaker in zip(chosen, speakers, strict=True)
    }
    passed_over = [] if patterns else [tier.name for tier in tiers if not tier.is_speech]
    return Transcript(_tier_by_tier(cues_of, path), False, passed_over)


def _of_cues(cues: list[Cue], patterns: Sequence[str], path: str, media: Media) -> Transcript:
    cues = with_one_spelling(cues)
    speakers = dict.fromkeys(cue.speaker for cue in cues if cue.text.strip())
    require_within_limit(len(speakers), "tiers", path)
    if len(speakers) > 1 and None in speakers:
        cues = [cue._replace(speaker=cue.speaker or UNNAMED) for cue in cues]
        speakers = dict.fromkeys(speaker or UNNAMED for speaker in speakers)
    wanted = {speaker for speaker in speakers if not patterns or is_chosen(speaker, patterns)}
    if patterns and not wanted:
        raise none_chosen(path, patterns, speakers)

    if all(cue.start is None for cue in cues):
        kept = [cue for cue in cues if cue.speaker in wanted and cue.text.strip()]
        return Transcript([Utterance(cue.text, cue.speaker, cue.speaker) for cue in kept], True)
    timed = as_phrases(with_both_times(cues, media.seconds))
    timed = [cue for cue in timed if cue.speaker in wanted]
    if are_sequential(timed):
        return Transcript([_utterance(cue, cue.speaker, cue.speaker) for cue in timed], True)
    cues_of: dict[str | None, list[TimedCue]] = defaultdict(list)
    for cue in timed:
        cues_of[cue.speaker].append(cue)
    return Transcript(_tier_by_tier(cues_of, path), False)


def _tier_by_tier(cues_of: dict[str | None, list[TimedCue]], path: str) -> list[Utterance]:
    utterances, names = [], set(cues_of)
    for speaker, cues in cues_of.items():
        lanes = lanes_of(cues, path)
        tier = UNNAMED if speaker is None and len(cues_of) + len(lanes) > 2 else speaker
        for lane in lanes:
            names.add(tier)
            utterances += [_utterance(cue, speaker, tier) for cue in lane]
            while tier in names:
                tier = f"{tier}+"
    return utterances


def _utterance(cue: TimedCue, speaker: str | None, tier: str | None) -> Utterance:
    return Utterance(cue.text, speaker, tier, (cue.start, cue.end))
