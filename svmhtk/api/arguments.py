"""Check what a Python caller gives, and put it in the library's own forms."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from svmhtk.errors import mismatch

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

    from svmhtk.formats.audio import Audio
    from svmhtk.formats.config import Config
    from svmhtk.runtime.resources import Resources

FileName = str | os.PathLike[str]

_MOST_CHANNELS = 64
_LOUDEST = 16.0  # of samples that are floats; beyond this they are surely on another scale


def paths_of(files: FileName | Sequence[FileName]) -> list[str]:
    """Return the paths of one file, or of several."""
    if isinstance(files, str | os.PathLike):
        return [os.fspath(files)]
    return [os.fspath(file) for file in files]


def config_of(path: FileName | None, sample_rate: float | None = None) -> Config:
    """Read an HTK config, if there is one. A ``sample_rate`` in Hz gives its SOURCERATE."""
    from svmhtk.frontend.config_keys import load_config
    from svmhtk.frontend.resampling import with_sample_rate

    config = load_config([os.fspath(path)] if path else [])
    return with_sample_rate(config, sample_rate, "sample_rate")


def resources_of(threads: int | None) -> Resources:
    """Return so many threads, or by default one for each processor."""
    from svmhtk.runtime.processors import available_threads
    from svmhtk.runtime.resources import Resources

    return Resources(threads=max(1, threads or available_threads()))


def matrix_of(values: ArrayLike, name: str, width: int | None = None) -> NDArray[np.float32]:
    """Return finite numbers with a row for each frame, and ``width`` columns if that is given."""
    import numpy as np

    matrix = np.ascontiguousarray(values, np.float32)
    if matrix.ndim != 2 or matrix.shape[1] != (width or matrix.shape[1] or 1):
        raise mismatch(name, f"an array of shape (frames, {width or 'features'})", matrix.shape)
    finite = np.isfinite(matrix).all(axis=1)
    if not finite.all():
        raise mismatch(f"{name}: frame {finite.argmin()}", "finite numbers", "NaN or infinity")
    return matrix


def audio_of(samples: ArrayLike, rate: float | None) -> Audio:
    """Take floats from -1 to 1, as soundfile gives them, or the integers of a 16-bit file."""
    import numpy as np

    from svmhtk.formats.audio import FULL_SCALE, Audio

    if not (rate and 0 < rate < np.inf):
        raise mismatch("rate", "the samples' rate in Hz", rate)
    given = np.asarray(samples)
    if given.ndim == 1:
        given = given[:, None]
    if given.ndim != 2 or not 0 < given.shape[1] <= _MOST_CHANNELS:
        raise mismatch("samples", "the shape (samples,) or (samples, channels)", given.shape)
    values, are_whole = matrix_of(given, "samples"), given.dtype.kind in "iu"
    peak = float(np.abs(values).max(initial=0))
    if peak > (FULL_SCALE if are_whole else _LOUDEST):
        raise mismatch("samples", "floats from -1 to 1, or 16-bit integers", f"{peak:g}")
    scaled = values if are_whole else values * FULL_SCALE
    return Audio.of(scaled, period=1e7 / rate, whole_numbers=are_whole)
