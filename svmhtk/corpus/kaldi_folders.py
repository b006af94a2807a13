"""Read a corpus that may be one of Kaldi's data directories."""

import os
from collections import defaultdict
from collections.abc import Sequence

from svmhtk.corpus.folders import (
    Failure,
    FolderCorpus,
    FoundRecording,
    Recording,
    Turn,
    read_folder,
)
from svmhtk.corpus.kaldi_lists import kaldi_files, utterances_of
from svmhtk.errors import SvmhtkError, describe, mismatch
from svmhtk.formats.kaldi_tables import KeyedLine, read_keyed, read_scp
from svmhtk.formats.script import Entry
from svmhtk.formats.sources import open_recording
from svmhtk.formats.transcripts.selection import is_chosen, none_chosen


def read_corpus(
    root: str, *, allows_commands: bool = False, tiers: Sequence[str] = ()
) -> FolderCorpus:
    """Read a data directory if ``root`` has wav.scp and text, and otherwise a plain folder.

    ``tiers`` chooses tiers or speakers by their names, which may be shell patterns.
    """
    audio_path, text_path, speakers_path = (
        os.path.join(root, name) for name in ("wav.scp", "text", "utt2spk")
    )
    if not (os.path.isfile(audio_path) and os.path.isfile(text_path)):
        return read_folder(root, tiers)
    sources, texts = read_scp(audio_path, allows_commands=allows_commands), read_keyed(text_path)
    speakers = read_keyed(speakers_path) if os.path.exists(speakers_path) else {}
    utterances: dict[str, dict[str, Entry]] = defaultdict(dict)
    for key, (recording, entry) in utterances_of(root, sources).items():
        utterances[recording][key] = entry
    if not utterances:
        raise mismatch(audio_path, "at least one recording", "none")

    recordings, failures, found = [], [], []
    for key, entries in utterances.items():
        name = f"{key}.wav"
        found.append(FoundRecording(name, sources[key], tuple(kaldi_files(root))))
        try:
            if absent := [utterance for utterance in entries if utterance not in texts]:
                raise mismatch(text_path, f"a line for {absent[0]!r}", "none")
            turns = [_turn(entry, texts[key], speakers.get(key)) for key, entry in entries.items()]
            recordings.append(_recording(name, sources[key], _chosen(turns, tiers, key)))
        except (SvmhtkError, OSError) as error:
            failures.append(Failure(name, describe(error)))
    return FolderCorpus(root=root, recordings=recordings, failures=failures, found=found)


def _turn(entry: Entry, text: KeyedLine, speaker: KeyedLine | None) -> Turn:
    """An utterance with no speaker stands alone. Segments go to their speakers' tiers."""
    tier = (speaker.value if speaker else "speech") if entry.segment else None
    return Turn(entry, text.value, speaker.value if speaker else entry.name, tier)


def _chosen(turns: list[Turn], patterns: Sequence[str], key: str) -> list[Turn]:
    chosen = [turn for turn in turns if not patterns or is_chosen(turn.speaker, patterns)]
    if not chosen:
        raise none_chosen(key, patterns, [turn.speaker for turn in turns])
    return chosen


def _recording(name: str, source: Entry, turns: list[Turn]) -> Recording:
    with open_recording(source) as audio:
        period, seconds, channels = audio.period, audio.seconds, audio.channels
    turns.sort(key=lambda turn: (turn.tier or "", turn.entry.segment))
    turns = sorted(_apart(turns), key=lambda turn: turn.tier or "")
    return Recording(
        name=name,
        path=source.path,
        period=period,
        seconds=seconds,
        turns=[_with_times(turn, period) for turn in turns],
        channels=channels,
        is_sequential=not turns[0].entry.segment,
    )


def _with_times(turn: Turn, period: float) -> Turn:
    if not turn.entry.segment:
        return turn
    first, end = turn.entry.segment
    return turn._replace(times=(first * period / 1e7, end * period / 1e7))


def _apart(turns: list[Turn]) -> list[Turn]:
    """Move a turn that overlaps its speaker's last to another tier, as Praat demands."""
    ends: dict[str, int] = {}
    placed = []
    for turn in turns:
        if turn.tier and turn.entry.segment:
            (first, end), tier = turn.entry.segment, turn.tier
            while ends.get(tier, 0) > first:
                tier += "+"
            ends[tier], turn = end, turn._replace(tier=tier)
        placed.append(turn)
    return placed
