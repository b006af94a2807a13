"""Training data from a table."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from svmhtk.errors import SvmhtkError, listing, mismatch
from svmhtk.formats.classes import read_classes
from svmhtk.formats.config import Config
from svmhtk.formats.tables import Table, whole_number
from svmhtk.frontend.settings import FrontEnd
from svmhtk.hmm import topology
from svmhtk.training.sampling import LabelledFrames

log = logging.getLogger(__name__)

_MANY_CLASSES = 30


def label_table(
    table: Table,
    config: Config,
    classes_path: str | None = None,
    mmf_paths: Sequence[str] = (),
    hmmlist_path: str | None = None,
) -> LabelledFrames:
    """Classes follow ``classes_path`` if there is one, and otherwise their labels' order."""
    if table.labels is None:
        raise mismatch(table.path, "labels to train on", "--label-column none")
    names = sorted(set(table.labels), key=natural_order)
    if len(names) > max(_MANY_CLASSES, len(table.labels) / 2):
        found = f"{len(names)} in {len(table.labels)} rows (is --label-column right?)"
        raise mismatch(table.path, "labels that repeat", found)
    numbers = [number for name in names if (number := whole_number(name)) is not None]
    if len(numbers) == len(names):
        labelled = {number: str(number) for number in sorted(numbers)}
        if classes_path:
            labelled = read_classes(classes_path, numbers)
        names = [str(number) for number in labelled]
    elif classes_path:
        text = next(name for name in names if whole_number(name) is None)
        raise mismatch(table.path, "whole numbers as labels, for --classes to name", repr(text))
    else:
        labelled = dict(enumerate(names, 1))
    column_of = {name: column for column, name in enumerate(names)}
    classes = tuple(labelled.values())

    first = 0 if table.uses_index_zero else 1
    frames = table.values[:, first:] if table.indexed else table.values
    front_end = FrontEnd.from_config(config)
    if front_end.dimension not in (None, frames.shape[1]):
        expected = f"{front_end.dimension} features, as -C gives"
        raise mismatch(table.path, expected, frames.shape[1])
    try:
        shapes = topology.for_classes(classes, classes_path or table.path, mmf_paths, hmmlist_path)
    except SvmhtkError as error:
        if classes_path or mmf_paths or hmmlist_path:
            raise
        # A table need not be speech, so its labels may only look like states.
        log.warning("%s; so each class is an HMM of one state", error)
        shapes = topology.left_to_right([f"{name}_s2" for name in classes], table.path)
    return LabelledFrames(
        *(table.path, frames, np.array([column_of[label] for label in table.labels]), None),
        *(classes, tuple(labelled)),
        shapes,
        front_end.known(config),
        first_index=first,
    )


def table_like(table: Table, layout: LabelledFrames, skip_unknown: bool = False) -> LabelledFrames:
    """A table's rows, in the features and classes of ``layout``."""
    if table.labels is None:
        raise mismatch(table.path, "labels to train on", "--label-column none")
    frames = table.frames(layout.frames.shape[1], layout.first_index)
    names = table.spellings(layout.classes, layout.labels)
    column_of = {name: column for column, name in enumerate(names)}
    columns = np.array([column_of.get(label, -1) for label in table.labels])
    if unknown := sorted(set(table.labels) - set(names)):
        if not skip_unknown or (columns < 0).all():
            raise mismatch(table.path, f"the model's labels ({listing(names)})", listing(unknown))
        log.warning("%s: left out, as the model lacks them: %s", table.path, listing(unknown))
        frames, columns = frames[columns >= 0], columns[columns >= 0]
    return replace(layout, source=table.path, frames=frames, columns=columns, utterances=None)


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sort key that puts a_s9 before a_s10."""
    parts = re.split(r"([0-9]{1,9})", name)
    return [int(part) if n % 2 else part for n, part in enumerate(parts)], name
