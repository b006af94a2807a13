"""Lay out a kernel expansion for cython_ext/margins.pxi, and run it."""

import math
import os
from dataclasses import dataclass
from types import ModuleType

import numpy as np

from svmhtk.kernels import vector_kernels
from svmhtk.machines.expansion import Expansion

_CHUNK_BYTES = int(os.environ.get("CB", 18 * 1024))  # of kernel values: with the tile's frames, they fit a 32 KB L1 cache
_SINGLE_PRECISION_ERROR = 3e-4  # the most that float32 may cost a margin
_PROBE_FRAMES = 256


@dataclass(frozen=True)
class PackedMachine:
    """The fields are those of the compiled ``Machine`` struct, which gives their shapes."""

    simd: ModuleType  # the build whose register blocking the arrays follow
    kernel: str
    degree: int
    norm_weight: float
    chunk_size: int
    centre: np.ndarray
    bias: np.ndarray
    vectors: np.ndarray
    chunk_ends: np.ndarray
    bundles: np.ndarray
    offsets: np.ndarray
    weights: np.ndarray

    def checked(self, frames: np.ndarray) -> np.ndarray:
        if frames.ndim != 2 or frames.shape[1] != len(self.centre):
            raise ValueError(f"expected frames of {len(self.centre)} values, found {frames.shape}")
        return np.ascontiguousarray(frames, np.float64)

    def margins(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the (frames, outputs) margins, and each frame's *reach*.

        That is the furthest any of its margins lies from its bias, or NaN after an overflow.
        """
        margins, reach = np.empty((len(frames), len(self.bias))), np.empty(len(frames))
        self.simd.margins(self, self.checked(frames), margins, reach)
        return margins, reach


def pack(expansion: Expansion, single_precision: bool) -> PackedMachine:
    """``single_precision`` asks for float32 arithmetic, which only RBF kernels get."""
    simd, kernel = vector_kernels(), expansion.kernel
    if kernel.name == "linear":
        expansion = expansion.collapsed()
    dtype = np.float32 if single_precision and kernel.name == "rbf" else np.float64
    count, dimension = expansion.vectors.shape

    # Every kernel is a function of norm_weight |x|^2 + constant + factors . x
    group = simd.GROUP_SIZE
    table = np.zeros((-(-count // group) * group, 1 + dimension), dtype)
    centre, norm_weight = np.zeros(dimension), 0.0
    if kernel.name == "rbf":
        # Expanding |x - z|^2 cancels badly far from the origin, so centre first.
        centre, norm_weight = expansion.vectors.mean(axis=0), -kernel.gamma * math.log2(math.e)
        centred = expansion.vectors - centre
        table[:count, 0] = norm_weight * np.einsum("ij,ij->i", centred, centred)
        np.multiply(centred, -2 * norm_weight, out=table[:count, 1:], casting="same_kind")
        del centred
    else:
        table[:count, 0] = kernel.coef0
        table[:count, 1:] = kernel.gamma * expansion.vectors
    vectors = np.ascontiguousarray(table.reshape(-1, group, 1 + dimension).transpose(0, 2, 1))
    del table

    chunk_size = _CHUNK_BYTES // simd.ROW_BYTES // group * group
    chunk_ends, bundles, places = _bundle(expansion, chunk_size, simd.BUNDLE_SIZE)
    size = max(1, int(bundles[:, 0].sum()) * simd.BUNDLE_SIZE)
    offsets, weights = np.zeros(size, np.uint16), np.zeros(size, dtype)
    offsets[places] = expansion.members % chunk_size * simd.ROW_BYTES
    weights[places] = expansion.weights
    bias = np.ascontiguousarray(expansion.bias, np.float64)
    return PackedMachine(
        simd, kernel.name, kernel.degree, norm_weight, chunk_size,
        centre, bias, vectors, chunk_ends, bundles, offsets, weights,
    )  # fmt: skip


def _bundle(
    expansion: Expansion, chunk_size: int, bundle_size: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the chunk ends, the bundles, and each term's place among the packed weights.

    A *run* is the terms of one output within one chunk. A *bundle* interleaves runs, to be
    summed side by side. Runs are sorted by length first, so little padding is needed.
    """
    outputs, chunks = len(expansion.bias), -(-len(expansion.vectors) // chunk_size)
    term_chunks = expansion.members // chunk_size
    opens_run = np.ones(len(term_chunks) + 1, bool)
    opens_run[1:-1] = term_chunks[1:] != term_chunks[:-1]
    opens_run[expansion.starts] = True
    edges = np.flatnonzero(opens_run)
    firsts, lengths = edges[:-1], np.diff(edges)
    order = np.lexsort((-lengths, term_chunks[firsts]))
    run_chunks = term_chunks[firsts[order]]

    runs_per_chunk = np.bincount(run_chunks, minlength=chunks)
    bundles_per_chunk = -(-runs_per_chunk // bundle_size)
    chunk_ends = np.cumsum(bundles_per_chunk)
    rank = np.arange(len(order)) - (np.cumsum(runs_per_chunk) - runs_per_chunk)[run_chunks]
    bundle = (chunk_ends - bundles_per_chunk)[run_chunks] + rank // bundle_size
    member = rank % bundle_size

    # A spare member adds zeros to one output past the last.
    bundles = np.full((chunk_ends[-1] + 1, 1 + bundle_size), outputs, np.int32)
    bundles[:, 0] = 0
    bundles[bundle[member == 0], 0] = lengths[order[member == 0]]
    bundles[bundle, 1 + member] = np.searchsorted(expansion.starts, firsts[order], "right") - 1

    run_places = np.empty(len(order), np.int64)
    run_places[order] = (np.cumsum(bundles[:, 0]) - bundles[:, 0])[bundle] * bundle_size + member
    places = np.repeat(run_places - firsts * bundle_size, lengths)
    places += np.arange(0, len(places) * bundle_size, bundle_size)
    return chunk_ends.astype(np.int32), bundles, places


def single_precision_suffices(expansion: Expansion) -> bool:
    """Try both precisions on some support vectors. A large C or a narrow kernel can fail."""
    if expansion.kernel.name != "rbf":
        return False
    probes = expansion.vectors[:: -(-len(expansion.vectors) // _PROBE_FRAMES)]
    single, double = (pack(expansion, choice).margins(probes)[0] for choice in (True, False))
    return bool(np.abs(single - double).max() <= _SINGLE_PRECISION_ERROR)
