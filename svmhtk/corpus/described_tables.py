"""Tables of labelled frames for other trainers, with the description that undoes their scaling."""

import os
from dataclasses import replace

import numpy as np

from svmhtk.acoustic.outline import ModelOutline
from svmhtk.acoustic.storage import description_path, load_description, save_description
from svmhtk.corpus.labelled_frames import LabelledFrames
from svmhtk.formats.tables import Table, read_table, write_table


def write_described_table(path: str, data: LabelledFrames, outline: ModelOutline) -> None:
    """Write the frames in the scaling and the labels of ``outline``, and that beside them.

    An earlier description goes first, so that a kill leaves none beside other rows.
    """
    labels = np.array(outline.class_labels)
    if os.path.exists(description_path(path)):
        os.unlink(description_path(path))
    by_label = [outline.classes[column] for column in np.argsort(labels)]
    write_table(path, labels[data.columns], outline.normalisation.apply(data.frames), by_label)
    save_description(outline, path)


def read_unscaled_table(path: str, label_column: str | None) -> tuple[Table, ModelOutline | None]:
    """Read any table. One that has a description gets its features back, and comes with that."""
    table = read_table(path, label_column)
    if not os.path.exists(description_path(path)):
        return table, None
    outline = load_description(path)
    frames = outline.normalisation.invert(table.frames(outline.dimension, first_index=1))
    return replace(table, values=np.pad(frames, ((0, 0), (1, 0))), indexed=True), outline
