"""HVite's three ways to give each utterance of a list its network."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import ClassVar, Generic, NamedTuple, TypeVar

import numpy as np

from svmhtk.corpus.label_finder import LabelFinder
from svmhtk.errors import SvmhtkError
from svmhtk.formats.script import Entry, derived_name
from svmhtk.formats.slf import read_slf
from svmhtk.hmm.state_scores import UtteranceScores
from svmhtk.hmm.word_weights import NetworkKind
from svmhtk.recognition.aligner import ForcedAligner, frame_columns
from svmhtk.recognition.recogniser import Recogniser, Recognition, kind_of
from svmhtk.storage.digests import stamp

FirstPass = Callable[[Entry, UtteranceScores], np.ndarray]  # gives each frame's state
Searcher = TypeVar("Searcher", Recogniser, ForcedAligner)


class LatticeFiles(NamedTuple):
    """The place where each utterance has a lattice."""

    folder: str | None
    extension: str

    def of(self, entry: Entry) -> str:
        """Return the name of one utterance's lattice."""
        return derived_name(entry.name, self.folder, self.extension)

    def kind(self, entries: Iterable[Entry]) -> NetworkKind:
        """Tell from the first lattice that can be read whether they have scores."""
        for path in filter(os.path.isfile, map(self.of, entries)):
            with suppress(SvmhtkError, OSError):  # its own search reports that
                return kind_of(read_slf(path))
        return kind_of(None)


@dataclass(frozen=True)
class ListSearch(ABC, Generic[Searcher]):
    """A search for each entry of a list."""

    heading: ClassVar[str] = "Aligning File"  # in HVite's trace

    searcher: Searcher

    @abstractmethod
    def search(self, entry: Entry, scores: UtteranceScores) -> Recognition:
        """Search one utterance's scores."""

    def needs(self, entry: Entry) -> object:
        """Return whatever else decides that utterance's result, for the journal."""
        return [stamp(path) for path in self.paths(entry)]

    def paths(self, entry: Entry) -> list[str]:
        """Return the files that are read for that utterance alone."""
        return []

    def states(self, entry: Entry, scores: UtteranceScores) -> np.ndarray:
        """Return each frame's state. The settings must trace those."""
        return frame_columns(self.search(entry, scores).best, self.searcher.source.topology)

    def first_pass(self) -> FirstPass:
        """Return a quicker form of this search, from which to adapt the features for it."""
        return replace(self, searcher=self.searcher.for_first_pass()).states


class SharedNetwork(ListSearch[Recogniser]):
    """``-w NETWORK``: all the utterances have the recogniser's network."""

    heading = "File"

    def search(self, entry: Entry, scores: UtteranceScores) -> Recognition:
        return self.searcher.search(scores, entry.name)


@dataclass(frozen=True)
class OwnLattices(ListSearch[Recogniser]):
    """``-w`` alone: each utterance has a lattice of its own."""

    lattices: LatticeFiles
    root: str = ""  # where relative paths start

    def search(self, entry: Entry, scores: UtteranceScores) -> Recognition:
        network = read_slf(os.path.join(self.root, self.lattices.of(entry)))
        return self.searcher.search(scores, entry.name, network=network)

    def paths(self, entry: Entry) -> list[str]:
        return [self.lattices.of(entry)]


@dataclass(frozen=True)
class OwnTranscripts(ListSearch[ForcedAligner]):
    """``-a``: each utterance is aligned to its own words."""

    finder: LabelFinder

    def search(self, entry: Entry, scores: UtteranceScores) -> Recognition:
        words, place = self._transcript(entry)
        best = self.searcher.search(scores, words, entry.name, place=place)
        return Recognition(best=best, fallbacks=scores.fallbacks)

    def needs(self, entry: Entry) -> object:
        with suppress(SvmhtkError, OSError):  # the search itself reports it
            words, _ = self._transcript(entry)
            return words
        return None

    def paths(self, entry: Entry) -> list[str]:
        return self.finder.paths(entry.name)

    def _transcript(self, entry: Entry) -> tuple[list[str], str]:
        """Return the words and their place. They may be none only if there is a boundary word."""
        return self.finder.words(entry.name, may_be_none=bool(self.searcher.boundary))


AnyListSearch = ListSearch[Recogniser] | ListSearch[ForcedAligner]
