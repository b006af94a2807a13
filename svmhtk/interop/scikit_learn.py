"""Make an acoustic model from a fitted scikit-learn SVC or NuSVC."""

import logging
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np

from svmhtk.acoustic.model import ExpansionModel
from svmhtk.errors import listing, mismatch
from svmhtk.formats.classes import are_few
from svmhtk.formats.config import Config
from svmhtk.formats.libsvm import KERNEL_FIELDS, LibsvmModel
from svmhtk.formats.tables import plain_label, whole_number
from svmhtk.frontend.normalisation import Normalisation
from svmhtk.frontend.settings import FrontEnd
from svmhtk.hmm import topology
from svmhtk.interop.libsvm_machines import imported_model, machine_from_libsvm

log = logging.getLogger(__name__)

_PLACE = "the estimator"
_AFFINE_SCALERS = ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler")


def convert_sklearn(
    estimator: Any,
    *,
    names: Mapping[Any, str] | None,
    config: Config,
    mmf_paths: Sequence[str],
    hmmlist_path: str | None,
) -> ExpansionModel:
    """Convert a classifier or a pipeline. ``names`` maps each of its labels to a class name."""
    *scalers, svc = _steps_of(estimator)
    if not hasattr(svc, "dual_coef_") or not hasattr(svc, "classes_"):
        raise mismatch(_PLACE, "a fitted SVC or NuSVC", f"{type(svc).__name__}, or not fitted")
    if len(svc.n_support_) != len(svc.classes_) or not all(svc.n_support_):
        raise mismatch(_PLACE, "support vectors in every class", "a class of zero weight (drop it)")
    svm = _as_libsvm(svc)
    dimension = svm.vectors.shape[1]
    front_end = FrontEnd.from_config(config)
    if front_end.dimension not in (None, dimension):
        raise mismatch(_PLACE, f"{front_end.dimension} features, as the config gives", dimension)

    label_of = dict(zip(svc.classes_.tolist(), svm.labels, strict=True))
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
    spare_labels = count(max(svm.labels) + 1)  # for the classes that had no frames
    by_label = {
        label_of[key] if key in label_of else next(spare_labels): name
        for key, name in names.items()
    }
    hmms, by_label = topology.for_classes(by_label, "classes", mmf_paths, hmmlist_path)
    machine = machine_from_libsvm(svm, svm.vectors)
    known, scaling = front_end.known(config), _normalisation(scalers, dimension)
    return imported_model(
        machine, by_label, _PLACE, front_end=known, normalisation=scaling, topology=hmms
    )


def _steps_of(estimator: Any) -> list[Any]:
    """Return the scalers and the classifier inside pipelines, searches and calibrations."""
    if hasattr(estimator, "steps"):
        steps = [step for _, step in estimator.steps if step not in (None, "passthrough")]
        return [inner for step in steps for inner in _steps_of(step)]
    if hasattr(estimator, "best_estimator_"):
        return _steps_of(estimator.best_estimator_)
    if hasattr(estimator, "calibrated_classifiers_"):
        first, *others = estimator.calibrated_classifiers_
        if others:
            raise mismatch(_PLACE, "one SVC", f"an ensemble of {1 + len(others)} (ensemble=False)")
        log.warning("%s: its SVC is imported, and its calibration is not", _PLACE)
        return _steps_of(first.estimator)
    if type(estimator).__name__ == "FrozenEstimator":
        return _steps_of(estimator.estimator)
    return [estimator]


def _as_libsvm(svc: Any) -> LibsvmModel:
    kernel = "polynomial" if svc.kernel == "poly" else svc.kernel
    if not isinstance(kernel, str) or kernel not in KERNEL_FIELDS:
        raise mismatch(_PLACE, "a linear, poly, rbf or sigmoid kernel", repr(svc.kernel))
    # Only _gamma holds the number that "scale" and "auto" came to.
    parameters = {"degree": svc.degree, "gamma": float(svc._gamma), "coef0": float(svc.coef0)}
    numbers = [whole_number(str(key)) for key in svc.classes_.tolist()]
    labels = [number for number in numbers if number is not None]
    if len(set(labels)) < len(numbers):
        labels = list(range(1, len(numbers) + 1))
    sign = -1 if len(labels) == 2 else 1  # scikit-learn flips both signs for two classes
    sigmoids = np.array([svc._probA, svc._probB])  # the public names are deprecated
    return LibsvmModel(
        kernel=kernel,
        kernel_parameters={name: parameters[name] for name in KERNEL_FIELDS[kernel]},
        labels=labels,
        class_sizes=np.array(svc.n_support_),
        vectors=_dense(svc.support_vectors_),
        coefficients=sign * _dense(svc.dual_coef_).T,
        rho=-sign * svc.intercept_,
        sigmoids=sigmoids if sigmoids.size else None,
        uses_index_zero=False,
    )


def _dense(matrix: Any) -> np.ndarray:
    return np.array(matrix.toarray() if hasattr(matrix, "toarray") else matrix, np.float64)


def _normalisation(scalers: list[Any], dimension: int) -> Normalisation:
    """Join a chain of scalers into one scaling.

    Each scaler maps a feature along a line, so the inputs that become 0 and 1 give the whole chain.
    """
    if not scalers:
        return Normalisation.identity(dimension)
    points = np.array([np.zeros(dimension), np.ones(dimension)])
    for scaler in reversed(scalers):
        if type(scaler).__name__ not in _AFFINE_SCALERS or getattr(scaler, "clip", False):
            expected = f"only {', '.join(_AFFINE_SCALERS)} before the SVC, without clipping"
            raise mismatch(_PLACE, expected, " ".join(repr(scaler).split()))
        points = scaler.inverse_transform(points)
    becomes_zero, becomes_one = points
    return Normalisation(
        source=" and ".join(type(scaler).__name__ for scaler in scalers),
        origin=becomes_zero,
        gain=1 / (becomes_one - becomes_zero),
        offset=np.zeros(dimension),
    )
