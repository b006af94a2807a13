"""Make an acoustic model from a fitted scikit-learn SVC or NuSVC."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from svmhtk.acoustic.machines.one_vs_one import PairwiseMachine
from svmhtk.acoustic.model import AcousticModel
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.errors import listing, mismatch
from svmhtk.formats.config import Config
from svmhtk.formats.libsvm import KERNEL_FIELDS, LibsvmModel
from svmhtk.formats.tables import whole_number
from svmhtk.frontend.normalisation import Normalisation
from svmhtk.frontend.settings import FrontEnd
from svmhtk.hmm import topology

_PLACE = "the estimator"
_AFFINE_SCALERS = ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler")


def convert_sklearn(
    estimator: Any,
    names: Mapping[Any, str] | None,
    config: Config,
    mmf_paths: Sequence[str],
    hmmlist_path: str | None,
) -> AcousticModel:
    steps = [step for _, step in getattr(estimator, "steps", [(None, estimator)])]
    *scalers, svc = (step for step in steps if step not in (None, "passthrough"))
    if not hasattr(svc, "dual_coef_") or not hasattr(svc, "classes_"):
        raise mismatch(_PLACE, "a fitted SVC or NuSVC", f"{type(svc).__name__}, or not fitted")
    svm = _as_libsvm(svc)
    dimension, front_end = svm.vectors.shape[1], FrontEnd.from_config(config)
    if front_end.dimension not in (None, dimension):
        raise mismatch(_PLACE, f"{front_end.dimension} features, as the config gives", dimension)

    label_of = dict(zip(svc.classes_.tolist(), svm.labels, strict=True))
    if names is None:
        names = {key: _plain_name(key) for key in label_of}
    complete = isinstance(names, Mapping) and names.keys() == label_of.keys()
    if not complete or len(set(names.values())) != len(names):
        expected = f"a dict with a name for each of {listing([repr(key) for key in label_of])}"
        raise mismatch("classes", expected, repr(names)[:100])
    classes = tuple(names.values())
    return AcousticModel(
        classes,
        tuple(label_of[key] for key in names),
        PairwiseMachine.from_libsvm(svm, svm.vectors),
        _normalisation(scalers, dimension),
        topology.for_classes(classes, "classes", mmf_paths, hmmlist_path),
        front_end.known(config),
        None,
        ScoringOptions("fixed-sigmoid" if svm.sigmoids is None else "platt"),
    )


def _plain_name(key: object) -> str:
    return str(key if (number := whole_number(str(key))) is None else number)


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
        kernel,
        {name: parameters[name] for name in KERNEL_FIELDS[kernel]},
        labels,
        np.array(svc.n_support_),
        _dense(svc.support_vectors_),
        sign * _dense(svc.dual_coef_).T,
        -sign * svc.intercept_,
        sigmoids if sigmoids.size else None,
        uses_index_zero=False,
    )


def _dense(matrix: Any) -> np.ndarray:
    return np.array(matrix.toarray() if hasattr(matrix, "toarray") else matrix, np.float64)


def _normalisation(scalers: list[Any], dimension: int) -> Normalisation:
    """Each scaler maps a feature along a line, so two points give the whole chain."""
    if not scalers:
        return Normalisation.identity(dimension)
    points = np.outer([0.0, 1.0], np.ones(dimension))
    for scaler in reversed(scalers):
        if type(scaler).__name__ not in _AFFINE_SCALERS or getattr(scaler, "clip", False):
            expected = f"only {', '.join(_AFFINE_SCALERS)} before the SVC, without clipping"
            raise mismatch(_PLACE, expected, " ".join(repr(scaler).split()))
        points = scaler.inverse_transform(points)
    source = " and ".join(type(scaler).__name__ for scaler in scalers)
    return Normalisation(source, points[0], 1 / (points[1] - points[0]), np.zeros(dimension))
