"""Time scoring, features in to log posteriors out, beside LIBSVM and blocked NumPy.

WORK is the folder that make_model.sh filled. The contenders take turns, so that a busy
spell on the machine slows them all, and each ratio is the median over the rounds.
"""

import argparse
import ctypes
import os
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from libsvm import svm, svmutil
from threadpoolctl import threadpool_info, threadpool_limits

from svmhtk import batch, kernels
from svmhtk.formats.libsvm import read_libsvm_model
from svmhtk.formats.parameters import read_parameters
from svmhtk.formats.script import read_script
from svmhtk.model import AcousticModel
from svmhtk.scoring import Scorer

Contender = tuple[Callable[[], object], int]  # one turn's work, and the frames in it


class BlockedNumpy:
    """Float32 margins by blocks of 256 frames and by class, then a batched float64 solve."""

    def __init__(self, path: Path) -> None:
        model = read_libsvm_model(str(path))
        self.gamma = np.float32(model.kernel_parameters["gamma"])
        edges = np.cumsum(model.class_sizes)[:-1]
        vectors = model.vectors[:, 1:].astype(np.float32)
        self.factors = [(2 * self.gamma * z.T).copy() for z in np.split(vectors, edges)]
        self.norms = [self.gamma * (z * z).sum(axis=1) for z in np.split(vectors, edges)]
        self.weights = np.split(model.coefficients.astype(np.float32), edges)
        self.rho = model.rho.astype(np.float32)
        assert model.sigmoids is not None
        self.slopes, self.intercepts = model.sigmoids

    def __call__(self, frames: np.ndarray) -> np.ndarray:
        blocks = range(0, len(frames), 256)
        return np.vstack([self.couple(self.margins(frames[at : at + 256])) for at in blocks])

    def margins(self, frames: np.ndarray) -> np.ndarray:
        x, k = frames.astype(np.float32), len(self.weights)
        x_norms = self.gamma * (x * x).sum(axis=1, keepdims=True)
        shares = np.empty((len(x), k, k - 1), np.float32)
        for own in range(k):
            values = x @ self.factors[own]
            values -= x_norms
            values -= self.norms[own]
            shares[:, own] = np.exp(values, out=values) @ self.weights[own]
        i, j = np.triu_indices(k, 1)
        return np.asarray(shares[:, i, j - 1] + shares[:, j, i] - self.rho)

    def couple(self, margins: np.ndarray) -> np.ndarray:
        k = len(self.weights)
        i, j = np.triu_indices(k, 1)
        first = (1 / (1 + np.exp(margins * self.slopes + self.intercepts))).clip(1e-7, 1 - 1e-7)
        r = np.zeros((len(margins), k, k))
        r[:, i, j], r[:, j, i] = first, 1 - first
        q = 1 - r * r.transpose(0, 2, 1)
        q[:, range(k), range(k)] += np.einsum("tji,tji->ti", r, r)
        p = np.linalg.solve(q, np.ones((len(margins), k, 1)))[..., 0]
        return np.asarray(np.log(p / p.sum(axis=1, keepdims=True)))


def libsvm_contender(path: Path, scaled: np.ndarray) -> Contender:
    """Only the library call of ``svm-predict -b 1`` is timed, not its parsing or printing."""
    model = svmutil.svm_load_model(str(path))
    rows = [svm.gen_svm_nodearray(frame.tolist())[0] for frame in scaled]
    out = (ctypes.c_double * model.get_nr_class())()
    return lambda: [svm.libsvm.svm_predict_probability(model, row, out) for row in rows], len(rows)


def score_list(scorer: Scorer, utterances: list[np.ndarray], threads: int) -> None:
    batch.run(lambda frames: (scorer.score(frames), 0.0), utterances, threads)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--rounds", type=int, default=15)
    args = parser.parse_args()
    model = AcousticModel.load(str(args.work / "model.svmhtk"))
    paths = [path for path, _ in read_script(str(args.work / "dev.scp"))]
    utterances = [read_parameters(path).frames for path in paths]
    frames = np.vstack(utterances)
    scaled = model.normalisation.apply(frames[::10][:2560])

    blocked = BlockedNumpy(args.work / "libsvm.model")
    contenders: dict[str, Contender] = {
        "LIBSVM": libsvm_contender(args.work / "libsvm.model", scaled[::10]),
        "blocked NumPy": (partial(blocked, scaled), len(scaled)),
    }
    for name in kernels.available():
        os.environ["SVMHTK_SIMD"] = name
        scorer = Scorer(model, model.scoring)
        difference = np.abs(scorer.score(frames[::10][:2560]).values - blocked(scaled)).max()
        print(f"{name} differs from blocked NumPy by at most {difference:.1e} in ln p")
        fastest = name == kernels.available()[0]
        subset = utterances if fastest else utterances[::4]
        for threads in (1, 2) if fastest else (1,):
            title = name if threads == 1 else f"{name}, 2 threads"
            contenders[title] = partial(score_list, scorer, subset, threads), sum(map(len, subset))

    times: dict[str, list[float]] = {name: [] for name in contenders}
    with threadpool_limits(1):
        for _ in range(args.rounds):
            for name, (work, count) in contenders.items():
                started = time.perf_counter()
                work()
                times[name].append((time.perf_counter() - started) / count * 1e6)

    def ratio(slow: str, fast: str) -> float:
        return statistics.median(np.divide(times[slow], times[fast]).tolist())

    blas = {info.get("architecture") for info in threadpool_info() if info["user_api"] == "blas"}
    print(f"{len(model.machine.expansion.vectors)} vectors; BLAS kernels: {blas}")
    print(f"{'':20}{'us/frame':>10}{'(best)':>10}{'x LIBSVM':>10}{'x NumPy':>10}")
    for name, spent in times.items():
        print(
            f"{name:20}{statistics.median(spent):10.1f}{min(spent):10.1f}"
            f"{ratio('LIBSVM', name):10.1f}{ratio('blocked NumPy', name):10.1f}"
        )
    best = kernels.available()[0]
    print(f"a second thread: {ratio(best, best + ', 2 threads'):.2f} times as fast")


if __name__ == "__main__":
    main()
