"""Classify the rows of a table, as svm-predict does."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from svmhtk import batch
from svmhtk.errors import mismatch
from svmhtk.formats.tables import Table, whole_number
from svmhtk.machines.packing import PackedMachine, pack
from svmhtk.model import AcousticModel
from svmhtk.posteriors.options import ScoringOptions
from svmhtk.scoring import Finisher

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
    return batch.map_in_order(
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

    frames = _frames(model, table)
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


def class_spellings(model: AcousticModel, table: Table) -> list[str]:
    """How the table writes each class: by its name, or by its LIBSVM label."""
    labels = set(table.labels or ())
    numeric = bool(labels) and all(whole_number(label) is not None for label in labels)
    if numeric and (table.indexed or labels.isdisjoint(model.classes)):
        return [str(label) for label in model.class_labels]
    return list(model.classes)


def _frames(model: AcousticModel, table: Table) -> np.ndarray:
    values, size = table.values, model.dimension
    if not table.indexed:
        if values.shape[1] != size:
            unlabelled = table.labels is not None and values.shape[1] == size - 1
            advice = " (with no labels, give --label-column none)" if unlabelled else ""
            raise mismatch(table.path, f"{size} features", f"{values.shape[1]}{advice}")
        return values
    first, last = model.first_index, model.first_index + size - 1
    if (first and table.uses_index_zero) or values.shape[1] - 1 > last:
        found = values.shape[1] - 1 if values.shape[1] - 1 > last else 0
        raise mismatch(table.path, f"indices from {first} to {last}", f"index {found}")
    return np.pad(values, ((0, 0), (0, last + 1 - values.shape[1])))[:, first:]
