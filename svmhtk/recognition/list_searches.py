"""HVite's three ways to give each utterance of a list its network."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

from svmhtk.corpus.label_finder import LabelFinder
from svmhtk.errors import SvmhtkError
from svmhtk.formats.script import Entry, derived_name
from svmhtk.formats.slf import read_slf
from svmhtk.hmm.state_scores import UtteranceScores
from svmhtk.hmm.word_weights import NetworkKind
from svmhtk.recognition.aligner import Aligner
from svmhtk.recognition.recogniser import Recogniser, Recognition, kind_of
from svmhtk.storage.digests import stamp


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


class ListSearch(Protocol):
    """A search for each entry of a list."""

    def search(self, entry: Entry, scores: UtteranceScores) -> Recognition:
        """Search one utterance's scores."""

    def needs(self, entry: Entry) -> object:
        """Return whatever else decides that utterance's result, for the journal."""

    def paths(self, entry: Entry) -> list[str]:
        """Return the files that are read for that utterance alone."""

    def for_first_pass(self) -> "ListSearch":
        """Return the same search as adaptation needs it: quick, and with its states traced."""


@dataclass(frozen=True)
class SharedNetwork:
    """``-w NETWORK``: all the utterances have the recogniser's network."""

    recogniser: Recogniser

    def search(self, entry: Entry, scores: UtteranceScores) -> Recognition:
        return self.recogniser.search(scores, entry.name)

    def needs(self, entry: Entry) -> object:
        return None

    def paths(self, entry: Entry) -> list[str]:
        return []

    def for_first_pass(self) -> "SharedNetwork":
        return SharedNetwork(self.recogniser.for_first_pass())


@dataclass(frozen=True)
class OwnLattices:
    """``-w`` alone: each utterance has a lattice of its own."""

    recogniser: Recogniser
    lattices: LatticeFiles
    root: str = ""  # where relative paths start

    def search(self, entry: Entry, scores: UtteranceScores) -> Recognition:
        network = read_slf(os.path.join(self.root, self.lattices.of(entry)))
        return self.recogniser.search(scores, entry.name, network=network)

    def needs(self, entry: Entry) -> object:
        return stamp(self.lattices.of(entry))

    def paths(self, entry: Entry) -> list[str]:
        return [self.lattices.of(entry)]

    def for_first_pass(self) -> "OwnLattices":
        return replace(self, recogniser=self.recogniser.for_first_pass())


@dataclass(frozen=True)
class OwnTranscripts:
    """``-a``: each utterance is aligned to its own words."""

    aligner: Aligner
    finder: LabelFinder

    def search(self, entry: Entry, scores: UtteranceScores) -> Recognition:
        words, place = self._transcript(entry)
        best = self.aligner.search(scores, words, entry.name, place=place)
        return Recognition(best=best, fallbacks=scores.fallbacks)

    def needs(self, entry: Entry) -> object:
        with suppress(SvmhtkError, OSError):  # the search itself reports it
            words, _ = self._transcript(entry)
            return words
        return None

    def paths(self, entry: Entry) -> list[str]:
        return self.finder.paths(entry.name)

    def for_first_pass(self) -> "OwnTranscripts":
        return replace(self, aligner=self.aligner.for_first_pass())

    def _transcript(self, entry: Entry) -> tuple[list[str], str]:
        """Return the words and their place. They may be none only if there is a boundary word."""
        return self.finder.words(entry.name, may_be_none=bool(self.aligner.boundary))
