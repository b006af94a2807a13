"""Between LIBSVM's layout of coefficients and a one-vs-one machine.

LIBSVM gives each vector one coefficient for every class but its own. The machine gives each pair
of classes a list of its vectors.
"""

import logging
from typing import Any

import numpy as np

from svmhtk.acoustic.machines.expansion import Expansion, Kernel
from svmhtk.acoustic.machines.one_vs_one import OneVsOneMachine
from svmhtk.acoustic.machines.packing import single_precision_suffices
from svmhtk.acoustic.model import AcousticModel, ExpansionModel
from svmhtk.acoustic.priors import corrected_for, priors_shown_by
from svmhtk.errors import listing
from svmhtk.formats.libsvm import KERNEL_FIELDS, LibsvmModel

log = logging.getLogger(__name__)


def machine_from_libsvm(svm: LibsvmModel, vectors: np.ndarray) -> OneVsOneMachine:
    """Build the machine. ``vectors`` are the model's, with exactly one column for each feature."""
    classes = len(svm.labels)
    members, slots = svm.coefficients.nonzero()
    vector_class = np.repeat(np.arange(classes), svm.class_sizes)[members]
    competitor = slots + (slots >= vector_class)  # the slots skip the vector's own class
    first, second = np.minimum(vector_class, competitor), np.maximum(vector_class, competitor)
    pairs_before_first = first * (2 * classes - first - 1) // 2
    pairs = pairs_before_first + second - first - 1
    order = np.argsort(pairs, kind="stable")
    given = svm.kernel_parameters
    expansion = Expansion(
        kernel=Kernel(
            svm.kernel,
            gamma=given.get("gamma", 1.0),
            coef0=given.get("coef0", 0.0),
            degree=int(given.get("degree", 1)),
        ),
        vectors=vectors,
        starts=np.searchsorted(pairs[order], np.arange(len(svm.rho) + 1)),
        members=members[order].astype(np.int32),
        weights=svm.coefficients[members, slots][order],
        bias=-svm.rho,
    )
    return OneVsOneMachine(
        expansion=expansion,
        class_labels=tuple(svm.labels),
        class_sizes=tuple(svm.class_sizes.tolist()),
        sigmoids=svm.sigmoids,
        single_precision=single_precision_suffices(expansion),
    )


def imported_model(
    machine: OneVsOneMachine,
    names: dict[int, str],
    source: str,
    priors: np.ndarray | None = None,
    **parts: Any,
) -> ExpansionModel:
    """Return the model of another program's SVM, whose labels have these ``names``."""
    if untrained := [name for label, name in names.items() if label not in machine.class_labels]:
        message = "%s saw no frames of %d of the classes, which will score below all others: %s"
        log.warning(message, source, len(untrained), listing(untrained))
    if priors is None:
        priors = priors_shown_by(machine, tuple(names))
    return AcousticModel(
        classes=tuple(names.values()),
        class_labels=tuple(names),
        machine=machine,
        scoring=corrected_for(priors, machine.default_scoring),
        priors=priors,
        **parts,
    )


def machine_to_libsvm(machine: OneVsOneMachine, first_index: int) -> LibsvmModel:
    """Lay out a machine as LIBSVM does, numbering the features from ``first_index``."""
    expansion, kernel = machine.expansion, machine.expansion.kernel
    first, second = np.triu_indices(machine.class_count, k=1)
    pairs = np.repeat(np.arange(len(expansion.bias)), np.diff(expansion.starts))
    vector_class = machine.vector_classes()[expansion.members]
    competitor = np.where(vector_class == first[pairs], second[pairs], first[pairs])
    slots = np.where(competitor < vector_class, competitor, competitor - 1)
    coefficients = np.zeros((len(expansion.vectors), machine.class_count - 1))
    coefficients[expansion.members, slots] = expansion.weights
    return LibsvmModel(
        kernel=kernel.name,
        kernel_parameters={name: getattr(kernel, name) for name in KERNEL_FIELDS[kernel.name]},
        labels=list(machine.class_labels),
        class_sizes=np.array(machine.class_sizes),
        vectors=np.pad(expansion.vectors, ((0, 0), (first_index, 0))),
        coefficients=coefficients,
        rho=-expansion.bias,
        sigmoids=machine.sigmoids,
        uses_index_zero=first_index == 0,
    )
