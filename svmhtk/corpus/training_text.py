"""What a recipe is trained on: utterances, their words and a dictionary."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace

from svmhtk.corpus.folders import FolderCorpus
from svmhtk.corpus.label_finder import Transcripts, WordList
from svmhtk.corpus.speakers import KnownSpeakers, Speakers
from svmhtk.corpus.transcripts import with_default_coding
from svmhtk.corpus.utterances import require_usable
from svmhtk.errors import SvmhtkError, listing, mismatch
from svmhtk.formats.config import Config
from svmhtk.formats.dictionary import Dictionary, Pronunciation
from svmhtk.formats.script import Entry
from svmhtk.frontend.resampling import USUAL_RATE, resampling_to
from svmhtk.hmm.silence import PAUSE, find_silence
from svmhtk.lexicon.pronouncer import Origin, Pronouncer, SpokenWord

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class TrainingText:
    """A list with HTK's labels, or a folder with typed transcripts, in one form."""

    entries: list[Entry]
    transcripts: Transcripts
    dictionary: Dictionary
    speakers: Speakers | None
    config: Config

    def with_default_coding(self) -> "TrainingText":
        """Return the same text, with a coding for audio if it needs one and has none."""
        return replace(self, config=with_default_coding(self.config, self.entries))


@dataclass(frozen=True)
class _KnownWords:
    words_of: dict[str, WordList]

    def words(self, name: str) -> WordList:
        return self.words_of[name]


def text_of_folder(
    corpus: FolderCorpus,
    pronouncer: Pronouncer,
    *,
    config: Config,
    skip_bad: bool,
) -> TrainingText:
    """Take the likeliest reading of each word, and leave out the turns that have spoken noise.

    The audio is converted to the config's sample rate, or else to the lowest that the recordings
    have, if that is below the usual one. The dictionary keeps the words that were not said.
    """
    errors = [SvmhtkError(failure.message) for failure in corpus.failures]
    require_usable(errors, len(errors) + len(corpus.recordings), skip_bad=skip_bad)
    turns, words_of, left_out = [], {}, []
    spoken: dict[str, SpokenWord] = {}
    for turn in corpus.turns:
        words = [part for word in pronouncer.read(turn.text) for part in word.readings[0]]
        if not words or any(word.origin == Origin.NOISE for word in words):
            left_out.append(turn.entry.name)
            continue
        turns.append(turn)
        words_of[turn.entry.name] = WordList(
            [_name_among(spoken, word) for word in words], turn.entry.name
        )
    if not turns:
        raise mismatch(
            corpus.root, f"transcripts in the words of {pronouncer.dictionary.path}", "none"
        )
    if left_out:
        message = "not trained on, as they have no words or one that cannot be guessed: %d (%s)"
        log.warning(message, len(left_out), listing(left_out))
    if guessed := [name for name, word in spoken.items() if word.origin == Origin.GUESSED]:
        log.info("guessed how %d words are said: %s", len(guessed), listing(guessed))
    for name in pronouncer.dictionary.words():
        if name not in spoken and (variants := pronouncer.dictionary.variants(name)):
            spoken[name] = SpokenWord(name, tuple(variants))

    speaker_of = {turn.entry.name: turn.speaker for turn in turns}
    has_speakers = len(set(speaker_of.values())) < len(turns)
    period = max(1e7 / USUAL_RATE, *(recording.period for recording in corpus.recordings))
    return TrainingText(
        entries=[turn.entry for turn in turns],
        transcripts=_KnownWords(words_of),
        dictionary=_dictionary_of(spoken.items(), pronouncer.dictionary.path),
        speakers=KnownSpeakers(speaker_of) if has_speakers else None,
        config=resampling_to(config, period),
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
            Pronunciation(name, name, probability, phones, place=path, variant=number)
            for number, (phones, probability) in enumerate(word.variants, start=1)
        ]
        for name, word in spoken
    }
    silence = find_silence(Dictionary(path, words))
    return Dictionary(path, words | {PAUSE: [Pronunciation(PAUSE, "", 1.0, (silence,), path)]})
