"""Classify the rows of a table, as svm-predict does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from svmhtk.acoustic.machines.packing import pack
from svmhtk.acoustic.machines.weighting import Weighting
from svmhtk.acoustic.model import ExpansionModel
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.errors import mismatch
from svmhtk.formats.tables import Table
from svmhtk.formats.text import quote
from svmhtk.frontend.normalisation import RANGES
from svmhtk.runtime.resources import Resources


@dataclass(frozen=True, kw_only=True)
class Predictions:
    """The class that a model gives each row of a table."""

    names: list[str]  # of the model's classes, as the table spells them
    columns: np.ndarray  # (rows,) each row's class
    posteriors: np.ndarray | None = None  # (rows, classes)

    def count_right(self, labels: Sequence[str]) -> int:
        """Count the rows whose prediction is their label."""
        pairs = zip(self.columns.tolist(), labels, strict=True)
        return sum(self.names[column] == label for column, label in pairs)

    def lines(self) -> Iterator[str]:
        """Yield the lines of svm-predict's output file."""
        if self.posteriors is None:
            yield from (self.names[column] for column in self.columns)
            return
        names = [quote(name, octal=False) if len(name.split()) > 1 else name for name in self.names]
        yield " ".join(["labels", *names])
        for column, row in zip(self.columns, self.posteriors, strict=True):
            yield " ".join([names[column], *np.char.mod("%g", row)])


def classify(
    model: ExpansionModel, table: Table, options: ScoringOptions | None, resources: Resources
) -> Predictions:
    """Choose each row's most probable class by ``options``, or without them by vote."""
    machine = model.machine
    packed = pack(machine.expansion, single_precision=False, scaling=model.normalisation)
    frames = table.frames(
        model.input_dimension,
        model.first_index,
        model.feature_names,
        drops_others=model.normalisation.source == RANGES,
    )
    frames = model.projected(frames)
    names = table.spellings(model.classes, model.class_labels)

    def finite(margins: np.ndarray) -> np.ndarray:
        if not np.isfinite(margins).all():
            raise mismatch(table.path, "finite margins", "an overflow (are the values scaled?)")
        return margins

    if options is None:
        votes = packed.map_margins(
            lambda margins: machine.winners(finite(margins)), frames, resources
        )
        return Predictions(names=names, columns=model.machine_columns[votes])

    rule = machine.rule(options.unweighted())
    weighting = Weighting(model, options.unweighted())

    def log_posteriors(margins: np.ndarray) -> np.ndarray:
        return weighting.apply(rule.logs(finite(margins)))

    logs = packed.map_margins(log_posteriors, frames, resources)
    return Predictions(names=names, columns=logs.argmax(axis=1), posteriors=np.exp(logs))
