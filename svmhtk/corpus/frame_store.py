"""A corpus whose features are extracted once, into a file that need not fit in memory.

Each utterance has the same number of *versions*: itself, and then its altered copies. Version v of
utterance u is *recording* u * versions + v. A copy that could not be made has no frames.
"""

import json
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from svmhtk.batch.passes import run_pass
from svmhtk.corpus.augmentation import CopySettings
from svmhtk.corpus.manifest import Manifest, Utterance
from svmhtk.corpus.simulation.rooms import measured_response
from svmhtk.corpus.utterances import (
    LabelledUtterance,
    TranscribedUtterance,
    front_end_record,
    or_error,
    require_usable,
)
from svmhtk.errors import SvmhtkError
from svmhtk.formats.kinds import Kind
from svmhtk.formats.parameters import Parameters
from svmhtk.formats.script import Entry
from svmhtk.frontend.extraction import extract_statics
from svmhtk.frontend.qualifiers import convert_kind, removed_mean
from svmhtk.frontend.reader import FeatureReader
from svmhtk.frontend.resampling import USUAL_RATE
from svmhtk.runtime.resources import Resources
from svmhtk.storage.digests import digest, stamp
from svmhtk.storage.store import Arrays, MappedArray, Store

log = logging.getLogger(__name__)

_FRAMES_OF_A_PART = 25_000
_NO_ENERGY = -1e9  # digital silence is below it unless ENORMALISE is on, and would ruin any mean


@dataclass(frozen=True, kw_only=True)
class FrameStore:
    """The features of every recording, end to end."""

    key: str  # names all that decided them
    utterances: list[Utterance]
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

    def recordings_of(self, utterances: np.ndarray) -> np.ndarray:
        """Return the numbers of all the versions of some utterances."""
        return np.ravel(utterances[:, None] * self.versions + np.arange(self.versions))

    def labelled(self, number: int) -> TranscribedUtterance:
        """Return one utterance with its features and its words."""
        entry, words, _ = self.utterances[number]
        frames = self.recording(number * self.versions)
        return LabelledUtterance(
            entry, Parameters(frames, period=self.frame_period, kind=self.kind), words
        )

    def parts(self, utterances: Sequence[int] | np.ndarray) -> list[np.ndarray]:
        """Cut a list of utterances into the items of a pass, whatever the number of workers."""
        numbers = np.asarray(utterances)
        part_of = np.cumsum(self.lengths[numbers]) // _FRAMES_OF_A_PART
        return np.split(numbers, np.flatnonzero(np.diff(part_of)) + 1)


def extract_features(
    manifest: Manifest, copies: CopySettings, work: Store, resources: Resources
) -> FrameStore:
    """Read the utterances and make their copies, unless ``work`` has just those already."""
    utterances, config, skip_bad = manifest.utterances, manifest.config, manifest.skip_bad
    stamped = [(utterance, stamp(utterance.entry.path)) for utterance in utterances]
    rooms = tuple(os.path.join(resources.working_folder, path) for path in copies.rooms)
    key = digest(
        stamped, list(map(str, config.settings)), copies, list(map(stamp, rooms)), skip_bad
    )
    copies = replace(copies, rooms=rooms)
    frames_key, index_key = f"frames-{key}", f"index-{key}"
    extractor = _Extractor(FeatureReader.from_config(config), copies, resources.working_folder)
    index: Arrays = {}

    def all_frames() -> Iterator[np.ndarray]:
        for path in rooms:  # so that a bad one is named before any work
            measured_response(path, USUAL_RATE)
        items = [(number, utterance.entry) for number, utterance in enumerate(utterances)]
        kept, means, headers, errors = [], [], [], []
        lengths: list[int] = []
        for number, extracted in enumerate(run_pass(extractor, items, resources, "files")):
            if isinstance(extracted, SvmhtkError):
                errors.append(extracted)
                continue
            yield from extracted.versions
            kept.append(number)
            lengths += map(len, extracted.versions)
            means += extracted.removed_means
            headers.append(LabelledUtterance(utterances[number].entry, extracted.header, None))
        require_usable(errors, len(utterances), skip_bad=skip_bad)
        if copies.count and not any(header.features.sample_period for header in headers):
            log.info("stored features cannot be sped up or given noise: audio trains better")
        record = json.dumps(front_end_record(headers, config)).encode()
        index.update(
            kept=np.array(kept),
            starts=np.cumsum([0, *lengths]),
            removed_means=np.array(means),
            front_end=np.frombuffer(record, np.uint8),
            period=np.array([headers[0].features.period]),
        )

    stored = work.read(index_key)
    if not (
        stored
        and work.has(frames_key)
        and _rest_are_still_bad(utterances, stored["kept"], extractor, skip_bad=skip_bad)
    ):
        log.info("extracting the features of %d utterances", len(utterances))
        work.discard(index_key)  # lest a kill leave it beside other frames
        work.write_parts(frames_key, (frames.tobytes() for frames in all_frames()))
        work.write(index_key, index)
        stored = index
    means = stored["removed_means"]
    mapped = MappedArray(work.file(frames_key), "float32", means.shape[1:])
    return FrameStore(
        key=f"{key}-{mapped.checksum}",
        utterances=[utterances[number] for number in stored["kept"]],
        versions=len(means) // len(stored["kept"]),
        mapped=mapped,
        starts=stored["starts"],
        removed_means=means,
        front_end=json.loads(stored["front_end"].tobytes()),
        frame_period=int(stored["period"][0]),
    )


