"""An acoustic model in one file. docs/formats.md lists the contents."""

from dataclasses import asdict
from typing import Any

import numpy as np

from svmhtk.acoustic.machines.protocol import StoredMachine
from svmhtk.acoustic.machines.registry import MACHINE_KINDS
from svmhtk.acoustic.model import AcousticModel
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.errors import mismatch
from svmhtk.formats.model_file import read_model_file, write_model_file
from svmhtk.frontend.normalisation import Normalisation
from svmhtk.frontend.projection import Projection
from svmhtk.hmm.topology import HmmShape, Topology


def save_model(model: AcousticModel, path: str) -> None:
    """Write a model file, which appears whole or not at all."""
    machine, scaling = model.machine.stored(), model.normalisation
    description = {
        "classes": model.classes,
        "class_labels": model.class_labels,
        "machine": machine.description,
        "normalisation": scaling.source,
        "hmms": {
            name: {"columns": shape.columns, "transitions": shape.transitions.tolist()}
            for name, shape in model.topology.hmms.items()
        },
        "hmm_list": model.topology.physical_of,
        "front_end": model.front_end,
        "frame_period": model.frame_period,
        "first_index": model.first_index,
        "scoring": asdict(model.scoring),
        "decoding": {"penalty": model.penalty, "grammar_scale": model.grammar_scale},
    }
    arrays = dict(machine.arrays)
    arrays["normalisation"] = np.array([scaling.origin, scaling.gain, scaling.offset])
    if model.priors is not None:
        arrays["priors"] = model.priors
    if model.projection:
        description["splicing"] = model.projection.offsets
        arrays["projection"] = model.projection.matrix
    write_model_file(path, description, arrays)


def load_model(path: str) -> AcousticModel:
    """Read a model file, and check that its parts agree."""
    description, arrays = read_model_file(path)
    try:
        return _restore(description, arrays)
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise mismatch(f"{path}: contents", "a consistent model", repr(error)) from None


def _restore(description: dict[str, Any], arrays: dict[str, np.ndarray]) -> AcousticModel:
    hmms = {
        name: HmmShape(tuple(hmm["columns"]), np.array(hmm["transitions"], np.float64))
        for name, hmm in description["hmms"].items()
    }
    machine_kind = MACHINE_KINDS[description["machine"]["type"]]
    origin, gain, offset = arrays["normalisation"]
    projection = None
    if "splicing" in description:
        projection = Projection(tuple(description["splicing"]), arrays["projection"])
    return AcousticModel(
        classes=tuple(description["classes"]),
        class_labels=tuple(description["class_labels"]),
        front_end=description["front_end"],
        frame_period=description.get("frame_period"),
        first_index=description.get("first_index", 1),
        projection=projection,
        normalisation=Normalisation(description["normalisation"], origin, gain, offset),
        machine=machine_kind.restored(StoredMachine(description["machine"], arrays)),
        scoring=ScoringOptions(**description["scoring"]),
        priors=arrays.get("priors"),
        topology=Topology(hmms, description["hmm_list"]),
        penalty=description["decoding"]["penalty"],
        grammar_scale=description["decoding"]["grammar_scale"],
    )
