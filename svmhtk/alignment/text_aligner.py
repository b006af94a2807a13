"""Find the frames of a typed transcript's words and phones, passing over what it lacks or adds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from svmhtk.alignment.anchors import AnchorFinder, Anchors
from svmhtk.alignment.confidence import confidences, doubted, with_strays_doubted
from svmhtk.alignment.median_boundaries import median_boundaries
from svmhtk.alignment.text_networks import SpokenForm, TextNetwork, TextNetworks
from svmhtk.alignment.tolerance import Tolerance, words_to_search
from svmhtk.decoding.path_finder import NoPathError
from svmhtk.decoding.paths import ModelVisit, Path
from svmhtk.decoding.settings import SearchSettings
from svmhtk.errors import Parameter, mismatch
from svmhtk.formats.alignments import DOUBTFUL_BELOW, AlignedPhone, AlignedWord
from svmhtk.formats.config import Config
from svmhtk.formats.dictionary import Dictionary
from svmhtk.hmm.garbage import GARBAGE, STEP_FRAMES, Background, GarbageModel, with_garbage
from svmhtk.hmm.silence import PAUSE, listed_silence
from svmhtk.hmm.state_scores import Scores, with_column
from svmhtk.hmm.topology import SHORT_PAUSE
from svmhtk.lexicon.pronouncer import SPOKEN_NOISE, Origin, WrittenWord
from svmhtk.recognition.adaptation import UNFIT
from svmhtk.recognition.aligner import frame_columns
from svmhtk.recognition.lexicon import Lexicon
from svmhtk.recognition.score_sources import ScoreSource

_NO_WORDS = Dictionary("no dictionary", {})
_WORST_FIT = -999.0  # a number, since tables and JSON have no infinity
# For boundaries, in spreads (see hmm/garbage.py).
_CLEAR_LEAD, _MOST_HANDICAP = 0.3, 0.5  # in each frame
_NATS_A_SPREAD = 1.6


class TextAlignment(NamedTuple):
    """The words of one stretch of speech. The pauses are the gaps between them."""

    words: list[AlignedWord]
    fit: float  # at most 0; docs/align.md says what it measures

    @classmethod
    def of_unspoken(cls, words: Sequence[WrittenWord]) -> "TextAlignment":
        """Return that of words which were not found. Its fit is the worst."""
        is_wanted = not all(word.is_annotation for word in words)
        return cls(list(map(_unspoken, words)), _WORST_FIT if is_wanted else 0.0)

    @property
    def is_missing(self) -> bool:
        """Whether none of its words has times, though some should."""
        is_wanted = not all(word.is_annotation for word in self.words)
        return is_wanted and not any(word.phones for word in self.words)

    def retimed(self, time_of: Mapping[Any, float]) -> "TextAlignment":
        """Return the same words, with a new time for each start and end of a phone."""
        words = []
        for word in self.words:
            phones = [
                AlignedPhone(text, time_of[start], time_of[end], confidence)
                for text, start, end, confidence in word.phones
            ]
            if phones:
                word = word._replace(start=phones[0].start, end=phones[-1].end, phones=phones)
            words.append(word)
        return self._replace(words=words)

    def split(self, counts: Sequence[int]) -> list["TextAlignment"]:
        """Share the words out, so many to each part."""
        edges = pairwise(accumulate(counts, initial=0))
        return [self._replace(words=self.words[first:end]) for first, end in edges]


class _Phone(NamedTuple):
    """A phone on the best path."""

    word: int
    name: str
    start: int
    end: int
    score: float
    has_twin: bool


class _Found(NamedTuple):
    """The outcome of a search."""

    path: Path
    phones: list[_Phone]
    scores: Scores  # with the garbage model's


def _unspoken(word: WrittenWord) -> AlignedWord:
    """Return a word that has no place in the recording."""
    return AlignedWord(
        word.text,
        start=None,
        end=None,
        phones=[],
        pronunciation=str(word.origin),
        confidence=0.0,
        typed=word.typed,
        is_annotation=word.is_annotation,
    )


class TextAligner:
    """An aligner whose words come with each transcript. Any number of threads may share one.

    ``silence`` names the phone for pauses, if it has no usual name. If the transcripts
    ``are_exact``, every word is placed, and nothing but silence is passed over.
    """

    def __init__(
        self,
        source: ScoreSource,
        config: Config,
        *,
        silence: str | None = None,
        are_exact: bool = False,
    ) -> None:
        if silence and silence not in source.topology.physical_of:
            raise mismatch(Parameter("silence"), "a name from the HMM list", repr(silence))
        self.source = source
        self.silence = silence or listed_silence(_NO_WORDS, source.topology)
        pauses = [self.silence or "", SHORT_PAUSE]
        self._garbage = GarbageModel(source.topology, pauses)
        self.are_exact = are_exact or not self._garbage.is_telling
        self._topology = with_garbage(source.topology, SPOKEN_NOISE)
        # HVite would pass over a list's triphones if it had all the monophones too.
        config = config.with_defaults({"FORCECXTEXP": "T"}, "align")
        self._lexicon = Lexicon(_NO_WORDS, self._topology, config=config, silence=self.silence)
        self._networks = TextNetworks(self._lexicon.contexts, self.silence)
        self.anchor_finder = AnchorFinder(self._networks, self._garbage)

    def align(
        self, scores: Scores, words: Sequence[WrittenWord], anchors: Anchors, name: str
    ) -> TextAlignment:
        """Align one utterance. The times are in frames."""
        background = self._garbage.background(scores)
        numbers = np.arange(len(words)) if self.are_exact else words_to_search(anchors)
        found = self._search(scores, background, words, numbers, anchors, name)
        aligned = self._judged(_words_of(found.phones, words, background), anchors)
        fit = _fit(found.path, background, anchors.best_state_lead)
        return TextAlignment(aligned, fit).retimed(self._median_times(found, background))

    def states(self, scores: Scores, words: Sequence[WrittenWord], name: str) -> np.ndarray:
        """Return the score column of each frame, or ``UNFIT`` outside the words that are sure."""
        anchors = self.anchor_finder.find(scores[::STEP_FRAMES], words, name)
        states = np.full(len(scores), UNFIT)
        if not (anchors.is_its_text and anchors.is_found.any()):
            return states
        background = self._garbage.background(scores)
        numbers = np.flatnonzero(anchors.is_found)
        path, phones, _ = self._search(
            scores, background, words, numbers, anchors, name, for_states=True
        )
        columns = frame_columns(path, self._topology)
        for word in self._judged(_words_of(phones, words, background), anchors):
            if word.confidence >= DOUBTFUL_BELOW and word.pronunciation != str(Origin.NOISE):
                frames = slice(word.start, word.end)
                states[frames] = columns[frames]
        return states

    def _search(
        self,
        scores: Scores,
        background: Background,
        words: Sequence[WrittenWord],
        numbers: np.ndarray,
        anchors: Anchors,
        name: str,
        *,
        for_states: bool = False,
    ) -> _Found:
        """Search for the words that ``numbers`` lists."""
        scale, spread = self.source.usual_grammar_scale, background.usual_spread
        settings = SearchSettings(grammar_scale=scale, pronunciation_scale=scale)
        settings = replace(settings.for_alignment(scale), trace_states=for_states)
        tolerance, lane = Tolerance.for_speech(anchors), None
        wanted, is_found = [words[number] for number in numbers], anchors.is_found[numbers]
        levels = np.maximum(tolerance.level, anchors.steady_level[: len(scores)])
        scores = with_column(scores, background.garbage(levels))
        if for_states or not self.are_exact:  # an excerpt has more than its words, even so
            lane = tolerance.lane_scores(wanted, is_found, unit=spread / scale)
            beam = tolerance.beam(is_found) * spread
            settings = replace(settings, beam=beam, wider_beams=(4 * beam, np.inf))
        network = self._networks.of(wanted, lane, name)
        path = self._best_path(network, scores, settings, name)
        phones: list[_Phone] = []
        for visit in path.words:
            if form := network.spellings.get(
                (visit.pronunciation.word, visit.pronunciation.variant)
            ):
                phones += _phones_of(form, visit.models, numbers[form.word])
        return _Found(path, phones, scores)

    def _median_times(self, found: _Found, background: Background) -> dict[int, float]:
        """Where the phones fit badly, pauses are marked down as much, lest they take frames."""
        spread, best = background.usual_spread, np.cumsum(np.append(0.0, background.best))
        phones = [phone for phone in found.phones if phone.name != SPOKEN_NOISE]
        lead = sum(phone.score - best[phone.end] + best[phone.start] for phone in phones)
        lead /= spread * max(1, sum(phone.end - phone.start for phone in phones))
        handicap = spread * min(max(0.0, _CLEAR_LEAD - lead), _MOST_HANDICAP)
        return median_boundaries(
            [model for word in found.path.words for model in word.models],
            found.scores,
            self._topology,
            scale=_NATS_A_SPREAD / spread,
            offsets=dict.fromkeys([*self._networks.pauses, GARBAGE], -handicap),
        )

    def _judged(self, words: list[AlignedWord], anchors: Anchors) -> list[AlignedWord]:
        """A few words can be laid over any speech, so they are doubtful unless they fit clearly."""
        if anchors.is_confirmed or not self._garbage.is_telling:
            return with_strays_doubted(words)
        return list(map(doubted, words))

    def _best_path(
        self, network: TextNetwork, scores: Scores, settings: SearchSettings, name: str
    ) -> Path:
        finder = self._lexicon.path_finder(network.lattice, settings, dictionary=network.dictionary)
        try:
            return finder.search(scores, settings, name=name).best
        except NoPathError:
            if len(scores) < finder.least_frames:
                found = f"{len(scores)} frames where they need {finder.least_frames:.0f}"
                raise mismatch(name, "enough speech for its words", found) from None
            found = "no way through all the words"
            raise mismatch(name, "speech that fits its transcript", found) from None


def _phones_of(form: SpokenForm, models: Sequence[ModelVisit], word: int) -> Iterator[_Phone]:
    """Yield a pronunciation's phones, each with the frames of the HMMs that stand for it."""
    first = 0
    for name, count in form.phones:
        start, end, score = models[first].start, models[first].end, models[first].score
        for model in models[first + 1 : first + count]:
            end, score = model.end, score + model.score
        first += count
        if end > start:
            yield _Phone(word, name, start, end, score, form.has_twin)


