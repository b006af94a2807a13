"""From labelled frames to an acoustic model."""

import numpy as np

from svmhtk.acoustic.machines.expansion import Kernel
from svmhtk.acoustic.model import AcousticModel, ExpansionModel
from svmhtk.acoustic.priors import corrected_for
from svmhtk.corpus.labelled_frames import LabelledFrames
from svmhtk.errors import mismatch
from svmhtk.frontend.normalisation import Normalisation
from svmhtk.limits import require_within_limit
from svmhtk.runtime.resources import ONE_THREAD, Resources
from svmhtk.training.data_checks import (
    report_rare_classes,
    require_moderate_values,
    require_two_classes,
)
from svmhtk.training.options import SMO_MACHINES, UNBIASED_SHARPNESS, TrainingOptions
from svmhtk.training.sampling import class_shares, standardisation
from svmhtk.training.svm.fitting import fit_svm


def train_model(
    data: LabelledFrames,
    options: TrainingOptions,
    resources: Resources = ONE_THREAD,
    *,
    valid: LabelledFrames | None = None,
    report_classes: bool = True,
) -> ExpansionModel:
    """Check and scale the data, and fit the kind of machine that ``options`` names.

    ``valid`` has frames for validation, which are otherwise held out of ``data``.
    ``report_classes`` warns of classes with few frames.
    """
    scaling = Normalisation.identity(data.dimension)
    if options.standardise:
        scaling = standardisation(data.frames)
    require_two_classes(data.classes, data.frame_counts(), data.source)
    require_within_limit(len(data.classes), "classes", data.source)
    if options.machine == "one-vs-one":
        trained = int(np.count_nonzero(data.frame_counts()))
        require_within_limit(trained, "classes for one-vs-one", data.source)
    require_moderate_values(data.frames, scaling, data.source)
    if _holds_out_training_data(options, has_valid=valid is not None):
        _require_two_utterances(data)
    if report_classes:
        report_rare_classes(data.classes, data.frame_counts())

    fit = fit_svm
    if options.machine == "prototypes":  # an SVM's training can be so short that imports count
        from svmhtk.training.descent.prototypes.fitting import fit_prototypes

        fit = fit_prototypes
    kernel = _starting_kernel(options, data.dimension)
    machine, scoring = fit(
        data, valid=valid, scaling=scaling, kernel=kernel, options=options, resources=resources
    )
    priors = class_shares(data, options.frames_per_class)
    return AcousticModel(
        classes=data.classes,
        class_labels=data.class_labels,
        front_end=data.front_end,
        frame_period=data.frame_period,
        first_index=data.first_index,
        feature_names=data.feature_names,
        normalisation=scaling,
        machine=machine,
        scoring=corrected_for(priors, scoring),
        priors=priors,
        topology=data.topology,
    )


def default_calibration(machine: str, data: LabelledFrames) -> str:
    """Fit Platt's sigmoids, unless the machine can do without them and they cannot help.

    One-vs-one votes on a plain table as LIBSVM does, and one utterance leaves none to hold out.
    """
    can_hold_out = data.utterances is None or data.utterances.max() > 0
    return "platt" if machine != "one-vs-one" or (data.is_speech and can_hold_out) else "none"


def _starting_kernel(options: TrainingOptions, dimension: int) -> Kernel:
    if options.kernel != "rbf":
        return Kernel(options.kernel)
    sharpness = 1 if options.machine in SMO_MACHINES else UNBIASED_SHARPNESS
    return Kernel("rbf", gamma=options.gamma or sharpness / dimension)


def _holds_out_training_data(options: TrainingOptions, *, has_valid: bool) -> bool:
    if options.machine in SMO_MACHINES and options.calibrates:
        return True  # each two-class machine has folds of its own
    validates = options.machine == "prototypes" or options.search or options.calibrates
    return validates and not has_valid


def _require_two_utterances(data: LabelledFrames) -> None:
    if data.utterances is not None and data.utterances.max() == 0:
        expected = "at least two utterances, so that one can be held out to calibrate or search"
        raise mismatch(data.source, expected, "one")
