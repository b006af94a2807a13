"""The share of the machine's peak arithmetic that each hot loop reaches, on one core.

The peak is that of large BLAS products. Each loop counts the operations of its plain formula.
"""

import math
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
from threadpoolctl import threadpool_limits

from svmhtk.acoustic.machines.packing import pack
from svmhtk.acoustic.machines.rough_layer import RoughLayer
from svmhtk.acoustic.model import LowRankModel
from svmhtk.acoustic.storage import load_model
from svmhtk.formats.kinds import Kind
from svmhtk.frontend.extraction import extract_statics
from svmhtk.frontend.settings import FrontEnd
from svmhtk.runtime import instruction_sets
from svmhtk.training.descent.prototypes.cross_entropy import cross_entropy
from svmhtk.training.descent.prototypes.kernel_layer import KernelLayer

FRAMES = 3072
EXPONENTIAL = 12  # operations of a polynomial of the fifth degree, and of its scaling


class Loop(NamedTuple):
    """Some work on ``FRAMES`` frames."""

    title: str
    operations: float  # for each frame; a multiply-add is two
    precision: type
    run: Callable[[], object]


def least_seconds(run: Callable[[], object]) -> float:
    """Return the time of the best of five runs."""
    seconds = []
    for _ in range(5):
        started = time.perf_counter()
        run()
        seconds.append(time.perf_counter() - started)
    return min(seconds)


def peak(precision: type) -> float:
    """Return operations a second."""
    matrix: np.ndarray = np.ones((1536, 1536), precision)
    other = matrix.copy()
    return 2 * len(matrix) ** 3 / least_seconds(lambda: matrix @ other)


def noise(*shape: int) -> np.ndarray:
    """Return float32 normal numbers."""
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def expansion_loop(title: str, path: Path) -> Loop:
    """Return the loop from a model's frames to its margins."""
    expansion = load_model(str(path)).require_expansion(str(path), "timing").machine.expansion
    packed, frames = pack(expansion, single_precision=True), expansion.vectors
    frames = np.resize(frames, (FRAMES, expansion.dimension))
    operations = len(expansion.vectors) * (2 * expansion.dimension + EXPONENTIAL)
    operations += 2 * len(expansion.weights)
    return Loop(title, operations, np.float32, lambda: packed.margins(frames))


def loops(benchmark_model: Path, recipe_model: Path) -> Iterator[Loop]:
    """Yield the loops, on the instruction set that is in use."""
    kind, samples = Kind.parse("MFCC_E", ""), 1000 * noise(160 * FRAMES + 240)
    settings = FrontEnd(targetkind=kind, targetrate=1e5, windowsize=25e4, numchans=26)
    operations = 5 * 400 + 2.5 * 512 * math.log2(512) + 8 * 255 + 26 * (20 + 2 * 12)
    yield Loop(
        "Front end", operations, np.float64, lambda: extract_statics(samples, 625, settings, "")
    )
    yield expansion_loop("Margins of the benchmark model", benchmark_model)
    yield expansion_loop("Margins of the default model", recipe_model)

    english = cast(LowRankModel, load_model("english"))
    assert english.projection
    features = noise(FRAMES, english.input_dimension)
    size, first = english.projection.matrix.size, english.machine.layers[0]
    yield Loop("Projection", 2 * size, np.float32, lambda: english.projected(features))
    projected = english.projected(features)
    operations = 2 * (first.prototypes.size + first.bottleneck.size)
    operations += EXPONENTIAL * first.bottleneck.shape[1]
    yield Loop("Bottleneck", operations, np.float32, lambda: first.bottlenecks(projected))
    rough = RoughLayer(first, english.normalisation)
    yield Loop("The same in 16 bits", operations, np.float32, lambda: rough.bottlenecks(projected))

    layer = KernelLayer({"prototypes": noise(1000, 48) / 5, "weights": noise(1000, 102)})
    frames, labels = noise(FRAMES, 48) / 5, np.arange(FRAMES) % 102
    operations = 1000 * (2 * (2 * 48 + 3 * 102) + EXPONENTIAL)
    yield Loop("Gradient", operations, np.float32, lambda: cross_entropy(layer, frames, labels))


def print_shares(benchmark_model: Path, recipe_model: Path) -> None:
    """Print a table, with every instruction set that the machine has."""
    with threadpool_limits(1):
        peaks: dict[type, float] = {
            precision: peak(precision) for precision in (np.float32, np.float64)
        }
        print(f"\nThe peak is {peaks[np.float32] / 1e9:.0f} GFLOP/s in float32.\n")
        print("| Loop | Kernels | µs a frame | Share of the peak |\n" + "|---" * 4 + "|")
        for name in instruction_sets.available():
            os.environ["SVMHTK_SIMD"] = name
            for loop in loops(benchmark_model, recipe_model):
                seconds = least_seconds(loop.run) / FRAMES
                share = loop.operations / seconds / peaks[loop.precision]
                print(f"| {loop.title} | {name} | {1e6 * seconds:.2f} | {share:.0%} |")
    del os.environ["SVMHTK_SIMD"]
