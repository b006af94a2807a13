"""Lay out a kernel expansion for cython_ext/scoring/margins.pxi, and run it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import NamedTuple

import numpy as np
from svmhtk_kernels import bundling

from svmhtk.acoustic.machines.expansion import Expansion
from svmhtk.frontend.normalisation import Normalisation
from svmhtk.runtime.instruction_sets import use_winograd, vector_kernels
from svmhtk.runtime.resources import ONE_THREAD, Resources

_SINGLE_PRECISION_ERROR = 3e-4  # the most that float32 may cost a margin
_MOST_PROBE_FRAMES = 256
_MOST_PROBE_MARGINS = 4_000_000
_BLOCK_VECTORS = 1024  # keeps temporary arrays in the cache
_BLOCK_FRAMES = 192  # a whole number of tiles on every instruction set


@dataclass(frozen=True, kw_only=True)
class PackedMachine:
    """An expansion in the layout of one instruction set.

    The fields are those of the compiled ``Machine`` struct, which gives their shapes.
    """

    simd: ModuleType  # the build whose register blocking the arrays follow
    kernel: str
    degree: int
    triples: int
    transform: np.ndarray
    bias: np.ndarray
    vectors: np.ndarray
    bundles: np.ndarray
    offsets: np.ndarray
    weights: np.ndarray

    def checked(self, frames: np.ndarray) -> np.ndarray:
        """Return frames in the form that the compiled code takes on trust."""
        dimension = len(self.transform)
        if frames.ndim != 2 or frames.shape[1] != dimension:
            raise ValueError(f"expected frames of {dimension} values, found {frames.shape}")
        return np.ascontiguousarray(frames, np.float64)

    def margins(self, frames: np.ndarray) -> np.ndarray:
        """Return the (frames, outputs) margins."""
        margins = np.empty((len(frames), len(self.bias)))
        self.simd.margins(self, self.checked(frames), margins)
        return margins

    def map_margins(
        self, reduce: Callable[[np.ndarray], np.ndarray], frames: np.ndarray, resources: Resources
    ) -> np.ndarray:
        """Join ``reduce`` of each block's margins, so that they never all exist."""
        blocks = [frames[at : at + _BLOCK_FRAMES] for at in range(0, len(frames), _BLOCK_FRAMES)]
        reduced = resources.map_in_order(lambda block: reduce(self.margins(block)), blocks)
        return np.concatenate(list(reduced))


def pack(
    expansion: Expansion, *, single_precision: bool, scaling: Normalisation | None = None
) -> PackedMachine:
    """Pack an expansion for this processor.

    ``single_precision`` asks for float32 arithmetic, which only RBF kernels get. The packed
    machine applies ``scaling`` to its frames itself.
    """
    simd, kernel = vector_kernels(), expansion.kernel
    if kernel.name == "linear":
        expansion = expansion.collapsed()
    dtype = np.float32 if single_precision and kernel.name == "rbf" else np.float64
    dimension = expansion.dimension

    # Every kernel is a function of a constant for x, a constant for z, and x.z.
    if kernel.name == "rbf":
        # K = 2^(x.z - |x|^2/2 - |z|^2/2) after scaling. That sum cancels badly far from
        # the origin, so centre first.
        centre = expansion.vectors.mean(axis=0)
        scale = math.sqrt(2 * kernel.gamma / math.log(2))
    else:
        centre = np.zeros(dimension)
        scale = math.sqrt(kernel.gamma)
    triples = dimension // 3 if dtype is np.float32 and use_winograd() else 0
    vectors = _grouped_vectors(
        expansion,
        centre=centre,
        scale=scale,
        triples=triples,
        group_size=simd.GROUP_SIZE,
        dtype=dtype,
    )

    scaling = scaling or Normalisation.identity(dimension)
    steps = [scaling.origin, scaling.gain * scale, (scaling.offset - centre) * scale]
    terms = _bundle(expansion, simd, dtype)
    return PackedMachine(
        simd=simd,
        kernel=kernel.name,
        degree=kernel.degree,
        triples=triples,
        transform=np.stack(steps, axis=1),
        bias=np.ascontiguousarray(expansion.bias, np.float64),
        vectors=vectors,
        bundles=terms.bundles,
        offsets=terms.offsets,
        weights=terms.weights,
    )


