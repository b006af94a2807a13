"""Prepare a model and a language for live audio."""

from collections.abc import Sequence
from dataclasses import replace

from svmhtk.decoding.search_options import SearchOptions
from svmhtk.decoding.word_networks import keyword_network
from svmhtk.errors import Parameter, mismatch
from svmhtk.formats.arpa import ArpaFile
from svmhtk.formats.dictionary import Dictionary, Pronunciation
from svmhtk.formats.slf import Lattice
from svmhtk.frontend.reader import UNKNOWN_RATE
from svmhtk.hmm.free_loop import FreeLoop
from svmhtk.hmm.garbage import GARBAGE, with_garbage
from svmhtk.hmm.silence import listed_silence
from svmhtk.lexicon.network_words import WordSources
from svmhtk.lexicon.words import SPOKEN_NOISE
from svmhtk.recognition.keywords import KeywordStream
from svmhtk.recognition.recogniser import Recogniser, kind_of
from svmhtk.recognition.score_sources import ModelSource
from svmhtk.recognition.stream import Stream, StreamOptions
from svmhtk.recognition.system import ModelSystem


class Listener:
    """All that streams share. ``language`` is a word network, an n-gram or some keywords."""

    def __init__(
        self,
        system: ModelSystem,
        language: Lattice | ArpaFile | Sequence[str],
        words: WordSources,
        options: SearchOptions,
    ) -> None:
        self._system, self._rate = system, _model_rate(system)
        self._stream_type = Stream
        if isinstance(language, Lattice | ArpaFile):
            kind, scale = kind_of(language), system.source.usual_grammar_scale
            settings = system.settings(kind, options)
            if options.beam is None:
                settings = settings.with_live_beam(scale, has_scores=kind != "loop")
            self._recogniser = Recogniser(
                system.source,
                system.dictionary(words, language),
                language,
                settings=settings,
                config=system.config,
                adds_pauses=True,
            )
        else:
            self._stream_type = KeywordStream
            self._recogniser = _spotter(system, language, words, options)
        topology = system.source.topology
        self._loop = FreeLoop(topology, listed_silence(self._recogniser.dictionary, topology))

    def stream(self, options: StreamOptions) -> Stream:
        """Return a stream that has been started."""
        rate = options.rate or self._rate
        return self._stream_type(self._system, self._recogniser, self._loop, rate, options)


def _spotter(
    system: ModelSystem, keywords: Sequence[str], words: WordSources, options: SearchOptions
) -> Recogniser:
    keywords = [" ".join(phrase.split()) for phrase in keywords if phrase.strip()]
    if not keywords:
        raise mismatch(Parameter("keywords"), "at least one keyword", "none")
    network = keyword_network(list(dict.fromkeys(keywords)), GARBAGE)
    spelt = system.dictionary(words, network)
    garbage = Pronunciation(GARBAGE, "", 1.0, (GARBAGE,), spelt.path)
    topology = with_garbage(system.source.topology, SPOKEN_NOISE)
    if options.penalty is None:  # the garbage model, and not the penalty, holds words back
        options = replace(options, penalty=-system.source.usual_grammar_scale)
    return Recogniser(
        ModelSource(system.scorer, topology=topology),
        Dictionary(spelt.path, {**spelt.words, GARBAGE: [garbage]}),
        network,
        settings=system.settings("loop", options),
        config=system.config,
        silence=listed_silence(spelt, topology),
    )


def _model_rate(system: ModelSystem) -> float:
    """Return the sample rate in Hz that a model takes, or refuse one that cannot take audio."""
    settings = system.reader.audio_reader.settings
    if system.model.takes_scores:
        found = "one from convert --outside, which takes another classifier's scores"
        raise mismatch(system.name, "a model that scores audio itself", found)
    if not settings.extracts_features:
        found = "none (give its config with -C, or config= in Python)"
        raise mismatch(system.name, "a front end that extracts features from audio", found)
    if settings.dimension != system.reader.dimension:
        expected = f"a front end with the model's dimension of {system.reader.dimension}"
        raise mismatch(system.name, expected, settings.dimension)
    if settings.sourcerate is None:
        raise mismatch(system.name, "the sample rate that it was trained at", UNKNOWN_RATE)
    return round(1e7 / settings.sourcerate, 3)
