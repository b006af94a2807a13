"""What a recipe is trained on: utterances, their words and speakers, and a dictionary."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np

from svmhtk.corpus.folders import FolderCorpus, Recording, Turn
from svmhtk.corpus.label_finder import LabelFinder
from svmhtk.corpus.speakers import Speakers
from svmhtk.corpus.utterances import require_usable
from svmhtk.errors import SvmhtkError, describe, listing, mismatch
from svmhtk.formats.config import Config
from svmhtk.formats.dictionary import Dictionary, Pronunciation
from svmhtk.formats.script import Entry
from svmhtk.frontend.reader import FeatureReader
from svmhtk.frontend.resampling import USUAL_RATE, resampling_to
from svmhtk.frontend.settings import with_default_features
from svmhtk.hmm.silence import find_silence, with_pause
from svmhtk.lexicon.pronouncer import Origin, Pronouncer, SpokenWord

log = logging.getLogger(__name__)

_UTTERANCES_FOR_A_MEAN = 200


class Utterance(NamedTuple):
    """One entry of a corpus, with what is known of it before it is read."""

    entry: Entry
    words: list[str]
    speaker: str | None = None


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """A list with HTK's labels, or a folder with typed transcripts, in one form."""

    utterances: list[Utterance]
    dictionary: Dictionary
    config: Config
    skip_bad: bool = False  # whether those that cannot be read are left out

    def with_default_front_end(self, *, for_tied_states: bool = False) -> "Manifest":
        """Return the manifest with the usual features, if it is of audio and has no others."""
        reader = FeatureReader.from_config(self.config)
        for utterance in self.utterances:
            with suppress(SvmhtkError, OSError):  # reported when the file is read
                if not reader.holds_audio(utterance.entry):
                    return self
                config = with_default_features(self.config, for_tied_states=for_tied_states)
                return replace(self, config=config)
        return self

    def with_prior_mean(self) -> "Manifest":
        """Give causal normalisation the mean of a sample of the corpus, if it has no prior yet."""
        reader = FeatureReader.from_config(self.config)
        kind = reader.settings.targetkind
        if not (reader.settings.causalnorm and kind and "Z" in kind) or reader.settings.priormean:
            return self
        reader, means = replace(reader, settings=replace(reader.settings, causalnorm=False)), []
        for utterance in self.utterances[:: 1 + len(self.utterances) // _UTTERANCES_FOR_A_MEAN]:
            with suppress(SvmhtkError, OSError):
                if (statics := reader.read_unconverted(utterance.entry)).sample_period:
                    means.append(statics.frames.mean(axis=0, dtype=float))
        if not means:
            return self
        mean = np.mean(means, axis=0)[: -1 if "E" in kind else None]
        prior = {"PRIORMEAN": ",".join(f"{value:.4g}" for value in mean)}
        return replace(self, config=self.config.with_defaults(prior, "the training speech"))

    def lasts_at_least(self, seconds: float) -> bool:
        """Tell whether there is so much speech, reading no more than that."""
        reader = FeatureReader.from_config(self.config)
        for utterance in self.utterances:
            with suppress(SvmhtkError, OSError):
                seconds -= reader.read(utterance.entry).seconds
            if seconds <= 0:
                return True
        return False


def manifest_of_list(
    entries: Sequence[Entry],
    finder: LabelFinder,
    dictionary: Dictionary | Pronouncer,
    *,
    speakers: Speakers | None = None,
    config: Config,
    skip_bad: bool = False,
) -> Manifest:
    """Find each entry's words and speaker. Every unknown word is named, for one edit to mend.

    With a pronouncer, the words are typed text, and none is unknown.
    """
    utterances, errors = [], []
    unknown: dict[str, str] = {}
    for entry in entries:
        try:
            words, place = finder.words(entry.name)
            if isinstance(dictionary, Dictionary):
                for word in [word for word in words if word not in dictionary.words]:
                    unknown.setdefault(word, place)
            utterances.append(Utterance(entry, words, speakers.of(entry) if speakers else None))
        except (SvmhtkError, OSError) as error:
            errors.append(SvmhtkError(describe(error)))
    if unknown:
        assert isinstance(dictionary, Dictionary)
        found = f"{len(unknown)} unknown: {', '.join(map(repr, sorted(unknown)))}"
        raise mismatch(next(iter(unknown.values())), f"words from {dictionary.path}", found)
    require_usable(errors, len(entries), skip_bad=skip_bad)
    if isinstance(dictionary, Pronouncer):
        utterances, dictionary = _pronounced(utterances, dictionary, "the labels")
    return Manifest(utterances=utterances, dictionary=dictionary, config=config, skip_bad=skip_bad)


def manifest_of_folder(
    corpus: FolderCorpus,
    pronouncer: Pronouncer,
    *,
    config: Config,
    skip_bad: bool,
) -> Manifest:
    """Make an utterance of each turn.

    The audio is converted to the config's sample rate, or else to the lowest that the recordings
    have, if that is below the usual one.
    """
    errors = [SvmhtkError(failure.message) for failure in corpus.failures]
    require_usable(errors, len(errors) + len(corpus.recordings), skip_bad=skip_bad)
    turns = chain.from_iterable(map(_turns_to_train_on, corpus.recordings))
    typed = [Utterance(turn.entry, [turn.text], turn.speaker) for turn in turns]
    utterances, dictionary = _pronounced(typed, pronouncer, corpus.root)
    if len({utterance.speaker for utterance in utterances}) == len(utterances):
        utterances = [utterance._replace(speaker=None) for utterance in utterances]
    period = max(1e7 / USUAL_RATE, *(recording.period for recording in corpus.recordings))
    return Manifest(
        utterances=utterances,
        dictionary=dictionary,
        config=resampling_to(config, period),
        skip_bad=skip_bad,
    )


def _pronounced(
    typed: list[Utterance], pronouncer: Pronouncer, source: str
) -> tuple[list[Utterance], Dictionary]:
    """Take the likeliest reading of each word, and leave out the utterances that have spoken noise.

    The dictionary keeps the words that were not said.
    """
    utterances, left_out = [], []
    spoken: dict[str, SpokenWord] = {}
    for utterance in typed:
        text = " ".join(utterance.words)
        words = [part for word in pronouncer.read(text) for part in word.readings[0]]
        if not words or any(word.origin == Origin.NOISE for word in words):
            left_out.append(utterance.entry.name)
            continue
        utterances.append(utterance._replace(words=[_name_among(spoken, word) for word in words]))
    if not utterances:
        raise mismatch(source, f"transcripts in the words of {listing(pronouncer.paths)}", "none")
    if left_out:
        message = "not trained on, as they have no words or one that cannot be guessed: %d (%s)"
        log.warning(message, len(left_out), listing(left_out))
    if guessed := [name for name, word in spoken.items() if word.origin == Origin.GUESSED]:
        log.info("guessed how %d words are said: %s", len(guessed), listing(guessed))
    for name in pronouncer.spellings:
        if name not in spoken and (variants := pronouncer.variants(name)):
            spoken[name] = SpokenWord(name, tuple(variants))
    return utterances, _dictionary_of(spoken.items(), listing(pronouncer.paths))


def _turns_to_train_on(recording: Recording) -> Iterator[Turn]:
    """Join the turns that take one stretch of audio in turn, and leave out those that have none."""
    groups = [[turn] for turn in recording.turns]
    if recording.is_sequential:
        groups = [list(own) for _, own in groupby(recording.turns, lambda turn: turn.entry.segment)]
    for first, *others in groups:
        if first.entry.segment and first.entry.segment[0] >= first.entry.segment[1]:
            continue
        is_one_speaker = all(turn.speaker == first.speaker for turn in others)
        yield first._replace(
            text="\n".join(turn.text for turn in (first, *others)),
            speaker=first.speaker if is_one_speaker else recording.name,
        )


def _name_among(spoken: dict[str, SpokenWord], word: SpokenWord) -> str:
    """Add a word under its spelling, with a mark if that stands for other phones already."""
    name = word.spelling
    while spoken.setdefault(name, word).variants != word.variants:
        name += "'"
    return name


def _dictionary_of(spoken: Iterable[tuple[str, SpokenWord]], path: str) -> Dictionary:
    words = {
        name: [
            Pronunciation(name, name, variant.probability, variant.to_align, path, number)
            for number, variant in enumerate(word.variants, start=1)
        ]
        for name, word in spoken
    }
    dictionary = Dictionary(path, words)
    return with_pause(dictionary, find_silence(dictionary))
