"""Find the recordings under a folder, and the files beside each that may be its transcript."""

import logging
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from glob import escape, glob
from typing import NamedTuple

from svmhtk.errors import listing
from svmhtk.formats.transcripts.reading import EXTENSIONS
from svmhtk.storage.output_record import names_written_in

log = logging.getLogger(__name__)

# Of two files with one stem, that with the earlier extension is taken.
_AUDIO_EXTENSIONS = (
    ".wav", ".flac", ".aiff", ".aif", ".sph", ".au", ".ogg", ".opus", ".mp3",
    ".m4a", ".aac", ".wma", ".mp4", ".mov", ".webm",
    ".wave", ".w64", ".rf64", ".aifc", ".caf", ".oga", ".m4b", ".mka", ".amr", ".awb", ".3ga",
    ".m4v", ".mkv", ".avi", ".wmv", ".asf", ".flv", ".3gp", ".3gpp", ".3g2",
    ".mpg", ".mpeg", ".vob", ".mts", ".m2ts", ".ts",
)  # fmt: skip
_TRANSCRIPT_EXTENSIONS = tuple(extension.lower() for extension in EXTENSIONS)
_GENERAL_EXTENSIONS = (".json", ".tsv")  # most such files are no transcripts
_SUBTITLE_EXTENSIONS = (".srt", ".vtt")
_LANGUAGE = re.compile(r"(.+)\.([a-z]{2,3})(?:[-_][A-Za-z0-9]{2,8}){0,2}")  # as in talk.en-US
_ABOUT_THE_CORPUS = re.compile(r"readme|licen[cs]e|copying", re.IGNORECASE)


class Candidate(NamedTuple):
    """A file that may be a recording's transcript. The best sorts first."""

    is_output: bool  # of align, which may write beside the recordings
    distance: int  # of its name from the recording's: 0 for the same stem
    preference: int  # of its extension
    is_in_capitals: bool
    path: str
    language: str | None  # if the name has one


class RecordingFiles(NamedTuple):
    """The files that share one stem."""

    path: str
    namesakes: list[str]  # the other recordings
    transcripts: list[Candidate]  # the best first


def find_recordings(root: str) -> Iterator[RecordingFiles | OSError]:
    """Yield each recording's files, and the error of each folder that cannot be listed."""
    outputs: set[str] = set()
    unpaired: list[str] = []
    for listed in _folders(root):
        if isinstance(listed, OSError):
            yield listed
            continue
        folder, names = listed
        outputs |= {os.path.normpath(os.path.join(folder, own)) for own in names_written_in(folder)}
        recordings, left_over = _paired([os.path.join(folder, name) for name in names], outputs)
        yield from recordings
        unpaired += left_over
    if unpaired:
        log.warning("transcripts with no recording of the same name: %s", listing(unpaired))


def audio_files_under(root: str) -> list[str]:
    """Return every audio file in a folder and in those below it."""
    paths = glob(os.path.join(escape(root), "**"), recursive=True)
    return sorted(path for path in paths if _extension(path) in _AUDIO_EXTENSIONS)


def _folders(root: str) -> Iterator[tuple[str, list[str]] | OSError]:
    """Yield each folder with the names of its files. Hidden names are passed over."""
    errors: list[OSError] = []
    seen = set()
    for folder, subfolders, names in os.walk(root, onerror=errors.append, followlinks=True):
        seen.add(os.path.realpath(folder))
        subfolders[:] = [
            name
            for name in sorted(subfolders)
            if not name.startswith(".") and os.path.realpath(os.path.join(folder, name)) not in seen
        ]
        yield folder, sorted(name for name in names if not name.startswith("."))
    yield from errors


def _paired(paths: list[str], outputs: set[str]) -> tuple[list[RecordingFiles], list[str]]:
    """Return the recordings of one folder, and the transcripts that belong to none."""
    audio: dict[str, list[str]] = defaultdict(list)
    for path in paths:
        if _extension(path) in _AUDIO_EXTENSIONS:
            audio[os.path.splitext(path)[0]].append(path)
    stems = _StemIndex(audio)
    transcripts: dict[str, list[Candidate]] = defaultdict(list)
    left_over = []
    for path in paths:
        if (extension := _extension(path)) not in _TRANSCRIPT_EXTENSIONS:
            continue
        is_output = os.path.normpath(path) in outputs
        if owner := stems.owner_of(path):
            stem, distance, language = owner
            preference = _TRANSCRIPT_EXTENSIONS.index(extension)
            candidate = Candidate(is_output, distance, preference, _is_upper(path), path, language)
            transcripts[stem].append(candidate)
        elif not (is_output or extension in _GENERAL_EXTENSIONS or _is_about_the_corpus(path)):
            left_over.append(path)
    recordings = []
    for stem, own in audio.items():
        own.sort(key=lambda path: (_AUDIO_EXTENSIONS.index(_extension(path)), _is_upper(path)))
        recordings.append(RecordingFiles(own[0], own[1:], sorted(transcripts[stem])))
    return recordings, left_over


class _StemIndex:
    """The recordings' stems, by each spelling that a transcript's name may give them."""

    def __init__(self, audio: dict[str, list[str]]) -> None:
        self._stems: dict[tuple[int, str], set[str]] = defaultdict(set)
        for stem, paths in audio.items():
            for name in (stem, *paths):
                for spelling in _spellings(name):
                    self._stems[spelling].add(stem)
        self._stems.update({(0, stem): {stem} for stem in audio})

    def owner_of(self, path: str) -> tuple[str, int, str | None] | None:
        """Return the one stem that a transcript fits, how loosely, and its name's language."""
        name = os.path.splitext(path)[0]
        readings: list[tuple[str, str | None]] = [(name, None)]
        if _extension(path) in _SUBTITLE_EXTENSIONS and (match := _LANGUAGE.fullmatch(name)):
            readings.append((match[1], match[2]))
        for name, language in readings:
            for spelling in _spellings(name):
                if len(stems := self._stems.get(spelling, ())) == 1:
                    stem = next(iter(stems))
                    return stem, 2 if language else int(name != stem), language
        return None


def _spellings(name: str) -> list[tuple[int, str]]:
    """Return a name as it is, with its accents composed, and then without capitals too."""
    composed = unicodedata.normalize("NFC", name)
    return list(enumerate([name, composed, composed.casefold()]))


def _extension(path: str) -> str:
    return os.path.splitext(path)[1].lower()


def _is_upper(path: str) -> bool:
    return os.path.splitext(path)[1].isupper()


def _is_about_the_corpus(path: str) -> bool:
    return bool(_ABOUT_THE_CORPUS.match(os.path.basename(path)))
