"""An acoustic model in one file. docs/formats.md lists the contents."""

from dataclasses import asdict, fields
from typing import Any

import numpy as np

from svmhtk.acoustic.machines.low_rank import LowRankMachine
from svmhtk.acoustic.machines.protocol import StoredMachine
from svmhtk.acoustic.machines.registry import MACHINE_KINDS
from svmhtk.acoustic.migration import migrated
from svmhtk.acoustic.model import AcousticModel, AnyModel, TiedModel
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.acoustic.schema import require_valid
from svmhtk.bundled import model_path
from svmhtk.errors import mismatch
from svmhtk.formats.model_file import FORMAT_VERSION, read_model_file, write_model_file
from svmhtk.formats.sealed import Arrays
from svmhtk.frontend.normalisation import Normalisation
from svmhtk.frontend.projection import Projection
from svmhtk.hmm.speaker_transforms import SpeakerTargets
from svmhtk.hmm.topology import HmmShape, Topology
from svmhtk.hmm.word_weights import ChosenWeights

_TARGETS_PREFIX = "speaker_"


def save_model(model: AnyModel, path: str) -> None:
    """Write a model file, which appears whole or not at all."""
    machine, scaling = model.machine.stored(), model.normalisation
    arrays = dict(machine.arrays)
    description: dict[str, Any] = {"classes": model.classes}
    if isinstance(model, AcousticModel):
        description["class_labels"] = model.class_labels
    description |= {"machine": machine.description, "normalisation": scaling.source}
    if isinstance(model, TiedModel):
        description["context_keys"] = model.context_keys
        arrays |= model.topology.to_compact_arrays()
        for name, values in asdict(model.speaker_targets).items():
            arrays[_TARGETS_PREFIX + name] = values.astype(np.float32)
    else:
        description["hmms"] = {
            name: {"columns": shape.columns, "transitions": shape.transitions.tolist()}
            for name, shape in model.topology.hmms.items()
        }
        description["hmm_list"] = model.topology.physical_of
    description |= {"front_end": model.front_end, "frame_period": model.frame_period}
    if isinstance(model, AcousticModel):
        description["first_index"] = model.first_index
        if model.feature_names:
            description["feature_names"] = model.feature_names
    description["scoring"] = asdict(model.scoring)
    description["decoding"] = {kind: asdict(own) for kind, own in model.chosen_weights.items()}

    arrays["normalisation"] = np.array([scaling.origin, scaling.gain, scaling.offset])
    if model.priors is not None:
        arrays["priors"] = model.priors
    if model.projection:
        description["splicing"] = model.projection.offsets
        arrays["projection"] = model.projection.matrix
    write_model_file(path, description, arrays)


def load_model(path: str) -> AnyModel:
    """Read a model file or the bundled model, and check that its parts agree."""
    description, arrays, version = read_model_file(model_path(path))
    require_valid(description, arrays, path, version=version)
    try:
        if version < FORMAT_VERSION:
            description = migrated(description)
        if description["machine"]["type"] == LowRankMachine.type:
            return _restore_tied(description, arrays)
        return _restore_expansion(description, arrays)
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise mismatch(f"{path}: contents", "a consistent model", repr(error)) from None


def load_expansion_model(path: str, purpose: str = "this") -> AcousticModel:
    """Read a model file for a ``purpose`` that a low-rank machine cannot serve."""
    model = load_model(path)
    if isinstance(model, TiedModel):
        expected = f"an SVM or plain prototypes for {purpose}"
        raise mismatch(path, expected, "a low-rank machine, from --recipe tied")
    return model


def _restore_expansion(description: dict[str, Any], arrays: Arrays) -> AcousticModel:
    hmms = {
        name: HmmShape(tuple(hmm["columns"]), np.array(hmm["transitions"], np.float64))
        for name, hmm in description["hmms"].items()
    }
    machine_kind = MACHINE_KINDS[description["machine"]["type"]]
    return AcousticModel(
        class_labels=tuple(description["class_labels"]),
        first_index=description.get("first_index", 1),
        feature_names=tuple(description.get("feature_names", ())),
        machine=machine_kind.restored(StoredMachine(description["machine"], arrays)),
        topology=Topology(hmms, description["hmm_list"]),
        **_common_fields(description, arrays),
    )


def _restore_tied(description: dict[str, Any], arrays: Arrays) -> TiedModel:
    targets = {part.name: arrays[_TARGETS_PREFIX + part.name] for part in fields(SpeakerTargets)}
    return TiedModel(
        machine=LowRankMachine.restored(StoredMachine(description["machine"], arrays)),
        topology=Topology.from_compact_arrays(arrays),
        speaker_targets=SpeakerTargets(**targets),
        context_keys=dict(description["context_keys"]),
        **_common_fields(description, arrays),
    )


def _common_fields(description: dict[str, Any], arrays: Arrays) -> dict[str, Any]:
    origin, gain, offset = arrays["normalisation"]
    projection = None
    if "splicing" in description:
        projection = Projection(tuple(description["splicing"]), arrays["projection"])
    return {
        "classes": tuple(description["classes"]),
        "front_end": description["front_end"],
        "frame_period": description.get("frame_period"),
        "projection": projection,
        "normalisation": Normalisation(description["normalisation"], origin, gain, offset),
        "scoring": ScoringOptions(**description["scoring"]),
        "priors": arrays.get("priors"),
        "chosen_weights": {
            kind: ChosenWeights(**own) for kind, own in description["decoding"].items()
        },
    }
