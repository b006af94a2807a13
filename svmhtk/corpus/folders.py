"""A corpus as people keep it: folders of recordings, each with its transcript beside it."""

import filecmp
import logging
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from svmhtk.batch.jobs import Shard
from svmhtk.corpus.folder_files import Candidate, RecordingFiles, find_recordings
from svmhtk.errors import SvmhtkError, describe, listing, mismatch
from svmhtk.formats.audio import open_audio
from svmhtk.formats.script import Entry
from svmhtk.formats.transcripts.cues import Media, NotATranscript
from svmhtk.formats.transcripts.reading import EXTENSIONS, Transcript, read_transcript
from svmhtk.limits import require_speakable
from svmhtk.storage.paths import with_slashes

log = logging.getLogger(__name__)

_MOST_PADDING_SECONDS = 0.2  # that a conversion adds to a recording


class Turn(NamedTuple):
    """One speaker's text in a recording: all of it, or one utterance."""

    entry: Entry  # its segment is ``times`` in samples, cut to the recording, and so may be empty
    text: str
    speaker: str  # the key for adaptation
    tier: str | None = None  # the name of its speaker or tier, if the transcript has one
    times: tuple[float, float] | None = None  # the transcript's hint, in seconds


@dataclass(frozen=True, kw_only=True)
class Recording:
    """One audio file, and what is said in it."""

    name: str  # its path from the corpus's folder
    path: str
    period: float  # of its samples, in 100 ns
    seconds: float
    turns: list[Turn]  # tier by tier, unless it is sequential
    channels: int = 1
    is_sequential: bool = False  # its turns come in the order in which they are spoken

    def __post_init__(self) -> None:
        words = sum(len(turn.text.split()) for turn in self.turns)
        require_speakable(words, self.seconds, self.path)

    @property
    def is_timed(self) -> bool:
        """Whether its transcript says when each turn is spoken."""
        return any(turn.entry.segment for turn in self.turns)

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
    """A recording that cannot be used, or a folder that cannot be listed."""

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


def read_folder(root: str, tiers: Sequence[str] = ()) -> FolderCorpus:
    """Read the transcripts and the audio's headers. ``tiers`` chooses tiers or speakers by name.

    Each folder below ``root`` is a speaker. Nothing says who speaks in the recordings that lie in
    ``root`` itself, so each of those stands alone.
    """
    os.listdir(root)  # which says what is wrong with anything but a folder
    reader = _FolderReader(root, tiers)
    for files in find_recordings(root):
        if isinstance(files, OSError):
            reader.add_failure(files.filename, files)
        else:
            reader.add(files)
    corpus = reader.corpus
    if not corpus.found:
        raise mismatch(root, "recordings, such as .wav files with .txt files beside them", "none")
    reader.log_what_was_passed_over()
    return corpus


