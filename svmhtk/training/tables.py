"""Choose, scale and label the frames of a table, so that another trainer's defaults suit it."""

from dataclasses import replace

import numpy as np

from svmhtk.acoustic.outline import ModelOutline
from svmhtk.corpus.labelled_frames import LabelledFrames
from svmhtk.training.data_checks import report_rare_classes, require_two_classes
from svmhtk.training.sampling import spread_evenly, standardisation


def balanced(data: LabelledFrames, frames_per_class: int | None, seed: int) -> LabelledFrames:
    """Return up to so many frames of each class, shuffled so that any part of them is a sample."""
    rng = np.random.default_rng(seed)
    rows = rng.permutation(spread_evenly(data.columns, frames_per_class, rng))
    return replace(data, frames=data.frames[rows], columns=data.columns[rows], utterances=None)


def outline_for(sample: LabelledFrames, *, first_label: int) -> ModelOutline:
    """Standardise the sample, for which LIBSVM's default gamma of 1 / dimension is right.

    The classes that have frames are numbered first, so a classifier's columns have no gaps.
    """
    counts = sample.frame_counts()
    require_two_classes(sample.classes, counts, sample.source)
    report_rare_classes(sample.classes, counts)
    ranks = np.argsort(np.argsort(counts == 0, kind="stable"))
    return ModelOutline(
        classes=sample.classes,
        class_labels=tuple((first_label + ranks).tolist()),
        front_end=sample.front_end,
        frame_period=sample.frame_period,
        normalisation=standardisation(sample.frames),
        priors=counts / counts.sum(),
        topology=sample.topology,
    )
