"""HTK's features and master label files."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple, Protocol

from svmhtk.api.arguments import FileName, audio_of, config_of, matrix_of
from svmhtk.errors import mismatch

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

    from svmhtk.formats.parameters import Parameters

_STATE = re.compile(r"s[0-9]+")


class Features(NamedTuple):
    """One utterance's features, with what an HTK file's header says of them."""

    frames: NDArray[np.float32]  # a row for each
    kind: str = "USER"
    frame_seconds: float = 0.01


class _LabelFields(NamedTuple):
    text: str
    start: float | None = None
    end: float | None = None


class Label(_LabelFields):
    """One line of a label file. Its times, if it has any, are in seconds.

    A label unpacks as those three fields. ``auxiliary`` has the names after it on its line: in an
    alignment, those of the ``model`` and the ``word`` that start there.
    """

    auxiliary: tuple[str, ...] = ()

    @property
    def model(self) -> str | None:
        """The HMM that starts with this state, in the layout of ``HVite -f -m``."""
        return self.auxiliary[0] if self.auxiliary and _STATE.fullmatch(self.text) else None

    @property
    def word(self) -> str | None:
        """The word that starts with this state or model."""
        words = self.auxiliary[1:] if self.model else self.auxiliary
        return words[0] if words else None


class Timed(Protocol):
    """A label, a word or a phone."""

    @property
    def text(self) -> str: ...
    @property
    def start(self) -> float | None: ...
    @property
    def end(self) -> float | None: ...


def compute_features(
    samples: ArrayLike, rate: float, *, config: FileName | None = None
) -> Features:
    """Extract features as HCopy would with ``config``, or else as ``bootstrap`` does by default.

    They are floats from -1 to 1 or 16-bit integers, with a column for each channel.
    """
    from svmhtk.frontend.qualifiers import convert_kind
    from svmhtk.frontend.reader import FeatureReader
    from svmhtk.frontend.settings import with_default_features

    reader = FeatureReader.from_config(with_default_features(config_of(config)))
    statics = reader.extract(audio_of(samples, rate), "samples")
    return _features(convert_kind(statics, reader.settings, "samples"))


def read_features(path: FileName) -> Features:
    """Read an HTK parameter file, which may be compressed."""
    from svmhtk.formats.parameters import read_parameters

    return _features(read_parameters(os.fspath(path)))


def write_features(path: FileName, features: Features | ArrayLike) -> None:
    """Write an HTK parameter file. A plain array gets the kind USER, and frames of 10 ms."""
    from svmhtk.formats.kinds import Kind
    from svmhtk.formats.parameters import Parameters, write_parameters

    if not isinstance(features, Features):
        features = Features(matrix_of(features, "features"))
    if not 1e-7 <= features.frame_seconds <= 0.1:
        raise mismatch("frame_seconds", "at most 0.1, and above 0", features.frame_seconds)
    parameters = Parameters(
        matrix_of(features.frames, "features"),
        period=round(features.frame_seconds * 1e7),
        kind=Kind.parse(features.kind, "kind").without("CK"),
    )
    write_parameters(os.fspath(path), parameters)


def read_mlf(path: FileName) -> dict[str, list[Label]]:
    """Return the labels under each pattern. Of alternatives and repeats, the first counts."""
    from svmhtk.formats import mlf

    labels_of: dict[str, list[Label]] = {}
    for entry in mlf.read_mlf(os.fspath(path)):
        if entry.folder is not None:
            raise mismatch(entry.place, "labels", "the name of a folder that has them")
        labels = []
        for line in entry.transcription[0]:
            labels.append(Label(line.name, _seconds(line.start), _seconds(line.end)))
            labels[-1].auxiliary = tuple(name for name, _ in line.auxiliary)
        labels_of.setdefault(entry.pattern, labels)
    return labels_of


def write_mlf(path: FileName, labels: Mapping[str, Iterable[str | Timed]]) -> None:
    """Write the labels under each pattern, such as ``"*/one.lab"``. A string has no times."""
    from svmhtk.formats import labels as label_files
    from svmhtk.formats.mlf import MLF_HEADER, format_mlf_entry
    from svmhtk.storage.output import write_lines

    lines = [MLF_HEADER]
    for pattern, given in labels.items():
        if isinstance(given, str):
            raise mismatch(pattern, "a list of labels", f"the string {given!r}")
        timed = [Label(label) if isinstance(label, str) else label for label in given]
        rows = []
        for label in timed:
            above = tuple((name, 0.0) for name in getattr(label, "auxiliary", ()))
            start, end = _ticks(label.start), _ticks(label.end)
            rows.append(label_files.HtkLabel(label.text, start, end, auxiliary=above))
        lines += format_mlf_entry(pattern, [rows])
    write_lines(os.fspath(path), lines)


def _features(parameters: Parameters) -> Features:
    return Features(parameters.frames, str(parameters.kind), parameters.period / 1e7)


def _seconds(ticks: int | None) -> float | None:
    return None if ticks is None else ticks / 1e7


def _ticks(seconds: float | None) -> int | None:
    return None if seconds is None else round(seconds * 1e7)