class _FolderReader:
    """Fills a corpus, and keeps the names of all that it passes over."""

    def __init__(self, root: str, tiers: Sequence[str]) -> None:
        self.corpus = FolderCorpus(root=root, recordings=[], failures=[], found=[])
        self._tiers = tiers
        self._copies: list[str] = []
        self._other_transcripts: list[str] = []
        self._other_tiers: list[str] = []

    def add(self, files: RecordingFiles) -> None:
        """Read a recording, or note why it cannot be used."""
        tried: list[str] = []
        try:
            recording = self._recording(files, tried)
        except (SvmhtkError, OSError) as error:
            self.add_failure(files.path, error, tried)
            self._copies += files.namesakes
            return
        self.corpus.recordings.append(recording)
        self._add_found(files.path, tried[-1:])
        for path in files.namesakes:
            if _may_be_a_copy(path, recording):
                self._copies.append(path)
            else:
                found = f"{files.path}, which is another recording (rename one of them)"
                self.add_failure(path, mismatch(path, "a name of its own", found))

    def add_failure(
        self, path: str, error: SvmhtkError | OSError, texts: Sequence[str] = ()
    ) -> None:
        """Note a recording or a folder that cannot be used."""
        self.corpus.failures.append(Failure(self._name_of(path), describe(error)))
        self._add_found(path, texts)

    def log_what_was_passed_over(self) -> None:
        """Write a line for each kind, however large the corpus."""
        if self._copies:
            message = "passed over, as another recording has the same name: %s"
            log.warning(message, listing(self._copies))
        if self._other_transcripts:
            message = "passed over, as another transcript has the same name: %s"
            log.info(message, listing(self._other_transcripts))
        if self._other_tiers:
            message = "passed over these tiers, which do not seem to hold utterances: %s"
            log.warning(message, listing([repr(name) for name in dict.fromkeys(self._other_tiers)]))

    def _add_found(self, path: str, texts: Sequence[str]) -> None:
        found = FoundRecording(self._name_of(path), Entry(path, path), tuple(texts))
        self.corpus.found.append(found)

    def _name_of(self, path: str) -> str:
        return with_slashes(os.path.relpath(path, self.corpus.root))

    def _recording(self, files: RecordingFiles, tried: list[str]) -> Recording:
        path, name = files.path, self._name_of(files.path)
        if not files.transcripts:
            expected = f"a transcript of the same name beside it ({', '.join(EXTENSIONS)})"
            raise mismatch(path, expected, "none")
        tried.append(files.transcripts[0].path)  # an input, even if the audio cannot be read
        with open_audio(path) as audio:
            media = Media(path, audio.seconds, 1e7 / audio.period)
        transcript = self._first_transcript(files.transcripts, media, tried)
        self._other_tiers += transcript.passed_over
        self._other_transcripts += [
            other.path
            for other in files.transcripts
            if not (other.path in tried or other.is_output)
        ]
        return Recording(
            name=name,
            path=path,
            period=audio.period,
            seconds=audio.seconds,
            turns=list(_turns(transcript, media, audio.length, os.path.dirname(name) or name)),
            channels=audio.channels,
            is_sequential=transcript.is_sequential,
        )

    def _first_transcript(
        self, candidates: list[Candidate], media: Media, tried: list[str]
    ) -> Transcript:
        """Pass over an alignment, or JSON of another kind. A faulty transcript is an error."""
        errors = []
        for candidate in candidates:
            if candidate.path not in tried:
                tried.append(candidate.path)
            if candidate.language and len({other.language for other in candidates} - {None}) > 1:
                names = listing([other.path for other in candidates if other.language])
                found = f"{names} (give the spoken one the recording's name)"
                raise mismatch(media.path, "subtitles in one language", found)
            try:
                return read_transcript(candidate.path, media, self._tiers)
            except NotATranscript as error:
                errors.append(error)
        raise errors[0]


def _may_be_a_copy(path: str, recording: Recording) -> bool:
    """Tell whether a file has a recording's bytes, or its duration in another format."""
    try:
        if path.lower() == recording.path.lower():
            return filecmp.cmp(path, recording.path, shallow=False)
        with open_audio(path) as audio:
            return abs(audio.seconds - recording.seconds) <= _MOST_PADDING_SECONDS
    except (SvmhtkError, OSError):  # such as the video that it came from, where PyAV is missing
        return True


def _turns(transcript: Transcript, media: Media, length: int, owner: str) -> Iterator[Turn]:
    stem, extension = os.path.splitext(media.path)
    counts: Counter[str] = Counter()
    for text, speaker, tier, times in transcript.utterances:
        label, segment = with_slashes(tier or "").replace("/", " "), None
        if times:
            first, end = (min(max(0, round(time * media.rate)), length) for time in times)
            label, segment = f"{label} at {times[0]:.3f} s".lstrip(), (first, end)
        counts[label] += 1
        if counts[label] > 1:
            label = f"{label}, turn {counts[label]}"
        entry = Entry(f"{stem} ({label}){extension}" if label else media.path, media.path, segment)
        yield Turn(entry, text, f"{owner}: {speaker}" if speaker else owner, tier, times)
