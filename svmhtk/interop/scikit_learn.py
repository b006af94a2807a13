"""Make an acoustic model from a fitted scikit-learn SVM, or a pipeline that ends in one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from itertools import count
from typing import Any, cast

import numpy as np

from svmhtk.acoustic.machines.one_vs_one import OneVsOneMachine
from svmhtk.acoustic.model import ExpansionModel
from svmhtk.acoustic.outline import ModelOutline
from svmhtk.acoustic.priors import priors_shown_by
from svmhtk.errors import listing, mismatch
from svmhtk.formats.classes import are_few
from svmhtk.formats.config import Config
from svmhtk.formats.tables import plain_label
from svmhtk.frontend.normalisation import Normalisation
from svmhtk.frontend.projection import Projection
from svmhtk.frontend.settings import FrontEnd
from svmhtk.hmm import topology
from svmhtk.interop.libsvm_machines import imported_model, require_standardised
from svmhtk.interop.sklearn_machines import PLACE, machine_of

_SCALERS = ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler")


def convert_sklearn(
    estimator: Any,
    *,
    names: Mapping[Any, str] | None,
    config: Config,
    mmf_paths: Sequence[str],
    hmmlist_path: str | None,
) -> ExpansionModel:
    """Convert a classifier or a pipeline. ``names`` maps each of its labels to a class name."""
    (*steps, svm), calibration = _steps_of(estimator)
    machine, scoring = machine_of(svm, calibration)
    dimension, front_end = _inputs_of([*steps, svm]), FrontEnd.from_config(config)
    if front_end.dimension not in (None, dimension):
        raise mismatch(PLACE, f"{front_end.dimension} features, as the config gives", dimension)
    by_label = _named(dict(zip(svm.classes_.tolist(), machine.class_labels, strict=True)), names)
    hmms, by_label = topology.for_classes(by_label, "classes", mmf_paths, hmmlist_path)
    outline = ModelOutline(
        classes=tuple(by_label.values()),
        class_labels=tuple(by_label),
        front_end=front_end.known(config),
        normalisation=Normalisation.identity(dimension),
        topology=hmms,
    )
    if not machine.has_class_outputs:  # only those keep their support vectors
        priors = priors_shown_by(cast(OneVsOneMachine, machine), outline.class_labels)
        outline = replace(outline, priors=priors)
    return imported_model(machine, scoring, _followed_by(outline, steps), PLACE)


def convert_sklearn_of_table(estimator: Any, outline: ModelOutline) -> ExpansionModel:
    """Do the same for one that was fitted to the table that ``outline`` describes."""
    (*steps, svm), calibration = _steps_of(estimator)
    machine, scoring = machine_of(svm, calibration)
    if (dimension := _inputs_of([*steps, svm])) != outline.dimension:
        raise mismatch(PLACE, f"the table's {outline.dimension} features", dimension)
    if list(map(plain_label, map(str, svm.classes_))) != list(map(str, machine.class_labels)):
        raise mismatch(PLACE, "the table's own labels", listing(list(map(str, svm.classes_))))
    if not steps:
        require_standardised(machine.expansion.vectors, PLACE)
    return imported_model(machine, scoring, _followed_by(outline, steps), PLACE)


def _steps_of(estimator: Any) -> tuple[list[Any], Any | None]:
    """Return the steps inside pipelines, searches and calibrations, and the calibration if any."""
    if hasattr(estimator, "steps"):
        parts = [_steps_of(one) for _, one in estimator.steps if one not in (None, "passthrough")]
        return [step for steps, _ in parts for step in steps], parts[-1][1]
    if hasattr(estimator, "best_estimator_"):
        return _steps_of(estimator.best_estimator_)
    if hasattr(estimator, "calibrated_classifiers_"):
        calibration, *others = estimator.calibrated_classifiers_
        if others:
            found = f"an ensemble of {1 + len(others)} (fit it with ensemble=False)"
            raise mismatch(PLACE, "one SVM", found)
        steps, inner = _steps_of(calibration.estimator)
        if inner or getattr(steps[-1], "decision_function_shape", "ovr") != "ovr":
            expected = "one calibration, over decision_function_shape='ovr'"
            raise mismatch(PLACE, expected, "two, or one over 'ovo'")
        return steps, calibration
    if type(estimator).__name__ == "FrozenEstimator":
        return _steps_of(estimator.estimator)
    return [estimator], None


def _inputs_of(steps: list[Any]) -> int:
    if not hasattr(steps[0], "n_features_in_"):
        raise mismatch(PLACE, "a fitted first step", type(steps[0]).__name__)
    return int(steps[0].n_features_in_)


def _named(label_of: dict[Any, int], names: Mapping[Any, str] | None) -> dict[int, str]:
    """Return the name of each label. Classes that had no frames get spare labels."""
    if names is None:
        names = {key: plain_label(str(key)) for key in label_of}
    if not (
        isinstance(names, Mapping)
        and names.keys() >= label_of.keys()
        and len(set(names.values())) == len(names)
        and are_few(len(names) - len(label_of), len(names))
    ):
        expected = f"a dict with a name for each of {listing([repr(key) for key in label_of])}"
        raise mismatch("classes", expected, repr(names)[:100])
    spare = count(max(label_of.values()) + 1)
    return {label_of[key] if key in label_of else next(spare): name for key, name in names.items()}


def _followed_by(outline: ModelOutline, steps: list[Any]) -> ModelOutline:
    """Join the outline's scaling and a pipeline's affine steps into a projection and a scaling."""
    if not steps:
        return outline
    first, source = outline.normalisation, " and ".join(type(step).__name__ for step in steps)
    if all(type(step).__name__ in _SCALERS and not getattr(step, "clip", False) for step in steps):
        # Each maps a feature along a line, so the inputs that become 0 and 1 give the whole chain.
        points = np.array([np.zeros(outline.dimension), np.ones(outline.dimension)])
        for step in reversed(steps):
            points = step.inverse_transform(points)
        zero, one = first.invert(points)
        scaling = Normalisation(source, zero, gain=1 / (one - zero), offset=np.zeros(len(zero)))
        return replace(outline, normalisation=scaling)

    def transformed(points: np.ndarray) -> np.ndarray:
        outputs = reduce(lambda rows, step: step.transform(rows), steps, first.apply(points))
        return np.asarray(outputs, float)

    (shift,) = transformed(np.zeros((1, outline.dimension)))
    matrix = transformed(np.eye(outline.dimension)) - shift
    sizes = np.logspace(0, 7, 8)[:, None]  # the large ones show any clipping
    trials = sizes * np.random.default_rng(0).normal(size=(len(sizes), outline.dimension))
    expected = trials @ matrix + shift
    errors = np.linalg.norm(transformed(trials) - expected, axis=1)
    if not (errors <= 1e-4 * np.linalg.norm(expected, axis=1)).all():
        raise mismatch(PLACE, "affine steps before the SVM, such as scalers and PCA", source)
    centring = replace(Normalisation.identity(len(shift)), source=source, offset=shift)
    projection = Projection((0,), matrix.astype(np.float32))
    return replace(outline, projection=projection, normalisation=centring)
