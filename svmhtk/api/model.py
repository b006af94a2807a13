"""Load a model, score features and decode."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from svmhtk.api.aligning import Aligner
from svmhtk.api.arguments import FileName, audio_of, config_of, matrix_of, paths_of
from svmhtk.api.listening import Stream

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

    from svmhtk.decoding.search_options import SearchOptions
    from svmhtk.formats.arpa import ArpaFile
    from svmhtk.formats.slf import Lattice
    from svmhtk.hmm.speaker_transforms import SpeakerTransform
    from svmhtk.lexicon.network_words import WordSources


class _WordFields(NamedTuple):
    text: str
    start: float
    end: float
    score: float


class Word(_WordFields):
    """One recognised word, with its share of the path's score.

    Times are in seconds, and ``end`` is exclusive. A word unpacks as those four fields.
    ``confidence`` is its probability of being right, if the decoder was asked for that.
    """

    confidence: float | None = None


def load(
    path: FileName, *, config: FileName | None = None, sample_rate: float | None = None
) -> Model:
    """Open a model file, or ``"english"``. ``config`` is the ``-C`` that few models need.

    ``sample_rate`` is that at which the model was trained, in Hz, if its file does not say.

    Here and below, bad contents raise ``SvmhtkError``, and a missing file ``OSError``.
    """
    return Model(path, config=config, sample_rate=sample_rate)


class Model:
    """An acoustic model. Any number of threads may share one."""

    def __init__(
        self, path: FileName, *, config: FileName | None = None, sample_rate: float | None = None
    ) -> None:
        from svmhtk.recognition.system import ModelSystem
        from svmhtk.storage.digests import stamp

        self._system = ModelSystem.load(os.fspath(path), config_of(config, sample_rate))
        self._model, self._input = self._system.model, self._system.reader
        self._stamp = stamp(self._system.paths[0])
        self._speaker: SpeakerTransform | None = None

    @property
    def classes(self) -> tuple[str, ...]:
        """The names of the score columns."""
        return self._model.classes

    @property
    def dimension(self) -> int:
        """The number of features in a frame."""
        return self._model.input_dimension

    @property
    def frame_seconds(self) -> float:
        """The time from one frame to the next, which is 0.01 if the model does not know."""
        return int(self._input.period or 100_000) / 1e7

    def features(self, path: FileName) -> NDArray[np.float32]:
        """Read audio or an HTK feature file as (frames, dimension) features."""
        from svmhtk.formats.script import Entry

        entry = Entry(name=os.fspath(path), path=os.fspath(path))
        if self._speaker is None:
            return self._input.read(entry).frames
        features, own_mean = self._input.read_with_mean(entry)
        return self._speaker.apply(features.frames, own_mean)

    def features_of(self, samples: ArrayLike, rate: float) -> NDArray[np.float32]:
        """Extract features from samples, after converting their ``rate`` in Hz to the model's.

        The samples are floats from -1 to 1 or 16-bit integers, with a column for each channel.
        """
        from dataclasses import replace

        reader = replace(self._input.audio_reader, resamples=True)
        statics = reader.extract(audio_of(samples, rate), "samples")
        features, own_mean = self._input.with_mean(statics, "samples")
        return self._speaker.apply(features.frames, own_mean) if self._speaker else features.frames

    def aligner(
        self,
        dictionary: FileName | Sequence[FileName] | None = None,
        *,
        add_words: FileName | Sequence[FileName] = (),
        language: str | None = None,
        phones: bool = False,
        phone_map: FileName | None = None,
    ) -> Aligner:
        """Prepare to align typed text. ``dictionary`` is --dict, and the rest are flags too.

        ``dictionary`` and ``add_words`` are each a file, or several.
        """
        from svmhtk.alignment.recording_aligner import RecordingAligner
        from svmhtk.lexicon.text_options import TextOptions

        text = TextOptions(
            dictionaries=paths_of(dictionary or ()),
            additions=paths_of(add_words),
            language=language,
            is_phonetic=phones,
            phone_map=os.fspath(phone_map) if phone_map else None,
        )
        if not text.suffice_for(own_phones := self._system.source.topology.phones):
            raise TypeError("a dictionary or a language is required, except with an English model")
        return Aligner(
            RecordingAligner(self._system),
            text.pronouncer(own_phones),
            speaker=self._speaker,
            model_stamp=self._stamp,
        )

    def adapted(self, paths: Sequence[FileName], *, decoder: Decoder | None = None) -> Model:
        """Return this model for the one speaker of some files: its ``features`` are adapted.

        The model must be from ``--recipe tied``. The first pass is that of ``decoder``, or else a
        phone loop. With too little speech the features stay as they are.
        """
        from copy import copy
        from dataclasses import replace

        from threadpoolctl import threadpool_limits

        from svmhtk.formats.script import Entry
        from svmhtk.recognition.list_searches import SharedNetwork

        if isinstance(paths, str | os.PathLike):
            paths = [paths]
        first_pass = SharedNetwork(decoder._recogniser).first_pass() if decoder else None
        adapter = replace(self._system.adapter(first_pass), skips_bad_files=False)
        other = copy(self)
        names = [os.fspath(path) for path in paths]
        with threadpool_limits(1):  # as in the commands, since BLAS's threads change its sums
            other._speaker = adapter([Entry(name=name, path=name) for name in names])
        return other

    def score(self, features: ArrayLike, *, threads: int = 1) -> NDArray[np.float32]:
        """Turn one utterance's features into (frames, classes) scores.

        They are those of ``score --format logpost``: log posteriors, with the model's scale and
        prior weight. A model from ``convert --outside`` takes its classifier's scores here.
        """
        import numpy as np

        from svmhtk.frontend.reader import LOG_ZERO
        from svmhtk.runtime.resources import Resources

        if self._model.takes_scores:
            features = np.maximum(np.asarray(features, float), LOG_ZERO)
        frames = self._model.projected(matrix_of(features, "features", self.dimension))
        resources = Resources(threads=max(1, threads))
        return self._system.scorer.score(frames, "features", resources=resources).values

    def decoder(
        self,
        network: FileName,
        dictionary: FileName | None = None,
        *,
        penalty: float | None = None,
        grammar_scale: float | None = None,
        beam: float | None = None,
        confidence: bool = False,
    ) -> Decoder:
        """Prepare to decode with a grammar or an SLF ``network``. english needs no ``dictionary``.

        The rest are decode's -p, -s, -t and --confidence.
        """
        from svmhtk.decoding.grammar_compiler import read_network
        from svmhtk.decoding.search_options import SearchOptions

        options = SearchOptions(penalty=penalty, grammar_scale=grammar_scale, beam=beam)
        return Decoder(self, read_network(os.fspath(network)), dictionary, options, confidence)

    def ngram_decoder(
        self,
        lm: FileName,
        dictionary: FileName | None = None,
        *,
        penalty: float | None = None,
        grammar_scale: float | None = None,
        beam: float | None = None,
    ) -> Decoder:
        """Prepare to decode as ``decode --lm`` does. The words will have confidences."""
        from svmhtk.decoding.search_options import SearchOptions
        from svmhtk.formats.arpa import ArpaFile

        options = SearchOptions(penalty=penalty, grammar_scale=grammar_scale, beam=beam)
        return Decoder(self, ArpaFile.read(os.fspath(lm)), dictionary, options, confidence=True)

    def stream(
        self,
        network: FileName | None = None,
        dictionary: FileName | None = None,
        *,
        lm: FileName | None = None,
        keywords: str | Sequence[str] | None = None,
        rate: float | None = None,
        threshold: float = 0.5,
        pause: float = 0.5,
        add_words: FileName | Sequence[FileName] = (),
        language: str | None = None,
        penalty: float | None = None,
        grammar_scale: float | None = None,
        beam: float | None = None,
    ) -> Stream:
        """Prepare to recognise live audio with one of ``network``, ``lm`` and ``keywords``.

        The arguments are the flags of ``svmhtk listen``, but ``keywords`` are the phrases, and not
        their file.
        """
        from svmhtk.decoding.grammar_compiler import read_network
        from svmhtk.decoding.search_options import SearchOptions
        from svmhtk.formats.arpa import ArpaFile
        from svmhtk.recognition.listener import Listener
        from svmhtk.recognition.stream import StreamOptions

        if [network, lm, keywords].count(None) != 2:
            raise TypeError("give one of network, lm and keywords")
        options = StreamOptions(rate=rate, threshold=threshold, pause=pause)
        words = self._word_sources(dictionary, add_words, language)
        expected: Lattice | ArpaFile | Sequence[str]
        if network is not None:
            expected = read_network(os.fspath(network))
        elif lm is not None:
            expected = ArpaFile.read(os.fspath(lm))
        else:
            expected = [keywords] if isinstance(keywords, str) else list(keywords or ())
        search = SearchOptions(penalty=penalty, grammar_scale=grammar_scale, beam=beam)
        return Stream(Listener(self._system, expected, words, search).stream(options))

    def _word_sources(
        self,
        dictionary: FileName | None,
        add_words: FileName | Sequence[FileName] = (),
        language: str | None = None,
    ) -> WordSources:
        from svmhtk.bundled import is_bundled
        from svmhtk.lexicon.network_words import WordSources

        if is_bundled(self._system.name):
            language = language or "en"
        elif dictionary is None:
            raise TypeError("a dictionary is required, except with the model english")
        path = None if dictionary is None else os.fspath(dictionary)
        return WordSources(dictionary=path, additions=paths_of(add_words), language=language)


class Decoder:
    """A search, from ``Model.decoder`` or ``Model.ngram_decoder``. Threads may share one."""

    def __init__(
        self,
        model: Model,
        language: Lattice | ArpaFile,
        dictionary: FileName | None,
        options: SearchOptions,
        confidence: bool,
    ) -> None:
        from svmhtk.recognition.recogniser import kind_of

        system = model._system
        settings = system.settings(kind_of(language), options, lattice=confidence)
        self._model = model
        words = model._word_sources(None) if dictionary is None else os.fspath(dictionary)
        self._recogniser = system.recogniser(words, language, settings)

    def decode(self, scores: ArrayLike) -> list[Word]:
        """Find the best words for (frames, classes) scores, leaving out hidden ones."""
        from svmhtk.hmm.state_scores import UtteranceScores

        matrix = matrix_of(scores, "scores", len(self._model.classes))
        found = self._recogniser.search(UtteranceScores(matrix), "scores")
        path = found.alternatives.best_with_confidences() if found.alternatives else found.best
        frame_seconds = self._model.frame_seconds
        words = []
        for visit in path.words:
            if visit.pronunciation.output:
                word = Word(
                    text=visit.pronunciation.output,
                    start=round(visit.start * frame_seconds, 7),
                    end=round(visit.end * frame_seconds, 7),
                    score=visit.score,
                )
                word.confidence = visit.confidence
                words.append(word)
        return words
