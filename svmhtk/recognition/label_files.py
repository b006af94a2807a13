"""One job of ``decode``: from an utterance to its labels, lattice and CTM lines."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from svmhtk.batch.jobs import Done, Job
from svmhtk.batch.journal import stamp
from svmhtk.corpus.label_finder import LabelFinder
from svmhtk.decoding.lattices import WordLattice
from svmhtk.decoding.path_labels import to_labels
from svmhtk.decoding.paths import Path
from svmhtk.decoding.search import SearchSettings
from svmhtk.decoding.search_network import SearchNetwork, build_network
from svmhtk.decoding.word_details import WordDetails
from svmhtk.decoding.word_networks import transcript_network
from svmhtk.errors import SvmhtkError
from svmhtk.formats.ctm import format_ctm
from svmhtk.formats.dictionary import Dictionary
from svmhtk.formats.labels import format_transcription
from svmhtk.formats.mlf import format_mlf_entry
from svmhtk.formats.output import write_lines
from svmhtk.formats.script import Entry, derived_name
from svmhtk.formats.slf import read_slf, write_slf
from svmhtk.recognition.score_sources import ScoreSource, no_path, surviving_path


@dataclass(frozen=True)
class Transcripts:
    """-a: each utterance's network is its own words."""

    finder: LabelFinder
    boundary: str | None

    def words(self, entry: Entry) -> tuple[list[str], str]:
        labels, ends = self.finder.find(entry.name), [self.boundary] if self.boundary else []
        words = labels.words() if labels.transcription[0] or not ends else []
        return [*ends, *words, *ends], labels.place


@dataclass(frozen=True)
class LatticeFiles:
    """Where each utterance has a lattice."""

    folder: str | None
    extension: str

    def of(self, entry: Entry) -> str:
        return derived_name(entry.name, self.folder, self.extension)


@dataclass(frozen=True)
class Outputs:
    label_files: bool
    mlf: bool
    ctm: bool
    lattices: LatticeFiles | None
    lattice_header: dict[str, str]
    alternatives: int
    letters: str  # of -o
    octal: bool


@dataclass(frozen=True)
class Transcriber:
    source: ScoreSource
    dictionary: Dictionary
    networks: SearchNetwork | Transcripts | LatticeFiles
    settings: SearchSettings
    retry: tuple[float, float] | None
    outputs: Outputs
    root: str = ""  # where relative paths start

    def files(self, job: Job) -> list[str]:
        lattices = self.outputs.lattices
        return [job[1]] * self.outputs.label_files + ([lattices.of(job[0])] if lattices else [])

    def needs(self, job: Job) -> object:
        if isinstance(self.networks, Transcripts):
            with suppress(SvmhtkError, OSError):  # the job itself reports it
                return self.networks.words(job[0])[0]
        return isinstance(self.networks, LatticeFiles) and stamp(self.networks.of(job[0]))

    def __call__(self, job: Job) -> Done:
        entry, settings, outputs = job[0], self.settings, self.outputs
        network = self._network(entry)
        features, blocks, fallbacks = self.source.score(entry.under(self.root))
        blocks = list(blocks) if settings.tokens > 1 else blocks
        frames, period = len(features.frames), features.period
        paths = [surviving_path(entry.name, frames, network, blocks, settings, self.retry)]
        if settings.tokens > 1:
            paths += self._rivals(entry, network, list(blocks), paths[0], period)

        labels = [to_labels(path, settings, period, outputs.letters) for path in paths]
        if outputs.label_files:
            path = os.path.join(self.root, job[1])
            write_lines(path, format_transcription(labels, outputs.octal))
        lines = [format_mlf_entry(job[1], labels, outputs.octal)] if outputs.mlf else []
        if outputs.ctm:
            lines.append(format_ctm(entry.name, to_labels(paths[0], SearchSettings(), period)))
        trace = f"{entry.name}: {' '.join(_words(paths[0]))} [{frames} frames] {paths[0].score:.2f}"
        return Done(features.seconds, self.files(job), lines, fallbacks, trace)

    def _network(self, entry: Entry) -> SearchNetwork:
        if isinstance(self.networks, SearchNetwork):
            return self.networks
        if isinstance(self.networks, Transcripts):
            words = transcript_network(*self.networks.words(entry))
        else:
            words = read_slf(os.path.join(self.root, self.networks.of(entry)))
        return build_network(
            words, self.dictionary, self.source.topology, keep_phones=self.settings.detailed
        )

    def _rivals(
        self,
        entry: Entry,
        network: SearchNetwork,
        blocks: list[np.ndarray],
        best: Path,
        period: int,
    ) -> list[Path]:
        """Write the lattice if it is wanted, and return the paths that follow the best."""
        settings, outputs, details = self.settings, self.outputs, None
        if (lattice := WordLattice.search(network, blocks, settings)) is None:
            raise no_path(entry.name, sum(map(len, blocks)), network, settings)
        if settings.detailed:
            details = WordDetails(
                self.source.topology, np.concatenate(blocks), trace_states=settings.trace_states
            )
        if outputs.lattices:
            slf = lattice.to_slf(
                self.dictionary, period, details if settings.trace_models else None
            )
            slf = replace(slf, header={"UTTERANCE": entry.name} | outputs.lattice_header)
            write_slf(os.path.join(self.root, outputs.lattices.of(entry)), slf, outputs.octal)
        others = (path for path in lattice.paths() if _words(path) != _words(best))
        rivals = list(islice(others, outputs.alternatives - 1))
        return [details.added_to(p, settings.grammar_scale) for p in rivals] if details else rivals


def _words(path: Path) -> list[str]:
    return [word.pronunciation.word for word in path.words]
