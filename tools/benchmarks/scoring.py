"""Time scoring, features in to log posteriors out, beside LIBSVM and blocked NumPy.

WORK is the folder that make_model.sh filled. The contenders take short runs on the same
AN4 dev utterances, so that a busy spell on the machine slows them all, and each ratio is
the median over the runs. For NumPy's best, leave OPENBLAS_CORETYPE unset.
"""

import argparse
import ctypes
import os
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from blocked_numpy import BlockedNumpy
from libsvm import svm, svmutil
from threadpoolctl import threadpool_info, threadpool_limits

from svmhtk.acoustic.machines.expansion_scorer import ExpansionScorer
from svmhtk.acoustic.model import ExpansionModel
from svmhtk.acoustic.storage import load_model
from svmhtk.formats.parameters import read_parameters
from svmhtk.formats.script import read_script
from svmhtk.runtime import instruction_sets
from svmhtk.runtime.resources import Resources

Utterances = list[np.ndarray]
Timer = Callable[[Utterances], float]  # returns microseconds a frame


def timed(work: Callable[[], object], frames: int) -> float:
    """Return the microseconds that ``work`` takes for each of its frames."""
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) / frames * 1e6


def libsvm_timer(path: Path, model: ExpansionModel) -> Timer:
    """Time only the library call, on every 50th frame: no scaling, parsing or printing."""
    machine = svmutil.svm_load_model(str(path))
    predict = partial(svm.libsvm.svm_predict_probability, machine)
    out = (ctypes.c_double * len(model.classes))()

    def timer(utterances: Utterances) -> float:
        scaled = model.normalisation.apply(np.vstack(utterances)[::50])
        rows = [svm.gen_svm_nodearray(frame)[0] for frame in scaled.tolist()]
        return timed(lambda: [predict(row, out) for row in rows], len(rows))

    return timer


def list_timer(score: Callable[[np.ndarray], object]) -> Timer:
    """Time ``score`` on each utterance in turn."""

    def timer(utterances: Utterances) -> float:
        frames = sum(len(utterance) for utterance in utterances)
        return timed(lambda: [score(utterance) for utterance in utterances], frames)

    return timer


def compare_threads(scorer: ExpansionScorer, utterances: Utterances, rounds: int) -> None:
    """Score the whole list through the thread pool, on two processors and on each alone.

    On a shared machine their speeds differ, so one thread's speed is the mean of the two.
    """
    allowed = os.sched_getaffinity(0)
    both = sorted(allowed)[:2]

    def speed(processors: list[int]) -> tuple[float, float]:
        """Return the lists scored in a second, and how many processors were busy."""
        os.sched_setaffinity(0, processors)
        started, began = time.process_time(), time.perf_counter()
        for _ in Resources(threads=len(processors)).map_in_order(scorer.score, utterances):
            pass
        wall = time.perf_counter() - began
        return 1 / wall, (time.process_time() - started) / wall

    gains, busy = [], []
    for _ in range(rounds):
        on_first, _ = speed(both[:1])
        on_both, busy_processors = speed(both)
        on_second, _ = speed(both[-1:])
        gains.append(2 * on_both / (on_first + on_second))
        busy.append(busy_processors)
    os.sched_setaffinity(0, allowed)
    gain, processors = spread(gains, digits=2), spread(busy, digits=2)
    print(f"a second thread: {gain} times as fast; busy processors: {processors}")


def spread(values: Iterable[float], digits: int = 1) -> str:
    """Format the median and the quartiles."""
    low, middle, high = np.percentile(list(values), [25, 50, 75])
    return f"{middle:.{digits}f} ({low:.{digits}f}-{high:.{digits}f})"


def compare(title: str, timers: dict[str, Timer], runs: list[Utterances]) -> None:
    """Print each contender's speed, and its ratios to LIBSVM and NumPy, which come first."""
    with threadpool_limits(1):
        table = np.array([[timer(turn) for timer in timers.values()] for turn in runs])
    print(f"{title:14}{'us a frame':>26}{'times LIBSVM':>22}{'times NumPy':>18}")
    for name, spent in zip(timers, table.T, strict=True):
        libsvm, numpy = table[:, 0] / spent, table[:, 1] / spent
        print(f"{name:14}{spread(spent):>26}{spread(libsvm):>22}{spread(numpy):>18}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--runs", type=int, default=60)
    args = parser.parse_args()
    path = str(args.work / "model.svmhtk")
    model = load_model(path).require_expansion(path, "timing")
    paths = [path for path, _ in read_script(str(args.work / "dev.scp"))]
    utterances = [read_parameters(path).frames for path in paths]
    blocked = BlockedNumpy(args.work / "libsvm.model")
    scorers = {}
    for name in instruction_sets.available():
        os.environ["SVMHTK_SIMD"] = name
        scorers[name] = ExpansionScorer(model, model.scoring)
        theirs = blocked(model.normalisation.apply(utterances[0]))
        np.testing.assert_allclose(scorers[name].score(utterances[0]).values, theirs, atol=1e-2)
    timers = {
        "LIBSVM": libsvm_timer(args.work / "libsvm.model", model),
        "blocked NumPy": list_timer(lambda frames: blocked(model.normalisation.apply(frames))),
        **{name: list_timer(scorer.score) for name, scorer in scorers.items()},
    }

    blas = {info.get("architecture") for info in threadpool_info() if info["user_api"] == "blas"}
    print(f"{len(model.machine.expansion.vectors)} vectors, BLAS for {blas}; median (quartiles)")
    shares = [utterances[turn % 15 :: 15] for turn in range(args.runs)]
    compare("frames joined", timers, [[np.vstack(share)] for share in shares])
    compare("by utterance", timers, shares)
    with_cvxpy = list_timer(ExpansionScorer(model, replace(model.scoring, solver="cvxpy")).score)
    runs = (with_cvxpy([frames[:50]]) for frames in utterances[:9])
    print(f"--solver cvxpy: {spread(runs, digits=0)} us a frame")
    compare_threads(scorers[instruction_sets.available()[0]], utterances, max(1, args.runs // 2))


if __name__ == "__main__":
    main()
