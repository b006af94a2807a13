"""HVite's job: search each utterance of a list, and write its labels, lattice and CTM lines."""

import os
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

from svmhtk.acoustic.model_input import FeatureSource
from svmhtk.batch.jobs import Done, Job, JobList, Shard, Task
from svmhtk.batch.planning import BatchOptions, Listing, plan_batch
from svmhtk.batch.runner import Summary, run_batch
from svmhtk.corpus.speakers import Speakers
from svmhtk.decoding.path_labels import to_labels, trace_line, word_labels
from svmhtk.formats.ctm import ctm_name, ctm_order, format_ctm
from svmhtk.formats.labels import format_transcription
from svmhtk.formats.mlf import MLF_HEADER, format_mlf_entry
from svmhtk.formats.script import Entry, derived_name
from svmhtk.formats.slf import write_slf
from svmhtk.recognition.list_searches import AnyListSearch, LatticeFiles
from svmhtk.recognition.recogniser import Alternatives, Recognition
from svmhtk.recognition.score_sources import ScoreSource
from svmhtk.recognition.system import System
from svmhtk.runtime.resources import Resources
from svmhtk.storage.output import write_lines
from svmhtk.storage.run_files import FileIdentities


@dataclass(frozen=True, kw_only=True)
class LabelFiles:
    """Where the results go, and what they hold."""

    folder: str | None = None  # "*" stands for any, in an MLF's patterns
    extension: str = "rec"
    mlf_path: str | None = None
    ctm_path: str | None = None
    confidences: bool = False  # as a sixth column of the CTM
    lattice_extension: str | None = None  # if lattices are wanted
    alternatives: int = 1  # word sequences for each utterance
    letters: str = ""  # of HVite's -o
    octal: bool = True  # escape the bytes that are not ASCII

    @property
    def one_for_each_utterance(self) -> bool:
        """Whether label files are written. An MLF replaces them, and so does a CTM file alone."""
        if self.mlf_path:
            return False
        return not self.ctm_path or self.folder is not None

    @property
    def need_lattices(self) -> bool:
        """Whether the search must yield a lattice."""
        return bool(self.confidences or self.lattice_extension or self.alternatives > 1)

    @property
    def lattices(self) -> LatticeFiles | None:
        """The place for the lattices, if they are wanted."""
        if not self.lattice_extension:
            return None
        folder = os.path.dirname(self.mlf_path or "") if self.folder == "*" else self.folder
        return LatticeFiles(folder, self.lattice_extension)

    def jobs(self, entries: Iterable[Entry], shard: Shard | None = None) -> JobList:
        """Name each utterance's labels, and refuse names that clash."""
        jobs = (
            Job(entry, derived_name(entry.name, self.folder, self.extension)) for entry in entries
        )
        identity: Callable[[str], Hashable] = FileIdentities()
        if self.ctm_path:
            identity = ctm_name
        elif self.mlf_path and not self.lattices:
            identity = os.path.abspath  # since they are only an MLF's patterns
        return JobList(jobs, shard, advice=" (use logical=file names)", identity=identity)

    def listings(self) -> list[Listing]:
        """Return the files that cover the whole list."""
        listings = []
        if self.mlf_path:
            listings.append(Listing(self.mlf_path, role="-i", header=(MLF_HEADER,)))
        if self.ctm_path:
            listings.append(Listing(self.ctm_path, role="--ctm", order=ctm_order))
        return listings


def write_label_files(
    system: System,
    searches: AnyListSearch,
    jobs: JobList,
    outputs: LabelFiles,
    *,
    speakers: Speakers | None,
    dictionary_paths: Sequence[str],
    language_path: str | None,
    options: BatchOptions,
    resources: Resources,
    trace: Callable[[str], None] | None,
) -> Summary:
    """Transcribe every job, after adapting to the ``speakers`` if they are known.

    ``trace`` is given the lines that HVite's -T 1 prints for each.
    """
    reader: FeatureSource = system.reader
    if speakers:
        reader = system.reader_for(jobs, speakers, searches.first_pass(), resources)
    settings = searches.searcher.settings
    lattice_header = ({"lmname": language_path} if language_path else {}) | {
        "lmscale": f"{settings.grammar_scale:.2f}",
        "wdpenalty": f"{settings.penalty:.2f}",
        "acscale": "1.00",
        "vocab": dictionary_paths[0],
    }
    task = _DecodingTask(
        reader, system.source, searches, outputs, lattice_header, resources.working_folder
    )
    sources = [*system.paths, *dictionary_paths, *([language_path] if language_path else [])]
    plan = plan_batch(
        task, jobs, options, task_name="decode", listings=outputs.listings(), sources=sources
    )
    return run_batch(task, jobs, plan, resources, trace=trace)


@dataclass(frozen=True)
class _DecodingTask(Task):
    """The steps from one entry of a list to its labels."""

    reader: FeatureSource
    source: ScoreSource
    searches: AnyListSearch
    outputs: LabelFiles
    lattice_header: dict[str, str]  # the fields with which HVite starts each lattice
    root: str  # where relative paths start

    def files(self, job: Job) -> dict[str, str]:
        files = {}
        if self.outputs.one_for_each_utterance:
            files["a label file (change -l or -y)"] = job.output
        if self.outputs.lattices:
            files["a lattice (change -l or -z)"] = self.outputs.lattices.of(job.entry)
        return files

    def other_inputs(self, job: Job) -> list[str]:
        return self.searches.paths(job.entry)

    def needs(self, job: Job) -> object:
        return self.reader.needs(job.entry), self.searches.needs(job.entry)

    def __call__(self, job: Job) -> Done:
        entry, outputs, settings = job.entry, self.outputs, self.searches.searcher.settings
        located = entry.under(self.root)
        features = self.reader.read(located)
        found = self.searches.search(entry, self.source.score(features.frames, located.path))
        paths = [found.best]
        if found.alternatives:
            self._write_lattice(entry, found.alternatives, features.period)
            paths = found.alternatives.best_paths(outputs.alternatives)

        labels = [to_labels(path, settings, features.period, outputs.letters) for path in paths]
        if outputs.one_for_each_utterance:
            write_lines(
                os.path.join(self.root, job.output),
                format_transcription(labels, octal=outputs.octal),
            )
        lines = []
        if outputs.mlf_path:
            lines.append(format_mlf_entry(job.output, labels, octal=outputs.octal))
        if outputs.ctm_path:
            lines.append(self._ctm_lines(entry, found, features.period))
        line = trace_line(found.best, settings, len(features.frames))
        trace = f"{self.searches.heading}: {entry.name}\n{line}"
        return Done(features.seconds, lines=lines, fallbacks=found.fallbacks, trace=trace)

    def _ctm_lines(self, entry: Entry, found: Recognition, period: int) -> list[str]:
        best = found.best
        if self.outputs.confidences and found.alternatives:
            best = found.alternatives.best_with_confidences()
        confidences = [word.confidence for word in best.words if word.pronunciation.output]
        return format_ctm(entry.name, word_labels(best, period), confidences)

    def _write_lattice(self, entry: Entry, alternatives: Alternatives, period: int) -> None:
        if self.outputs.lattices:
            header = {"UTTERANCE": entry.name} | self.lattice_header
            path = os.path.join(self.root, self.outputs.lattices.of(entry))
            write_slf(
                path, replace(alternatives.to_slf(period), header=header), octal=self.outputs.octal
            )