def _words_of(
    phones: list[_Phone], words: Sequence[WrittenWord], background: Background
) -> list[AlignedWord]:
    """Group the phones into words, and give both their confidences."""
    aligned = list(map(_unspoken, words))
    if not phones:
        return aligned
    numbers, names, starts, ends, scores, _ = map(np.array, zip(*phones, strict=True))
    of_phones, of_words = confidences(
        starts, ends, scores, numbers, background, is_noise=names == SPOKEN_NOISE
    )
    firsts = np.flatnonzero(np.diff(numbers, prepend=-1)).tolist()
    for first, end, confidence in zip(firsts, [*firsts[1:], len(phones)], of_words, strict=True):
        own, number = phones[first:end], phones[first].word
        aligned[number] = aligned[number]._replace(
            start=own[0].start,
            end=own[-1].end,
            phones=[
                AlignedPhone(phone.name, phone.start, phone.end, value)
                for phone, value in zip(own, of_phones[first:end], strict=True)
            ],
            confidence=confidence,
            stress_guessed=words[number].origin == Origin.GUESSED
            or any(phone.has_twin for phone in own),
        )
    return aligned


def _fit(path: Path, background: Background, best_state_lead: float) -> float:
    """Return the mean of the path's score less the best state's, outside the silences.

    Frames that are silence by both the path and the garbage model say nothing of the words.
    """
    total, counts = -float(background.best.sum(dtype=float)), background.is_sound.copy()
    for visit in path.words:
        total += sum(model.score for model in visit.models)
        if visit.pronunciation.word not in (PAUSE, GARBAGE):
            counts[visit.start : visit.end] = True
    return min(0.0, total / max(1, int(counts.sum())) - best_state_lead)
