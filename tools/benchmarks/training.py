"""Time training beside LIBSVM, both on two threads, and compare what they learn.

WORK is the folder that make_model.sh filled. Each side gets the table in memory and is timed
until it has a model in memory. LIBSVM is the libsvm-official package, built with OpenMP.
"""

import argparse
import os
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import numpy as np
from libsvm import svmutil
from threadpoolctl import threadpool_info, threadpool_limits

from svmhtk.acoustic.machines.expansion import Expansion
from svmhtk.acoustic.machines.packing import pack
from svmhtk.acoustic.machines.protocol import ExpansionMachine
from svmhtk.acoustic.model import ExpansionModel
from svmhtk.acoustic.storage import load_model
from svmhtk.corpus.table_rows import label_table
from svmhtk.formats.config import Config
from svmhtk.formats.libsvm import read_libsvm_model
from svmhtk.formats.parameters import read_parameters
from svmhtk.formats.script import read_script
from svmhtk.formats.tables import read_table
from svmhtk.interop.libsvm_machines import machine_from_libsvm
from svmhtk.runtime import instruction_sets
from svmhtk.runtime.resources import Resources
from svmhtk.training.options import TrainingOptions
from svmhtk.training.trainer import train_model

Result = TypeVar("Result")
THREADS = 2
RESOURCES = Resources(threads=THREADS)
COST = 2.0
GAMMA = 0.025641


def timed(work: Callable[[], Result]) -> tuple[Result, float, float]:
    """Return the result of ``work``, its seconds, and how many processors were busy."""
    started, used = time.perf_counter(), time.process_time()
    result = work()
    seconds = time.perf_counter() - started
    return result, seconds, (time.process_time() - used) / seconds


def dual_objectives(expansion: Expansion) -> np.ndarray:
    """Return sum |w| - w'Kw / 2 for each machine, in float64, from the model alone."""
    objectives = []
    for span in map(slice, expansion.starts[:-1], expansion.starts[1:]):
        z, w = expansion.vectors[expansion.members[span]], expansion.weights[span]
        norms = (z * z).sum(axis=1)
        gram = np.exp(-expansion.kernel.gamma * (norms[:, None] + norms - 2 * z @ z.T))
        objectives.append(np.abs(w).sum() - w @ gram @ w / 2)
    return np.array(objectives)


def as_machine(libsvm_model: object) -> ExpansionMachine:
    """Convert a model that LIBSVM holds in memory."""
    with TemporaryDirectory() as folder:
        path = os.path.join(folder, "model")
        svmutil.svm_save_model(path, libsvm_model)
        model = read_libsvm_model(path)
    return machine_from_libsvm(model, model.vectors[:, 1:])


def compare_machines(ours: ExpansionModel, theirs: ExpansionMachine, frames: np.ndarray) -> None:
    """Print how far the two machines differ in their objectives and their predictions."""
    objectives, votes = [], []
    for machine in (ours.machine, theirs):
        objectives.append(dual_objectives(machine.expansion))
        packed = pack(machine.expansion, single_precision=False)
        winners = packed.map_margins(machine.winners, frames, RESOURCES)
        votes.append(np.array(machine.class_labels)[winners])
        print(f"{len(machine.expansion.vectors)} support vectors")
    gap = np.abs(objectives[0] / objectives[1] - 1).max()
    print(f"largest relative difference in a machine's dual objective: {gap:.1e}")
    print(f"the same prediction on {np.mean(votes[0] == votes[1]):.3%} of {len(frames)} dev frames")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    data = label_table(read_table(str(args.work / "table")), Config())
    problem = svmutil.svm_problem(*svmutil.svm_read_problem(str(args.work / "table")))
    options = TrainingOptions(cost=COST, gamma=GAMMA, standardise=False)
    threadpool_limits({"openmp": THREADS, "blas": 1})
    openmp = [info["num_threads"] for info in threadpool_info() if info["user_api"] == "openmp"]
    print(f"svmhtk on {instruction_sets.chosen()}; OpenMP threads: {openmp}")

    for calibration, flag in (("none", 0), ("platt", 1)):
        train_ours = partial(
            train_model, data, replace(options, calibration=calibration), RESOURCES
        )
        train_theirs = partial(svmutil.svm_train, problem, f"-q -c {COST} -g {GAMMA} -b {flag}")
        ratios = []
        for _ in range(args.runs):
            theirs, their_seconds, their_busy = timed(train_theirs)
            ours, our_seconds, our_busy = timed(train_ours)
            ratios.append(their_seconds / our_seconds)
            print(
                f"calibration {calibration}: LIBSVM {their_seconds:.1f} s on {their_busy:.1f} "
                f"processors, svmhtk {our_seconds:.2f} s on {our_busy:.1f}: {ratios[-1]:.1f} times"
            )
        print(f"calibration {calibration}: median {np.median(ratios):.1f} times as fast")

    paths = [path for path, _ in read_script(str(args.work / "dev.scp"))]
    frames = np.vstack([read_parameters(path).frames for path in paths])
    scaling = load_model(str(args.work / "model.svmhtk")).normalisation
    compare_machines(ours, as_machine(theirs), scaling.apply(frames))


if __name__ == "__main__":
    main()
