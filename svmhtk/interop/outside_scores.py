"""Make a model that takes any classifier's scores."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from svmhtk.acoustic.machines.outside import OutsideMachine
from svmhtk.acoustic.model import AcousticModel, AnyModel
from svmhtk.acoustic.outline import ModelOutline
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.acoustic.priors import corrected_for
from svmhtk.errors import mismatch
from svmhtk.formats.classes import read_class_names, read_priors
from svmhtk.formats.config import Config
from svmhtk.frontend.normalisation import Normalisation
from svmhtk.frontend.settings import FrontEnd
from svmhtk.hmm.topology import for_classes
from svmhtk.interop.libsvm_machines import report_untrained


def outside_model_of_table(kind: str, outline: ModelOutline, name: str) -> AnyModel:
    """The scores' columns are the labels that the table has rows of, in rising order."""
    priors = np.ones(len(outline.classes)) if outline.priors is None else outline.priors
    labels = sorted(np.array(outline.class_labels)[priors > 0].tolist())
    return _model(OutsideMachine(kind=kind, class_labels=tuple(labels)), outline, name)


def outside_model_of_classes(
    kind: str,
    classes_path: str,
    config: Config,
    *,
    mmf_paths: Sequence[str] = (),
    hmmlist_path: str | None = None,
    priors_path: str | None = None,
) -> AnyModel:
    """The columns are the file's classes, by their labels. TARGETRATE is their frame period."""
    if priors_path and kind == "log-likelihoods":
        raise mismatch(priors_path, "posteriors to divide by these priors", kind)
    listed = read_class_names(classes_path)
    machine = OutsideMachine(kind=kind, class_labels=tuple(sorted(listed)))
    topology, names = for_classes(listed, classes_path, mmf_paths, hmmlist_path)
    period = FrontEnd.from_config(config).targetrate
    outline = ModelOutline(
        classes=tuple(names.values()),
        class_labels=tuple(names),
        front_end={},
        frame_period=int(period) if period else None,
        normalisation=Normalisation.identity(machine.dimension),
        priors=read_priors(priors_path, names, listed) if priors_path else None,
        topology=topology,
    )
    return _model(machine, outline, classes_path)


def _model(machine: OutsideMachine, outline: ModelOutline, name: str) -> AnyModel:
    priors = None if machine.kind == "log-likelihoods" else outline.priors
    scoring = ScoringOptions(method=machine.plain_method, softmax_scale=1.0)
    identity = Normalisation.identity(machine.dimension)
    model = AcousticModel(
        **replace(outline, front_end={}, normalisation=identity, priors=priors).parts(),
        machine=machine,
        scoring=scoring if priors is None else corrected_for(priors, scoring),
    )
    report_untrained(model, name)
    return model
