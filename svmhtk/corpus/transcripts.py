"""Read utterances with their word transcripts."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from svmhtk.corpus.frame_store import Transcribed
from svmhtk.corpus.label_finder import Transcripts
from svmhtk.corpus.speakers import Speakers
from svmhtk.corpus.utterances import (
    TranscribedUtterance,
    Utterance,
    front_end_record,
    read_all,
    require_usable,
)
from svmhtk.errors import SvmhtkError, mismatch
from svmhtk.formats.config import NO_CONFIG, Config
from svmhtk.formats.dictionary import Dictionary
from svmhtk.formats.parameters import Parameters
from svmhtk.formats.script import Entry
from svmhtk.frontend.reader import FeatureReader
from svmhtk.frontend.settings import FrontEnd, with_usual_coding
from svmhtk.runtime.resources import Resources


@dataclass(frozen=True, kw_only=True)
class TranscribedCorpus:
    """Training utterances, and how their features were made."""

    utterances: list[TranscribedUtterance]
    front_end: dict[str, Any]  # for the model to record
    config: Config  # says how the files are stored

    def reader(self) -> FeatureReader:
        """Return a reader that codes the recordings again in the same way."""
        settings = FrontEnd.from_config(NO_CONFIG, fixed=self.front_end)
        return FeatureReader.from_config(self.config, settings)


def read_transcribed(
    entries: Sequence[Entry],
    finder: Transcripts,
    dictionary: Dictionary,
    *,
    config: Config,
    resources: Resources,
    skip_bad: bool,
) -> TranscribedCorpus:
    """Read training utterances. Audio gets the default coding, unless ``config`` has its own."""
    _require_known_words(entries, finder, dictionary)
    coding = with_default_coding(config, entries)
    reader = FeatureReader.from_config(coding)

    def read(entry: Entry) -> TranscribedUtterance:
        words = finder.words(entry.name).words
        return Utterance(entry, reader.read(entry), words)

    utterances = read_all(read, entries, resources, skip_bad=skip_bad)
    return TranscribedCorpus(
        utterances=utterances, front_end=front_end_record(utterances, coding), config=config
    )


def find_transcripts(
    entries: Sequence[Entry],
    finder: Transcripts,
    dictionary: Dictionary,
    *,
    speakers: Speakers | None,
    skip_bad: bool,
) -> list[Transcribed]:
    """Return each entry with its words and its speaker, before any is read."""
    _require_known_words(entries, finder, dictionary)
    found, errors = [], []
    for entry in entries:
        try:
            words = finder.words(entry.name).words
            found.append(Transcribed(entry, words, speakers.of(entry) if speakers else None))
        except SvmhtkError as error:
            errors.append(error)
    require_usable(errors, len(entries), skip_bad=skip_bad)
    return found


def with_default_coding(config: Config, entries: Sequence[Entry]) -> Config:
    """Return ``config`` with a coding for audio, if the entries need one and it has none."""
    if _starts_with_audio(entries, FeatureReader.from_config(config)):
        return with_usual_coding(config)
    return config


def read_references(
    entries: Sequence[Entry],
    finder: Transcripts,
    dictionary: Dictionary,
    *,
    read_features: Callable[[Entry], Parameters],
    resources: Resources,
) -> list[TranscribedUtterance]:
    """Read utterances to test a model on.

    Words that the dictionary hides are dropped, since no decoder would write them.
    """
    hidden = {
        word
        for word, variants in dictionary.words.items()
        if not any(variant.output for variant in variants)
    }

    def read(entry: Entry) -> TranscribedUtterance:
        words = [word for word in finder.words(entry.name).words if word not in hidden]
        return Utterance(entry, read_features(entry), words)

    return read_all(read, entries, resources)


def _starts_with_audio(entries: Sequence[Entry], reader: FeatureReader) -> bool:
    for entry in entries:
        with suppress(OSError):  # reported when the file is read
            return reader.holds_audio(entry.path)
    return False


def _require_known_words(
    entries: Sequence[Entry], finder: Transcripts, dictionary: Dictionary
) -> None:
    """Name every unknown word, however many, so that one edit mends the dictionary."""
    unknown: dict[str, str] = {}
    for entry in entries:
        with suppress(SvmhtkError):  # reported when the utterance is read
            labels = finder.words(entry.name)
            for word in labels.words:
                if word not in dictionary.words:
                    unknown.setdefault(word, labels.place)
    if unknown:
        found = f"{len(unknown)} unknown: {', '.join(map(repr, sorted(unknown)))}"
        raise mismatch(next(iter(unknown.values())), f"words from {dictionary.path}", found)
