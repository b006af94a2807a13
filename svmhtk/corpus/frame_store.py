"""A corpus that is coded once, into a file of frames that need not fit in memory.

Each utterance has the same number of *versions*: itself, and then its altered copies. Version v of
utterance u is *recording* u * versions + v. A copy that could not be made has no frames.
"""

import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from svmhtk.batch.passes import run_pass
from svmhtk.corpus.augmentation import CopySettings
from svmhtk.corpus.utterances import Utterance, front_end_record, require_usable
from svmhtk.corpus.work_folder import MappedArray, WorkFolder
from svmhtk.errors import SvmhtkError, describe
from svmhtk.formats.config import Config
from svmhtk.formats.kinds import Kind
from svmhtk.formats.parameters import Parameters
from svmhtk.formats.script import Entry
from svmhtk.frontend.qualifiers import convert_kind, removed_mean
from svmhtk.frontend.reader import Alteration, FeatureReader
from svmhtk.runtime.resources import Resources
from svmhtk.storage.sealed import Arrays

log = logging.getLogger(__name__)

_FRAMES_OF_A_PART = 25_000


class Transcribed(NamedTuple):
    """One entry of a list, with what is known of it before it is read."""

    entry: Entry
    words: list[str]
    speaker: str | None = None


@dataclass(frozen=True, kw_only=True)
class FrameStore:
    """The features of every recording, end to end."""

    key: str  # names all that decided them
    utterances: list[Transcribed]
    versions: int
    mapped: MappedArray
    starts: np.ndarray  # of each recording's frames, and then their count
    removed_means: np.ndarray  # (recordings, features): what _Z took from each
    front_end: dict[str, Any]
    frame_period: int

    @property
    def dimension(self) -> int:
        """The number of features in a frame."""
        return self.mapped.row_shape[0]

    @property
    def kind(self) -> Kind:
        """The features' parameter kind."""
        return Kind.parse(self.front_end["targetkind"], "the frame store")

    @property
    def has_speakers(self) -> bool:
        """Whether the speakers are named."""
        return self.utterances[0].speaker is not None

    @cached_property
    def lengths(self) -> np.ndarray:
        """The frames of each utterance, leaving out its copies."""
        return np.diff(self.starts)[:: self.versions]

    def recording(self, number: int) -> np.ndarray:
        """Return one recording's frames."""
        return self.mapped.rows[self.starts[number] : self.starts[number + 1]]

    def parts(self, utterances: Sequence[int] | np.ndarray) -> list[np.ndarray]:
        """Cut a list of utterances into the items of a pass, whatever the number of workers."""
        numbers = np.asarray(utterances)
        part_of = np.cumsum(self.lengths[numbers]) // _FRAMES_OF_A_PART
        return np.split(numbers, np.flatnonzero(np.diff(part_of)) + 1)


def code_corpus(
    utterances: Sequence[Transcribed],
    *,
    key: str,
    config: Config,
    copies: CopySettings,
    folder: WorkFolder,
    resources: Resources,
    skip_bad: bool,
) -> FrameStore:
    """Code the utterances and their copies, unless ``folder`` has them under ``key`` already."""
    frames_key, index_key = f"frames-{key}", f"index-{key}"
    coder = _Coder(FeatureReader.from_config(config), copies, resources.working_folder)
    index: Arrays = {}

    def all_frames() -> Iterator[np.ndarray]:
        items = [(number, own.entry) for number, own in enumerate(utterances)]
        kept, means, headers, errors = [], [], [], []
        lengths: list[int] = []
        for number, coded in enumerate(run_pass(coder, items, resources, "files")):
            if isinstance(coded, SvmhtkError):
                errors.append(coded)
                continue
            yield from coded.versions
            kept.append(number)
            lengths += map(len, coded.versions)
            means += coded.removed_means
            headers.append(Utterance(utterances[number].entry, coded.header, None))
        require_usable(errors, len(utterances), skip_bad=skip_bad)
        record = json.dumps(front_end_record(headers, config)).encode()
        index.update(
            kept=np.array(kept),
            starts=np.cumsum([0, *lengths]),
            removed_means=np.array(means),
            front_end=np.frombuffer(record, np.uint8),
            period=np.array([headers[0].features.period]),
        )

    stored = folder.read(index_key)
    if not (
        stored
        and folder.has_rows(frames_key)
        and _rest_are_still_bad(utterances, stored["kept"], coder, skip_bad=skip_bad)
    ):
        log.info("coding %d utterances", len(utterances))
        folder.discard(index_key)  # lest a kill leave it beside other frames
        folder.write_rows(frames_key, all_frames())
        folder.write(index_key, index)
        stored = index
    means = stored["removed_means"]
    return FrameStore(
        key=f"{key}-{folder.seal_of_rows(frames_key)}",
        utterances=[utterances[number] for number in stored["kept"]],
        versions=len(means) // len(stored["kept"]),
        mapped=MappedArray(folder.file(frames_key), "float32", means.shape[1:]),
        starts=stored["starts"],
        removed_means=means,
        front_end=json.loads(stored["front_end"].tobytes()),
        frame_period=int(stored["period"][0]),
    )


def _rest_are_still_bad(
    utterances: Sequence[Transcribed], kept: np.ndarray, coder: "_Coder", *, skip_bad: bool
) -> bool:
    """Try those that an earlier run left out, and if none can be read yet, name them again."""
    errors = []
    for number in sorted(set(range(len(utterances))) - set(kept.tolist())):
        outcome = coder((number, utterances[number].entry))
        if not isinstance(outcome, SvmhtkError):
            return False
        errors.append(outcome)
    require_usable(errors, len(utterances), skip_bad=skip_bad)
    return True


class _Coded(NamedTuple):
    header: Parameters  # with no frames
    versions: list[np.ndarray]
    removed_means: list[np.ndarray]


@dataclass(frozen=True)
class _Coder:
    reader: FeatureReader
    copies: CopySettings
    root: str  # where relative paths start

    def __call__(self, item: tuple[int, Entry]) -> _Coded | SvmhtkError:
        number, entry = item[0], item[1].under(self.root)
        try:
            features, mean = self._read(entry, np.asarray)
        except (SvmhtkError, OSError) as error:
            return SvmhtkError(describe(error))
        no_frames = np.empty((0, len(mean)), np.float32)
        coded = _Coded(replace(features, frames=no_frames), [features.frames], [mean])
        for alteration in self.copies.alterations(number):
            frames, own_mean = no_frames, mean
            if features.sample_period:
                with suppress(SvmhtkError):  # a faster copy may be shorter than one window
                    copy, own_mean = self._read(entry, alteration)
                    frames = copy.frames
            coded.versions.append(frames)
            coded.removed_means.append(own_mean)
        return coded

    def _read(self, entry: Entry, alteration: Alteration) -> tuple[Parameters, np.ndarray]:
        stored, settings = self.reader.read_unconverted(entry, alteration), self.reader.settings
        features = convert_kind(stored, settings, entry.path)
        frames = features.frames.astype(np.float32, copy=False)
        return replace(features, frames=frames), removed_mean(stored, settings, entry.path)