def _rest_are_still_bad(
    utterances: Sequence[Utterance], kept: np.ndarray, extractor: "_Extractor", *, skip_bad: bool
) -> bool:
    """Try those that an earlier run left out, and if none can be read yet, name them again."""
    errors = []
    for number in sorted(set(range(len(utterances))) - set(kept.tolist())):
        outcome = extractor((number, utterances[number].entry))
        if not isinstance(outcome, SvmhtkError):
            return False
        errors.append(outcome)
    require_usable(errors, len(utterances), skip_bad=skip_bad)
    return True


class _Extracted(NamedTuple):
    header: Parameters  # with no frames
    versions: list[np.ndarray]
    removed_means: list[np.ndarray]


@dataclass(frozen=True)
class _Extractor:
    reader: FeatureReader
    copies: CopySettings
    root: str  # where relative paths start

    def __call__(self, item: tuple[int, Entry]) -> _Extracted | SvmhtkError:
        number, entry = item[0], item[1].under(self.root)
        if isinstance(outcome := or_error(self._read, entry), SvmhtkError):
            return outcome
        features, mean, samples = outcome
        no_frames = np.empty((0, len(mean)), np.float32)
        extracted = _Extracted(replace(features, frames=no_frames), [features.frames], [mean])
        period = features.sample_period or 1e7 / USUAL_RATE
        for alteration in self.copies.alterations(number, 1e7 / period):
            frames, own_mean = no_frames, mean
            if alteration and samples is not None:
                altered = alteration(samples)
                with suppress(SvmhtkError):  # a faster copy may be shorter than one window
                    statics = extract_statics(altered, period, self.reader.settings, entry.path)
                    if statics.frames.min() > _NO_ENERGY:
                        copy, own_mean = self._converted(statics, entry)
                        frames = copy.frames
            extracted.versions.append(frames)
            extracted.removed_means.append(own_mean)
        return extracted

    def _read(self, entry: Entry) -> tuple[Parameters, np.ndarray, np.ndarray | None]:
        """Return the features, their removed mean, and the samples if the file is audio."""
        decoded = None

        def keep(samples: np.ndarray) -> np.ndarray:
            nonlocal decoded
            decoded = samples
            return samples

        features, mean = self._converted(self.reader.read_unconverted(entry, keep), entry)
        return features, mean, decoded

    def _converted(self, stored: Parameters, entry: Entry) -> tuple[Parameters, np.ndarray]:
        settings = self.reader.settings
        features = convert_kind(stored, settings, entry.path)
        frames = features.frames.astype(np.float32, copy=False)
        return replace(features, frames=frames), removed_mean(stored, settings, entry.path)