def _grouped_vectors(
    expansion: Expansion,
    *,
    centre: np.ndarray,
    scale: float,
    triples: int,
    group_size: int,
    dtype: type,
) -> np.ndarray:
    """Return (groups, 1 + dimension, group_size): each vector's constant, then its features."""
    count, dimension = expansion.vectors.shape
    groups = math.ceil(count / group_size)
    table: np.ndarray = np.zeros((groups * group_size, 1 + dimension), dtype)
    z = table[:count, 1:]
    for first in range(0, count, _BLOCK_VECTORS):
        block = slice(first, first + _BLOCK_VECTORS)
        z[block] = (expansion.vectors[block] - centre) * scale
    # Winograd's inner product adds z_0 z_1 for each triple of features, so take those off.
    firsts, seconds = z[:, 0 : 3 * triples : 3], z[:, 1 : 3 * triples : 3]
    products = np.einsum("ij,ij->i", firsts, seconds, dtype=float)
    if expansion.kernel.name == "rbf":
        table[:count, 0] = -np.einsum("ij,ij->i", z, z, dtype=float) / 2 - products
    else:
        table[:count, 0] = expansion.kernel.coef0 - products
    return np.ascontiguousarray(table.reshape(groups, group_size, 1 + dimension).transpose(0, 2, 1))


class _Terms(NamedTuple):
    bundles: np.ndarray
    offsets: np.ndarray
    weights: np.ndarray


def _bundle(expansion: Expansion, simd: ModuleType, dtype: type) -> _Terms:
    """Return the bundles, offsets and weights that cython_ext/scoring/bundling.pyx describes."""
    terms, outputs = len(expansion.members), len(expansion.bias)
    chunks = math.ceil(len(expansion.vectors) / simd.CHUNK_SIZE)
    runs = np.empty((min(terms, outputs * chunks), 5), np.int64)
    run_count = bundling.find_runs(expansion.starts, expansion.members, simd.CHUNK_SIZE, runs)
    runs = runs[:run_count]
    # Sort by chunk, and within a chunk the longest first. No run has as many as 64 terms.
    run_chunks, run_lengths = runs[:, 0], runs[:, 3]
    runs = runs.take(np.argsort(run_chunks * 64 - run_lengths, kind="stable"), axis=0)

    bundles = np.empty((run_count, 4), np.int32)
    offsets = np.empty(terms, np.uint16)
    weights: np.ndarray = np.zeros((terms, 2), dtype)
    bundle_count, term_count = bundling.bundle_runs(
        runs, expansion.weights, outputs, simd.ROW_BYTES, bundles, offsets, weights
    )
    return _Terms(bundles[:bundle_count], offsets[:term_count], weights[:term_count])


def single_precision_suffices(
    expansion: Expansion, error: float = _SINGLE_PRECISION_ERROR, resources: Resources = ONE_THREAD
) -> bool:
    """Tell whether float32 margins are within ``error``, by trying some support vectors.

    A large C or a narrow kernel can fail this test.
    """
    if expansion.kernel.name != "rbf":
        return False
    count = min(_MOST_PROBE_FRAMES, 1 + _MOST_PROBE_MARGINS // len(expansion.bias))
    probes = expansion.vectors[:: math.ceil(len(expansion.vectors) / count)]

    def margins(single_precision: bool) -> np.ndarray:
        return pack(expansion, single_precision=single_precision).margins(probes)

    double, single = resources.map_in_order(margins, [False, True])
    return bool(np.abs(single - double).max() <= error)
