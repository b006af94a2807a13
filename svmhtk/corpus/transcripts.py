"""Read utterances with their word transcripts."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from svmhtk.acoustic.scorer import ModelInput
from svmhtk.corpus.label_finder import LabelFinder
from svmhtk.corpus.utterances import Utterance, front_end_record, read_all
from svmhtk.errors import SvmhtkError, mismatch
from svmhtk.formats.config import Config, Setting
from svmhtk.formats.dictionary import Dictionary
from svmhtk.formats.script import Entry
from svmhtk.frontend.reader import FeatureReader

# The paper's 39 features, with each utterance's cepstral mean removed.
_DEFAULT_CODING = {
    "TARGETKIND": "MFCC_E_D_A_Z",
    "TARGETRATE": "100000.0",
    "WINDOWSIZE": "250000.0",
    "NUMCHANS": "26",
}


def read_transcribed(
    entries: Sequence[Entry],
    finder: LabelFinder,
    dictionary: Dictionary,
    config: Config,
    threads: int,
    skip_bad: bool,
) -> tuple[list[Utterance[list[str]]], dict[str, Any]]:
    """Return training utterances, and the front end for their model.

    Audio gets the default coding, unless ``config`` has a whole one of its own.
    """
    _require_known_words(entries, finder, dictionary)
    reader = FeatureReader.from_config(config)
    if not reader.settings.codes_audio and _starts_with_audio(entries, reader):
        defaults = [Setting("", *item, "the default coding") for item in _DEFAULT_CODING.items()]
        config = Config((*defaults, *config.settings))
        reader = FeatureReader.from_config(config)

    def read(entry: Entry) -> Utterance[list[str]]:
        words = finder.find(entry.name).words()
        return Utterance(entry, reader.read(entry), words)

    utterances = read_all(read, entries, threads, skip_bad)
    return utterances, front_end_record(utterances, config)


def read_references(
    entries: Sequence[Entry],
    finder: LabelFinder,
    dictionary: Dictionary,
    reader: ModelInput,
    threads: int,
) -> list[Utterance[list[str]]]:
    """Words that the dictionary hides are dropped, since no decoder would write them."""
    hidden = {word for word, all_ in dictionary.words.items() if not any(e.output for e in all_)}

    def read(entry: Entry) -> Utterance[list[str]]:
        words = [word for word in finder.find(entry.name).words() if word not in hidden]
        return Utterance(entry, reader.read(entry), words)

    return read_all(read, entries, threads)


def _starts_with_audio(entries: Sequence[Entry], reader: FeatureReader) -> bool:
    for entry in entries:
        with suppress(OSError):  # reported when the file is read
            return reader.holds_audio(entry.path)
    return False


def _require_known_words(
    entries: Sequence[Entry], finder: LabelFinder, dictionary: Dictionary
) -> None:
    """Name every unknown word, however many, so that one edit mends the dictionary."""
    unknown: dict[str, str] = {}
    for entry in entries:
        with suppress(SvmhtkError):  # reported when the utterance is read
            labels = finder.find(entry.name)
            for word in labels.words():
                if word not in dictionary.words:
                    unknown.setdefault(word, labels.place)
    if unknown:
        found = f"{len(unknown)} unknown: {', '.join(map(repr, sorted(unknown)))}"
        raise mismatch(next(iter(unknown.values())), f"words from {dictionary.path}", found)
