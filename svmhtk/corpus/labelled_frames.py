"""Frames with their classes, which is the form that all training data take."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from svmhtk.acoustic.outline import ModelOutline
from svmhtk.hmm.topology import Topology


@dataclass(frozen=True, kw_only=True)
class LabelledFrames:
    """Training data, with all that a model records about where they came from."""

    source: str  # for messages
    frames: np.ndarray  # (n, dimension)
    columns: np.ndarray  # (n,) each frame's class
    utterances: np.ndarray | None = None  # (n,) each frame's utterance; None for a table
    classes: tuple[str, ...]
    class_labels: tuple[int, ...]  # each class's number, as LIBSVM would know it
    topology: Topology
    front_end: dict[str, Any] = field(default_factory=dict)
    frame_period: int | None = None
    first_index: int = 1
    feature_names: tuple[str, ...] = ()  # if they came from a table with a header

    @classmethod
    def empty_for(cls, model: ModelOutline) -> "LabelledFrames":
        """Return no frames, in the features and classes of ``model``."""
        return cls(
            source="",
            frames=np.empty((0, model.input_dimension)),
            columns=np.empty(0, int),
            classes=model.classes,
            class_labels=model.class_labels,
            topology=model.topology,
            front_end=model.front_end,
            frame_period=model.frame_period,
            first_index=model.first_index,
            feature_names=model.feature_names,
        )

    @property
    def dimension(self) -> int:
        """The number of features in a frame."""
        return int(self.frames.shape[1])

    @property
    def is_speech(self) -> bool:
        """Whether the frames come from utterances or a front end, or their classes form HMMs."""
        has_chains = any(len(hmm.columns) > 1 for hmm in self.topology.hmms.values())
        return self.utterances is not None or bool(self.front_end) or has_chains

    def frame_counts(self) -> np.ndarray:
        """Return the number of frames of each class."""
        return np.bincount(self.columns, minlength=len(self.classes))

    def labels_of(self, columns: np.ndarray) -> tuple[int, ...]:
        """Return the labels of the classes in some columns."""
        return tuple(self.class_labels[column] for column in columns)
