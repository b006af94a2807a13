"""Training data from a table."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from svmhtk.acoustic.outline import ModelOutline
from svmhtk.corpus.labelled_frames import LabelledFrames
from svmhtk.errors import SvmhtkError, listing, mismatch
from svmhtk.formats.classes import read_classes
from svmhtk.formats.config import Config
from svmhtk.formats.tables import Table, whole_number
from svmhtk.frontend.settings import FrontEnd
from svmhtk.hmm.topology import for_classes, left_to_right

log = logging.getLogger(__name__)

_MANY_CLASSES = 30
_UNKNOWN = -1  # in place of a column


def label_table(
    table: Table,
    config: Config,
    *,
    classes_path: str | None = None,
    mmf_paths: Sequence[str] = (),
    hmmlist_path: str | None = None,
) -> LabelledFrames:
    """Give each row its class. Classes follow ``classes_path``, or else their labels' order."""
    row_labels = _row_labels(table)
    spellings = sorted(set(row_labels), key=natural_order)
    if len(spellings) > max(_MANY_CLASSES, len(row_labels) / 2):
        found = f"{len(spellings)} in {len(row_labels)} rows (is --label-column right?)"
        raise mismatch(table.path, "labels that repeat", found)
    numbers = [number for number in map(whole_number, spellings) if number is not None]
    if len(numbers) == len(spellings):
        if classes_path:
            class_names = read_classes(classes_path, numbers)
        else:
            class_names = {number: str(number) for number in sorted(numbers)}
        spellings = [str(number) for number in class_names]
    elif classes_path:
        text = next(spelling for spelling in spellings if whole_number(spelling) is None)
        raise mismatch(table.path, "whole numbers as labels, for --classes to name", repr(text))
    else:
        class_names = dict(enumerate(spellings, start=1))
    column_of = {spelling: column for column, spelling in enumerate(spellings)}

    first_index = 0 if table.uses_index_zero else 1
    frames = table.values[:, first_index:] if table.indexed else table.values
    front_end = FrontEnd.from_config(config)
    if front_end.dimension not in (None, frames.shape[1]):
        expected = f"{front_end.dimension} features, as -C gives"
        raise mismatch(table.path, expected, frames.shape[1])
    try:
        topology, class_names = for_classes(
            class_names, classes_path or table.path, mmf_paths, hmmlist_path
        )
    except SvmhtkError as error:
        if classes_path or mmf_paths or hmmlist_path:
            raise
        # A table need not be speech, so its labels may only look like states.
        log.warning("%s; so each class is an HMM of one state", error)
        topology = left_to_right([f"{name}_s2" for name in class_names.values()], table.path)
    return LabelledFrames(
        source=table.path,
        frames=frames,
        columns=np.array([column_of[label] for label in row_labels]),
        classes=tuple(class_names.values()),
        class_labels=tuple(class_names),
        topology=topology,
        front_end=front_end.known(config),
        first_index=first_index,
        feature_names=table.feature_names,
    )


def table_like(
    table: Table, layout: LabelledFrames, *, skip_unknown: bool = False
) -> LabelledFrames:
    """Return a table's rows in the features and classes of ``layout``."""
    row_labels = _row_labels(table)
    frames = table.frames(layout.dimension, layout.first_index, layout.feature_names)
    spellings = table.spellings(layout.classes, layout.class_labels)
    column_of = {spelling: column for column, spelling in enumerate(spellings)}
    columns = np.array([column_of.get(label, _UNKNOWN) for label in row_labels])
    if unknown := sorted(set(row_labels) - set(spellings)):
        known = columns != _UNKNOWN
        if not skip_unknown or not known.any():
            raise mismatch(
                table.path, f"the model's labels ({listing(spellings)})", listing(unknown)
            )
        log.warning("%s: left out, as the model lacks them: %s", table.path, listing(unknown))
        frames, columns = frames[known], columns[known]
    return replace(layout, source=table.path, frames=frames, columns=columns, utterances=None)


def rows_for(model: ModelOutline, table: Table, *, skip_unknown: bool = False) -> LabelledFrames:
    """Return a table's rows in the classes of ``model``, and through its projection."""
    rows = table_like(table, LabelledFrames.empty_for(model), skip_unknown=skip_unknown)
    return replace(rows, frames=model.projected(rows.frames))


def _row_labels(table: Table) -> Sequence[str]:
    if table.labels is None:
        raise mismatch(table.path, "labels to train on", "--label-column none")
    return table.labels


def natural_order(name: str) -> tuple[list[str | int], str]:
    """Return a sort key that puts a_s9 before a_s10."""
    parts = re.split(r"([0-9]{1,9})", name)  # the numbers are at the odd positions
    return [int(part) if position % 2 else part for position, part in enumerate(parts)], name
