"""Classify the rows of a table, as svm-predict does."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from svmhtk.acoustic.machines.packing import PackedMachine, pack
from svmhtk.acoustic.model import AcousticModel
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.acoustic.scorer import Finisher
from svmhtk.errors import mismatch
from svmhtk.formats.tables import Table
from svmhtk.runtime import parallel

Result = TypeVar("Result")

_BLOCK_FRAMES = 192


@dataclass(frozen=True)
class Predictions:
    columns: np.ndarray  # (rows,) each row's class
    posteriors: np.ndarray | None  # (rows, classes)


def margin_blocks(
    machine: PackedMachine, frames: np.ndarray, threads: int, use: Callable[[np.ndarray], Result]
) -> Iterator[Result]:
    """Yield ``use`` of each block's margins, in order."""
    starts = range(0, len(frames), _BLOCK_FRAMES)
    return parallel.map_in_order(
        lambda first: use(machine.margins(frames[first : first + _BLOCK_FRAMES])), starts, threads
    )


def classify(
    model: AcousticModel, table: Table, options: ScoringOptions | None, threads: int
) -> Predictions:
    """With ``options``, choose the most probable class. Without, take the machine's vote."""
    machine = model.machine
    packed = pack(machine.expansion, single_precision=False, scaling=model.normalisation)

    def finite(margins: np.ndarray) -> np.ndarray:
        if not np.isfinite(margins).all():
            raise mismatch(table.path, "finite margins", "an overflow (are the values scaled?)")
        return margins

    frames = table.frames(model.dimension, model.first_index)
    if options is None:
        columns = np.array([model.class_labels.index(label) for label in machine.labels])
        votes = margin_blocks(packed, frames, threads, lambda f: machine.winners(finite(f)))
        return Predictions(columns[np.concatenate(list(votes))], None)
    # The decoder's scale and priors are no part of a posterior.
    plain = replace(options, log_base=np.e, acoustic_scale=1.0, prior_weight=0.0)
    rule, finish = model.rule(plain), Finisher(model, plain)
    blocks = margin_blocks(packed, frames, threads, lambda f: finish(rule.logs(finite(f))))
    logs = np.vstack(list(blocks))
    return Predictions(logs.argmax(axis=1), np.exp(logs))
