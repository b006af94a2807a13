"""Between LIBSVM's layout of coefficients and a one-vs-one machine.

LIBSVM gives each vector one coefficient for every class but its own. The machine gives each pair
of classes a list of its vectors.
"""

import logging
from dataclasses import replace

import numpy as np

from svmhtk.acoustic.machines.expansion import Expansion, Kernel
from svmhtk.acoustic.machines.one_vs_one import OneVsOneMachine
from svmhtk.acoustic.machines.packing import single_precision_suffices
from svmhtk.acoustic.machines.protocol import ExpansionMachine
from svmhtk.acoustic.model import AcousticModel, AnyModel, ExpansionModel
from svmhtk.acoustic.outline import ModelOutline
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.acoustic.priors import corrected_for
from svmhtk.errors import listing, mismatch
from svmhtk.formats.libsvm import KERNEL_FIELDS, LibsvmModel

log = logging.getLogger(__name__)

_LEAST_SIZE = 0.5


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
    machine: ExpansionMachine, scoring: ScoringOptions, outline: ModelOutline, source: str
) -> ExpansionModel:
    """Return the model of another program's SVM, which ``source`` names in messages."""
    if unknown := sorted(set(machine.class_labels) - set(outline.class_labels)):
        raise mismatch(source, "the labels of its table", listing(list(map(str, unknown))))
    if outline.priors is not None:
        priors = outline.priors * np.isin(outline.class_labels, machine.class_labels)
        outline = replace(outline, priors=priors / priors.sum())
        scoring = corrected_for(priors / priors.sum(), scoring)
    model = AcousticModel(**outline.parts(), machine=machine, scoring=scoring)
    report_untrained(model, source)
    return model


def report_untrained(model: AnyModel, source: str) -> None:
    """Warn of the classes that an imported classifier never saw."""
    if untrained := model.untrained_classes:
        message = "%s saw no frames of %d of the classes, which will score below all others: %s"
        log.warning(message, source, len(untrained), listing(untrained))


def require_standardised(vectors: np.ndarray, source: str) -> None:
    """Refuse support vectors that cannot be a table's rows, whose features have variance 1."""
    size = float(np.sqrt(np.mean(vectors**2)))
    if not _LEAST_SIZE < size < 1 / _LEAST_SIZE:
        found = f"values of about {size:.2g} (was it trained on other rows, or after svm-scale?)"
        raise mismatch(source, "an SVM of the table's own rows, which need no more scaling", found)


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
