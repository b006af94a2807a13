"""A machine that passes another classifier's scores through, as log posteriors."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from svmhtk.acoustic.machines.protocol import StoredMachine
from svmhtk.acoustic.machines.scorer import ClassScores, Scorer
from svmhtk.acoustic.machines.weighting import Weighting
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.errors import mismatch
from svmhtk.frontend.reader import LOG_ZERO
from svmhtk.hmm.word_weights import FOR_FRAME_SCORES, SCALE_FOR_POSTERIORS
from svmhtk.runtime.resources import ONE_THREAD, Resources

if TYPE_CHECKING:
    from svmhtk.acoustic.model import AcousticModel

# Each kind, with the range of scores that the decoder's default weights assume for it.
KINDS = {"log-posteriors": 9.0, "posteriors": 9.0, "logits": 9.0, "log-likelihoods": 18.0}
_TOLERANCE = 0.02  # in a frame's total probability: enough for 16 bits, or for three decimals
_LEAST_POSTERIOR = 1e-20  # in place of 0, so that every path can still be compared


@dataclass(frozen=True, kw_only=True)
class OutsideMachine:
    """Takes one value for each class that the classifier was trained on, in their order."""

    type: ClassVar[str] = "outside scores"
    plain_method: ClassVar[str] = "softmax"
    has_expansion: ClassVar[bool] = False
    takes_scores: ClassVar[bool] = True

    kind: str
    class_labels: tuple[int, ...]

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise ValueError(f"the kind of scores is {self.kind!r}")

    @property
    def dimension(self) -> int:
        """The number of values that it takes for each frame."""
        return len(self.class_labels)

    def logs(self, values: np.ndarray, source: str) -> np.ndarray:
        """Return one utterance's values as logarithms, and refuse any of another kind."""
        values = values.astype(float)
        are_posteriors = (values.min(axis=1) >= 0) & _is_one(values.sum(axis=1))
        if self.kind == "posteriors":
            self._require(are_posteriors, "from 0 to 1, with a sum of 1", values, source)
            return np.asarray(np.log(np.maximum(values, _LEAST_POSTERIOR)))
        if self.kind == "log-posteriors":
            self._require(_are_log_posteriors(values), "whose powers of e sum to 1", values, source)
        elif are_posteriors.all():
            self._require(~are_posteriors, "which are logarithms", values, source)
        floors = values.max(axis=1, keepdims=True) + np.log(_LEAST_POSTERIOR)
        return np.where(values < LOG_ZERO / 2, floors, values)

    def require_support_for(self, method: str, source: str) -> None:
        """Refuse the methods that need an SVM's margins."""
        if method != self.plain_method:
            raise mismatch(source, f"an SVM for --method {method}", self.type)

    def scorer(self, model: AcousticModel[OutsideMachine], options: ScoringOptions) -> Scorer:
        """Return the scorer of the model that has this machine."""
        return OutsideScorer(model, options)

    def summary(self) -> dict[str, object]:
        """Return the machine's rows in the output of ``info``."""
        return {"Machines": f"none: it takes {self.kind} of {self.dimension} classes"}

    def stored(self) -> StoredMachine:
        """Return what a model file must keep of the machine."""
        description = {"type": self.type, "kind": self.kind, "labels": self.class_labels}
        return StoredMachine(description, arrays={})

    @classmethod
    def restored(cls, stored: StoredMachine) -> OutsideMachine:
        """Rebuild a machine from a model file."""
        description = stored.description
        return cls(kind=description["kind"], class_labels=tuple(description["labels"]))

    def _require(self, fits: np.ndarray, meaning: str, values: np.ndarray, source: str) -> None:
        if fits.all():
            return
        frame = values[fits.argmin()]
        found = f"values from {frame.min():.3g} to {frame.max():.3g} that sum to {frame.sum():.3g}"
        raise mismatch(
            f"{source}: frame {fits.argmin()}",
            f"{self.kind}, {meaning}",
            f"{found} (convert --outside {_likely_kind(values)}?)",
        )


class OutsideScorer(Scorer):
    """Normalises each frame, which changes no path's rank, and applies the scale and priors."""

    _weight_rule = FOR_FRAME_SCORES
    _usual_grammar_scale = SCALE_FOR_POSTERIORS

    model: AcousticModel[OutsideMachine]

    def __init__(self, model: AcousticModel[OutsideMachine], options: ScoringOptions) -> None:
        self.model, self.options = model, options
        self._weighting = Weighting(model, options)

    @property
    def score_range(self) -> float:
        """That which is usual for the kind, since the model has nothing to measure it on."""
        return KINDS[self.model.machine.kind] * self.options.softmax_scale * self._weighting.gain

    def score(
        self, frames: np.ndarray, source: str = "frames", *, resources: Resources = ONE_THREAD
    ) -> ClassScores:
        return ClassScores(self._weighting.apply(self._log_posteriors(frames, source)))

    def compact(self, features: np.ndarray, source: str, resources: Resources) -> ClassScores:
        logs = self._log_posteriors(features, source)
        return ClassScores(self._weighting.apply(logs, shifted=True))

    def _log_posteriors(self, values: np.ndarray, source: str) -> np.ndarray:
        logs = self.options.softmax_scale * self.model.machine.logs(values, source)
        return np.ascontiguousarray(logs - _log_totals(logs)[:, None])


def _log_totals(logs: np.ndarray) -> np.ndarray:
    top = logs.max(axis=1)
    return np.asarray(top + np.log(np.exp(logs - top[:, None]).sum(axis=1)))


def _is_one(totals: np.ndarray) -> np.ndarray:
    return np.asarray(np.abs(totals - 1) <= _TOLERANCE)


def _are_log_posteriors(values: np.ndarray) -> np.ndarray:
    return np.asarray(np.abs(_log_totals(values)) <= _TOLERANCE)


def _likely_kind(values: np.ndarray) -> str:
    if values.min() >= 0 and _is_one(values.sum(axis=1)).all():
        return "posteriors"
    return "log-posteriors" if _are_log_posteriors(values).all() else "logits or log-likelihoods"
