"""An acoustic model in one file. docs/formats.md lists the contents."""

from dataclasses import asdict, fields
from typing import Any

import numpy as np

from svmhtk.acoustic.machines.protocol import StoredMachine
from svmhtk.acoustic.machines.registry import MACHINE_KINDS
from svmhtk.acoustic.migration import migrated
from svmhtk.acoustic.model import AcousticModel, AnyModel
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.acoustic.schema import require_valid
from svmhtk.bundled import model_path
from svmhtk.errors import mismatch
from svmhtk.formats.model_file import FORMAT_VERSION, read_model_file, write_model_file
from svmhtk.frontend.normalisation import Normalisation
from svmhtk.frontend.projection import Projection
from svmhtk.hmm.speaker_transforms import SpeakerTargets
from svmhtk.hmm.topology import Topology
from svmhtk.hmm.word_weights import ChosenWeights
from svmhtk.storage.store import Arrays

_TARGETS_PREFIX = "speaker_"


def save_model(model: AnyModel, path: str) -> None:
    """Write a model file, which appears whole or not at all."""
    machine, scaling = model.machine.stored(), model.normalisation
    description: dict[str, Any] = {
        "classes": model.classes,
        "class_labels": model.class_labels,
        "machine": machine.description,
        "normalisation": scaling.source,
        "front_end": model.front_end,
        "frame_period": model.frame_period,
        "first_index": model.first_index,
        "feature_names": model.feature_names,
        "context_keys": model.context_keys,
        "scoring": asdict(model.scoring),
        "decoding": {kind: asdict(weights) for kind, weights in model.chosen_weights.items()},
    }
    arrays = machine.arrays | model.topology.to_compact_arrays()
    arrays["normalisation"] = np.array([scaling.origin, scaling.gain, scaling.offset])
    if model.priors is not None:
        arrays["priors"] = model.priors
    if model.projection:
        description["splicing"] = model.projection.offsets
        arrays["projection"] = model.projection.matrix
    if model.speaker_targets:
        for name, values in asdict(model.speaker_targets).items():
            arrays[_TARGETS_PREFIX + name] = values.astype(np.float32)
    write_model_file(path, description, arrays)


def load_model(path: str) -> AnyModel:
    """Read a model file or the bundled model, and check that its parts agree."""
    description, arrays, version = read_model_file(model_path(path))
    require_valid(description, arrays, path, version=version)
    try:
        if version < FORMAT_VERSION:
            description, arrays = migrated(description, arrays)
        return _restored(description, arrays)
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise mismatch(f"{path}: contents", "a consistent model", repr(error)) from None


def _restored(description: dict[str, Any], arrays: Arrays) -> AnyModel:
    machine_kind = MACHINE_KINDS[description["machine"]["type"]]
    origin, gain, offset = arrays["normalisation"]
    projection = targets = None
    if "splicing" in description:
        projection = Projection(tuple(description["splicing"]), arrays["projection"])
    if _TARGETS_PREFIX + "means" in arrays:
        targets = SpeakerTargets(
            **{part.name: arrays[_TARGETS_PREFIX + part.name] for part in fields(SpeakerTargets)}
        )
    return AcousticModel(
        classes=tuple(description["classes"]),
        class_labels=tuple(description["class_labels"]),
        front_end=description["front_end"],
        frame_period=description["frame_period"],
        first_index=description["first_index"],
        feature_names=tuple(description["feature_names"]),
        projection=projection,
        normalisation=Normalisation(description["normalisation"], origin, gain, offset),
        machine=machine_kind.restored(StoredMachine(description["machine"], arrays)),
        scoring=ScoringOptions(**description["scoring"]),
        priors=arrays.get("priors"),
        topology=Topology.from_compact_arrays(arrays),
        context_keys=dict(description["context_keys"]),
        speaker_targets=targets,
        chosen_weights={
            kind: ChosenWeights(**weights) for kind, weights in description["decoding"].items()
        },
    )
