"""A loaded system: the one place that joins scores, a front end, HMMs and default settings.

The decoder is imported only when it is asked for, since ``score`` seldom needs it.
"""

from __future__ import annotations

from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING

from svmhtk.acoustic.model_input import AudioInput, FeatureSource, ModelInput
from svmhtk.acoustic.storage import load_model
from svmhtk.bundled import model_path
from svmhtk.decoding.settings import SearchSettings
from svmhtk.errors import mismatch
from svmhtk.formats.hmmlist import read_hmmlist
from svmhtk.frontend.config_keys import flag
from svmhtk.recognition.score_sources import ModelSource, ScoreSource, default_settings
from svmhtk.runtime.resources import ONE_THREAD, Resources

if TYPE_CHECKING:
    from svmhtk.acoustic.boundary_machine import BoundaryMachine
    from svmhtk.acoustic.model import AnyModel
    from svmhtk.acoustic.posteriors.options import ScoringOptions
    from svmhtk.batch.jobs import JobList
    from svmhtk.corpus.speakers import Speakers
    from svmhtk.decoding.search_options import SearchOptions
    from svmhtk.formats.arpa import ArpaFile
    from svmhtk.formats.config import Config
    from svmhtk.formats.dictionary import Dictionary
    from svmhtk.formats.slf import Lattice
    from svmhtk.hmm.speaker_transforms import SpeakerTargets
    from svmhtk.hmm.word_weights import NetworkKind
    from svmhtk.lexicon.network_words import WordSources
    from svmhtk.recognition.adaptation import Adapter
    from svmhtk.recognition.aligner import ForcedAligner
    from svmhtk.recognition.list_searches import FirstPass
    from svmhtk.recognition.recogniser import Recogniser


class System:
    """A model or an HTK system's HMMs, ready to recognise. Any number of threads may share one."""

    name: str  # for messages
    paths: list[str]  # of the files that it was loaded from
    source: ScoreSource
    reader: AudioInput
    config: Config  # with the keys that its HMM list needs for contexts
    speaker_targets: SpeakerTargets | None = None  # without which it cannot adapt
    boundary_machine: BoundaryMachine | None = None

    def behaves_as_hvite(self, kind: NetworkKind) -> bool:
        """Tell whether a search of this kind of network must keep HVite's defaults and syntax."""
        return False

    def settings(
        self, kind: NetworkKind, options: SearchOptions, *, lattice: bool = False
    ) -> SearchSettings:
        """Return the defaults for a kind of network, as ``options`` change them."""
        defaults = SearchSettings() if self.behaves_as_hvite(kind) else self.suitable_settings(kind)
        defaults = replace(defaults, forces_output=flag(self.config, "FORCEOUT"))
        usual_scale = self.source.usual_grammar_scale
        return options.applied_to(
            defaults, usual_scale, has_ngrams=kind == "ngram", lattice=lattice
        )

    def suitable_settings(self, kind: NetworkKind) -> SearchSettings:
        """Return the settings whose weights suit the scores, whatever HVite's defaults are."""
        return default_settings(self.source, kind)

    def read_dictionary(self, path: str, kind: NetworkKind) -> Dictionary:
        """Read a dictionary for these HMMs and a kind of network."""
        from svmhtk.formats.dictionary import read_dictionary
        from svmhtk.lexicon.dictionary_fit import read_dictionary_for

        if self.behaves_as_hvite(kind):
            return read_dictionary(path, as_htk=True)
        return read_dictionary_for(path, self.source.topology)

    def dictionary(
        self, words: str | WordSources, language: Lattice | ArpaFile | None
    ) -> Dictionary:
        """Read a dictionary as it stands, or find in some sources each word of a language."""
        from svmhtk.recognition.recogniser import kind_of

        if isinstance(words, str):
            return self.read_dictionary(words, kind_of(language))
        if language is None:
            return self.read_dictionary(words.paths[0], kind_of(language))
        return words.dictionary_for(language, self.source.topology)

    def recogniser(
        self,
        words: str | WordSources,
        language: Lattice | ArpaFile | None,
        settings: SearchSettings | None = None,
    ) -> Recogniser:
        """Prepare to search a network or an n-gram, or with None each utterance's own lattice."""
        from svmhtk.recognition.recogniser import Recogniser

        dictionary = self.dictionary(words, language)
        return Recogniser(self.source, dictionary, language, settings=settings, config=self.config)

    def aligner(
        self, dictionary_path: str, settings: SearchSettings, boundary: str | None = None
    ) -> ForcedAligner:
        """Prepare to align labels. ``boundary`` is HVite's -b."""
        from svmhtk.recognition.aligner import ForcedAligner

        return ForcedAligner(
            self.source,
            self.read_dictionary(dictionary_path, "loop"),
            settings=settings,
            config=self.config,
            boundary=boundary,
        )

    def adapter(self, first_pass: FirstPass | None = None, *, marks_unfit: bool = False) -> Adapter:
        """Prepare to find speakers' transforms from a ``first_pass``, by default a phone loop.

        One that ``marks_unfit`` frames itself needs no garbage model to find music and noise.
        """
        raise mismatch(
            self.name, "a model from --recipe tied, to adapt to speakers", "another kind"
        )

    def reader_for(
        self, jobs: JobList, speakers: Speakers, first_pass: FirstPass | None, resources: Resources
    ) -> FeatureSource:
        """Return the front end, adapted to the speakers of a batch."""
        whole_list, wanted = jobs.entries(of_all_shards=True), jobs.entries()
        return self.adapter(first_pass).for_list(speakers, whole_list, wanted, resources)

    def for_alignment(self) -> System:
        """Return the system with the quickest scores that are good enough for known words."""
        return self


class ModelSystem(System):
    """One of our models. ``config`` may add to its front end.

    ``scoring`` and ``hmmlist`` replace the model's own, and ``resources`` are for one utterance.
    """

    reader: ModelInput
    source: ModelSource

    def __init__(
        self,
        model: AnyModel,
        name: str,
        config: Config,
        *,
        scoring: ScoringOptions | None = None,
        hmmlist: str | None = None,
        resources: Resources = ONE_THREAD,
    ) -> None:
        self.name, self.paths = name, [model_path(name), *([hmmlist] if hmmlist else [])]
        self.model, self.scorer = model, model.scorer(scoring, name)
        topology = model.topology.under_list(read_hmmlist(hmmlist) if hmmlist else None)
        self.source = ModelSource(self.scorer, topology=topology, resources=resources)
        self.reader = ModelInput(model, config)
        self.config = model.completed(config)
        self.speaker_targets, self.boundary_machine = model.speaker_targets, model.boundary_machine

    @classmethod
    def load(cls, path: str, config: Config, *, resources: Resources = ONE_THREAD) -> ModelSystem:
        """Open a model file or the bundled model, with its own scoring and HMM list."""
        return cls(load_model(path), path, config, resources=resources)

    def adapter(self, first_pass: FirstPass | None = None, *, marks_unfit: bool = False) -> Adapter:
        from svmhtk.recognition.adaptation import Adapter, garbage_model, phone_loop

        if self.model.speaker_targets is None:
            return super().adapter()
        return Adapter(
            reader=self.reader,
            source=self.source,
            first_pass=first_pass or phone_loop(self.source, self.config),
            targets=self.model.speaker_targets,
            garbage=None if marks_unfit else garbage_model(self.source.topology),
        )

    def for_alignment(self) -> ModelSystem:
        other = copy(self)
        other.source = self.source.for_alignment()
        return other
