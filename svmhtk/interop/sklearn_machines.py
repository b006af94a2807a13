"""The machine of a fitted scikit-learn SVM, with any calibration that was fitted over it."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from svmhtk.acoustic.machines.expansion import Expansion, Kernel
from svmhtk.acoustic.machines.one_vs_one import OneVsOneMachine
from svmhtk.acoustic.machines.one_vs_rest import OneVsRestMachine
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.errors import mismatch
from svmhtk.formats.libsvm import KERNEL_FIELDS, LibsvmModel
from svmhtk.formats.tables import whole_number
from svmhtk.interop.libsvm_machines import machine_from_libsvm

PLACE = "the estimator"
_LINEAR_SVMS = ("LinearSVC", "SGDClassifier")
_OTHERWISE = "(convert --outside takes any classifier's scores)"


def machine_of(
    svm: Any, calibration: Any | None
) -> tuple[OneVsOneMachine | OneVsRestMachine, ScoringOptions]:
    """Return the machine, with the scoring that gives the calibration's ``predict_proba``."""
    slopes, intercepts = _calibration_terms(calibration)
    if type(svm).__name__ in _LINEAR_SVMS and hasattr(svm, "coef_"):
        return _linear(svm, slopes, intercepts)
    if not all(hasattr(svm, name) for name in ("dual_coef_", "n_support_", "classes_")):
        found = f"{type(svm).__name__}, or not fitted {_OTHERWISE}"
        raise mismatch(PLACE, "a fitted SVC, NuSVC, LinearSVC or SGDClassifier", found)
    if len(svm.n_support_) != len(svm.classes_) or not all(svm.n_support_):
        raise mismatch(PLACE, "support vectors in every class", "a class of zero weight (drop it)")
    layout = _as_libsvm(svm)
    machine = machine_from_libsvm(layout, layout.vectors)
    if machine.class_count > 2:
        machine = replace(
            machine,
            breaks_ties=bool(svm.break_ties),
            vote_slopes=tuple(np.resize(slopes, len(svm.classes_)).tolist()) if slopes else (),
            vote_intercepts=tuple(intercepts),
        )
    elif slopes:  # the one margin is the first class's, and the decision value the second's
        sigmoid = [slopes[0], -intercepts[0]] if intercepts else [-2 * slopes[0], 0.0]
        machine = replace(machine, sigmoids=np.array(sigmoid)[:, None])
    return machine, machine.default_scoring


def _calibration_terms(calibration: Any | None) -> tuple[list[float], list[float]]:
    """Return A and B of each sigmoid, or the one inverse temperature and no intercepts."""
    if calibration is None:
        return [], []
    fits = calibration.calibrators
    if calibration.method == "temperature":
        return [float(fits[0].beta_)], []
    if calibration.method != "sigmoid":
        found = f"{calibration.method!r}, which gives posteriors of 0 {_OTHERWISE}"
        raise mismatch(PLACE, "calibration by 'sigmoid' or 'temperature'", found)
    return [float(fit.a_) for fit in fits], [float(fit.b_) for fit in fits]


def _linear(
    svm: Any, slopes: list[float], intercepts: list[float]
) -> tuple[OneVsRestMachine, ScoringOptions]:
    normals = _dense(svm.coef_)
    bias = np.broadcast_to(svm.intercept_, len(normals)).astype(float)
    if len(normals) == 1:  # of two classes, only the second has an output
        normals, bias = np.vstack([-normals, normals]), np.append(-bias, bias)
        slopes, intercepts = slopes * 2, [*(-value for value in intercepts), *intercepts]
    # It keeps no support vectors. These axes stand in for them: like standardised frames, their
    # midpoints have a mean square of 1, which the decoder's default weights rely on.
    length = math.sqrt(2 * normals.shape[1])
    axes = length * np.eye(normals.shape[1])
    expansion = Expansion.from_matrix(Kernel("linear"), axes, normals.T / length)
    machine = OneVsRestMachine(
        expansion=replace(expansion, bias=bias),
        class_labels=tuple(_labels_of(svm)),
        sigmoids=np.array([slopes, intercepts]) if intercepts else None,
    )
    scale = slopes[0] if slopes and not intercepts else -ScoringOptions.slope
    method = "sigmoid" if intercepts else "softmax"
    return machine, ScoringOptions(method=method, softmax_scale=scale)


def _labels_of(svm: Any) -> list[int]:
    """Return its own labels if they are whole numbers, and otherwise number them from 1."""
    numbers = [whole_number(str(key)) for key in svm.classes_.tolist()]
    labels = [number for number in numbers if number is not None]
    return labels if len(set(labels)) == len(numbers) else list(range(1, len(numbers) + 1))


def _as_libsvm(svc: Any) -> LibsvmModel:
    kernel = "polynomial" if svc.kernel == "poly" else svc.kernel
    if not isinstance(kernel, str) or kernel not in KERNEL_FIELDS:
        raise mismatch(PLACE, "a linear, poly, rbf or sigmoid kernel", repr(svc.kernel))
    # Only _gamma holds the number that "scale" and "auto" came to.
    parameters = {"degree": svc.degree, "gamma": float(svc._gamma), "coef0": float(svc.coef0)}
    labels = _labels_of(svc)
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
