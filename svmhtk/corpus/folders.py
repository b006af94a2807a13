"""A corpus as people keep it: folders of recordings, each with its transcript beside it."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from svmhtk.batch.jobs import Shard
from svmhtk.errors import SvmhtkError, describe, listing, mismatch
from svmhtk.formats.audio import open_audio
from svmhtk.formats.script import Entry
from svmhtk.formats.text import read_text
from svmhtk.formats.textgrid import Tier, read_textgrid
from svmhtk.limits import require_within_limit

log = logging.getLogger(__name__)

# Of two files with one name, that with the earlier extension is taken.
_AUDIO_EXTENSIONS = (
    ".wav", ".flac", ".aiff", ".aif", ".sph", ".au", ".ogg", ".opus", ".mp3",
    ".m4a", ".aac", ".wma", ".mp4", ".mov", ".webm",
)  # fmt: skip
_TRANSCRIPT_EXTENSIONS = (".txt", ".lab", ".textgrid")
_TIMED_LABEL = re.compile(r"\s*\d+\s+\d+\s+(\S+).*")  # HTK's, in 100 ns


class Turn(NamedTuple):
    """One speaker's text in a recording: all of it, or one interval of a TextGrid."""

    entry: Entry
    text: str
    speaker: str
    tier: str | None = None


@dataclass(frozen=True, kw_only=True)
class Recording:
    """One audio file, and what is said in it."""

    name: str  # its path from the corpus's folder
    path: str
    period: float  # of its samples, in 100 ns
    seconds: float
    turns: list[Turn]  # tier by tier

    def span_of(self, turn: Turn) -> tuple[float, float]:
        """Return a turn's start and end, in seconds."""
        if not turn.entry.segment:
            return 0.0, self.seconds
        first, end = turn.entry.segment
        return first * self.period / 1e7, end * self.period / 1e7


class FoundRecording(NamedTuple):
    """A recording as it was found, before it is read."""

    name: str
    entry: Entry
    texts: tuple[str, ...]  # the files that say what is in it


class Failure(NamedTuple):
    """A recording that cannot be used."""

    name: str
    message: str


@dataclass(frozen=True, kw_only=True)
class FolderCorpus:
    """All that was found under one folder, in the order of the names."""

    root: str
    recordings: list[Recording]
    failures: list[Failure]
    found: list[FoundRecording]  # both of those

    @property
    def turns(self) -> list[Turn]:
        """The turns of all the recordings."""
        return [turn for recording in self.recordings for turn in recording.turns]

    @property
    def paths(self) -> list[str]:
        """The recordings and the transcripts, with those that cannot be used."""
        return [path for found in self.found for path in (found.entry.path, *found.texts)]

    def share_of(self, shard: Shard | None) -> "FolderCorpus":
        """Return the part that one shard takes."""
        if shard is None:
            return self
        found = self.found[shard.number - 1 :: shard.of]
        names = {recording.name for recording in found}
        return FolderCorpus(
            root=self.root,
            recordings=[recording for recording in self.recordings if recording.name in names],
            failures=[failure for failure in self.failures if failure.name in names],
            found=found,
        )


def read_folder(root: str) -> FolderCorpus:
    """Read the transcripts and the audio's headers.

    Each folder below ``root`` is a speaker. Nothing says who speaks in the recordings that lie in
    ``root`` itself, so each of those stands alone.
    """
    os.listdir(root)  # which says what is wrong with anything but a folder
    recordings, failures, found = [], [], []
    for path, transcript_path in _paired_files(root):
        name = os.path.relpath(path, root)
        texts = (transcript_path,) if transcript_path else ()
        found.append(FoundRecording(name, Entry(path, path), texts))
        try:
            recordings.append(_recording(name, path, transcript_path))
        except (SvmhtkError, OSError) as error:
            failures.append(Failure(name, describe(error)))
    if not recordings and not failures:
        raise mismatch(root, "recordings, such as .wav files with .txt files beside them", "none")
    return FolderCorpus(root=root, recordings=recordings, failures=failures, found=found)


def _paired_files(root: str) -> Iterator[tuple[str, str | None]]:
    unused = []
    for files in _files_by_stem(root):
        audio = [files[extension] for extension in _AUDIO_EXTENSIONS if extension in files]
        texts = [files[extension] for extension in _TRANSCRIPT_EXTENSIONS if extension in files]
        if audio:
            unused += audio[1:]
            yield audio[0], texts[0] if texts else None
    if unused:
        log.warning("passed over, as another recording has the same name: %s", listing(unused))


def _files_by_stem(root: str) -> Iterator[dict[str, str]]:
    """Yield the paths that differ only in their extensions. Hidden names are passed over."""

    def refuse(error: OSError) -> None:
        raise error

    seen = set()
    for folder, subfolders, names in os.walk(root, onerror=refuse, followlinks=True):
        seen.add(os.path.realpath(folder))
        subfolders[:] = [
            name
            for name in sorted(subfolders)
            if not name.startswith(".") and os.path.realpath(os.path.join(folder, name)) not in seen
        ]
        by_stem: dict[str, dict[str, str]] = defaultdict(dict)
        for name in sorted(names):
            if not name.startswith("."):
                stem, extension = os.path.splitext(name)
                by_stem[stem][extension.lower()] = os.path.join(folder, name)
        yield from by_stem.values()


def _recording(name: str, path: str, transcript_path: str | None) -> Recording:
    if transcript_path is None:
        raise mismatch(path, "a .txt, .lab or .TextGrid of the same name beside it", "none")
    with open_audio(path) as audio:
        period, length = audio.period, audio.length
    speaker = os.path.dirname(name) or name
    if transcript_path.lower().endswith(".textgrid"):
        tiers = [tier for tier in read_textgrid(transcript_path) if tier.intervals]
        _require_utterances(tiers, transcript_path)
        turns = [turn for tier in tiers for turn in _turns_of(tier, path, speaker, period, length)]
    else:
        turns = [Turn(Entry(name=path, path=path), _typed_text(transcript_path), speaker)]
    return Recording(
        name=name,
        path=path,
        period=period,
        seconds=length * period / 1e7,
        turns=turns,
    )


def _typed_text(path: str) -> str:
    """Return a transcript's text. Of a label file whose every line has times, take the labels."""
    text = read_text(path)
    if re.search("[\udc80-\udcff]", text):
        raise mismatch(path, "text in UTF-8", "another encoding (save it again as UTF-8)")
    timed = [_TIMED_LABEL.fullmatch(line) for line in text.splitlines() if line.strip()]
    if path.lower().endswith(".lab") and len(timed) > 1 and all(timed):
        return " ".join(label[1] for label in timed if label)
    return text


def _require_utterances(tiers: list[Tier], path: str) -> None:
    require_within_limit(len(tiers), "tiers", path)
    if not tiers:
        raise mismatch(path, "an interval tier with text", "none")
    if {"words", "phones"} <= {tier.name.rpartition(" - ")[2] for tier in tiers}:
        raise mismatch(path, "a tier of utterances for each speaker", "an alignment")


def _turns_of(tier: Tier, path: str, owner: str, period: float, length: int) -> Iterator[Turn]:
    stem, extension = os.path.splitext(path)
    for text, *times in tier.intervals:
        first, end = (min(max(0, round(time * 1e7 / period)), length) for time in times)
        name = f"{stem} ({tier.name.replace(os.sep, ' ')} at {times[0]:.3f} s){extension}"
        entry = Entry(name=name, path=path, segment=(first, end))
        yield Turn(entry, text, speaker=f"{owner}: {tier.name}", tier=tier.name)
