"""Lay out a kernel expansion for cython_ext/margins.pxi, and run it."""

import math
from dataclasses import dataclass
from types import ModuleType

import numpy as np
from svmhtk_kernels import bundling

from svmhtk.acoustic.machines.expansion import Expansion
from svmhtk.frontend.normalisation import Normalisation
from svmhtk.runtime.instruction_sets import use_winograd, vector_kernels

_SINGLE_PRECISION_ERROR = 3e-4  # the most that float32 may cost a margin
_PROBE_FRAMES, _PROBE_MARGINS = 256, 4_000_000  # at most
_BLOCK_VECTORS = 1024  # keeps temporary arrays in the cache


@dataclass(frozen=True)
class PackedMachine:
    """The fields are those of the compiled ``Machine`` struct, which gives their shapes."""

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
        if frames.ndim != 2 or frames.shape[1] != len(self.transform):
            raise ValueError(
                f"expected frames of {len(self.transform)} values, found {frames.shape}"
            )
        return np.ascontiguousarray(frames, np.float64)

    def margins(self, frames: np.ndarray) -> np.ndarray:
        """Return the (frames, outputs) margins."""
        margins = np.empty((len(frames), len(self.bias)))
        self.simd.margins(self, self.checked(frames), margins)
        return margins


def pack(
    expansion: Expansion, single_precision: bool, scaling: Normalisation | None = None
) -> PackedMachine:
    """``single_precision`` asks for float32 arithmetic, which only RBF kernels get.

    The packed machine applies ``scaling`` to its frames itself.
    """
    simd, kernel = vector_kernels(), expansion.kernel
    if kernel.name == "linear":
        expansion = expansion.collapsed()
    dtype = np.float32 if single_precision and kernel.name == "rbf" else np.float64
    count, dimension = expansion.vectors.shape

    # Every kernel is a function of a constant for x, a constant for z, and x.z.
    centre, scale = np.zeros(dimension), math.sqrt(kernel.gamma)
    if kernel.name == "rbf":
        # K = 2^(x.z - |x|^2/2 - |z|^2/2) after scaling. That sum cancels badly far from
        # the origin, so centre first.
        centre, scale = expansion.vectors.mean(axis=0), math.sqrt(2 * kernel.gamma / math.log(2))
    triples = dimension // 3 if dtype is np.float32 and use_winograd() else 0
    group = simd.GROUP_SIZE
    table: np.ndarray = np.zeros((-(-count // group) * group, 1 + dimension), dtype)
    constants, z = table[:count, 0], table[:count, 1:]
    for first in range(0, count, _BLOCK_VECTORS):
        block = slice(first, first + _BLOCK_VECTORS)
        z[block] = (expansion.vectors[block] - centre) * scale
    products = np.einsum(
        "ij,ij->i", z[:, : 3 * triples : 3], z[:, 1 : 3 * triples : 3], dtype=float
    )
    halved_norms = np.einsum("ij,ij->i", z, z, dtype=float) / 2
    constants[:] = (-halved_norms if kernel.name == "rbf" else kernel.coef0) - products
    vectors = np.ascontiguousarray(table.reshape(-1, group, 1 + dimension).transpose(0, 2, 1))

    scaling = scaling or Normalisation.identity(dimension)
    steps = [scaling.origin, scaling.gain * scale, (scaling.offset - centre) * scale]
    transform = np.stack(steps, axis=1)
    bias = np.ascontiguousarray(expansion.bias, np.float64)
    terms = _bundle(expansion, simd, dtype)
    return PackedMachine(
        simd, kernel.name, kernel.degree, triples, transform, bias, vectors, *terms
    )


def _bundle(
    expansion: Expansion, simd: ModuleType, dtype: type
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the bundles, offsets and weights that cython_ext/bundling.pyx describes."""
    terms, outputs = len(expansion.members), len(expansion.bias)
    chunks = -(-len(expansion.vectors) // simd.CHUNK_SIZE)
    runs = np.empty((min(terms, outputs * chunks), 5), np.int64)
    runs = runs[: bundling.find_runs(expansion.starts, expansion.members, simd.CHUNK_SIZE, runs)]
    runs = runs.take(np.argsort(runs[:, 0] * 64 - runs[:, 3], kind="stable"), axis=0)

    bundles, offsets = np.empty((len(runs), 4), np.int32), np.empty(terms, np.uint16)
    weights: np.ndarray = np.zeros((terms, 2), dtype)
    bundle_count, term_count = bundling.bundle_runs(
        runs, expansion.weights, outputs, simd.ROW_BYTES, bundles, offsets, weights
    )
    return bundles[:bundle_count], offsets[:term_count], weights[:term_count]


def single_precision_suffices(expansion: Expansion, error: float = _SINGLE_PRECISION_ERROR) -> bool:
    """Try both precisions on some support vectors. A large C or a narrow kernel can fail."""
    if expansion.kernel.name != "rbf":
        return False
    count = min(_PROBE_FRAMES, 1 + _PROBE_MARGINS // len(expansion.bias))
    probes = expansion.vectors[:: -(-len(expansion.vectors) // count)]
    single, double = (pack(expansion, choice).margins(probes) for choice in (True, False))
    return bool(np.abs(single - double).max() <= error)
