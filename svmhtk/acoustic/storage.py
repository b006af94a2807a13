"""An acoustic model, or a table's description, in one file. docs/formats.md lists the contents."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields
from typing import Any

import numpy as np

from svmhtk.acoustic.machines.protocol import StoredMachine
from svmhtk.acoustic.machines.registry import MACHINE_KINDS
from svmhtk.acoustic.migration import migrated
from svmhtk.acoustic.model import AcousticModel, AnyModel
from svmhtk.acoustic.outline import ModelOutline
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
_DESCRIPTION_SUFFIX = ".description"


def save_model(model: AnyModel, path: str) -> None:
    """Write a model file, which appears whole or not at all."""
    machine, (description, arrays) = model.machine.stored(), _stored_outline(model)
    description |= {
        "machine": machine.description,
        "context_keys": model.context_keys,
        "scoring": asdict(model.scoring),
        "decoding": {kind: asdict(weights) for kind, weights in model.chosen_weights.items()},
    }
    if model.speaker_targets:
        for name, values in asdict(model.speaker_targets).items():
            arrays[_TARGETS_PREFIX + name] = values.astype(np.float32)
    if model.boundary_machine:
        description["boundaries"], own_arrays = model.boundary_machine.stored()
        arrays |= own_arrays
    write_model_file(path, description, machine.arrays | arrays)


def load_model(path: str) -> AnyModel:
    """Read a model file or the bundled model, and check that its parts agree."""
    with _opened(model_path(path), name=path) as (description, arrays):
        if "machine" not in description:
            raise mismatch(path, "a model", "a table's description (convert --table makes one)")
        machine_kind = MACHINE_KINDS[description["machine"]["type"]]
        targets = None
        if _TARGETS_PREFIX + "means" in arrays:
            names = [part.name for part in fields(SpeakerTargets)]
            targets = SpeakerTargets(**{name: arrays[_TARGETS_PREFIX + name] for name in names})
        boundary_machine = None
        if "boundaries" in description:
            from svmhtk.acoustic.boundary_machine import BoundaryMachine

            boundary_machine = BoundaryMachine.restored(description["boundaries"], arrays)
        return AcousticModel(
            **_restored_outline(description, arrays).parts(),
            machine=machine_kind.restored(StoredMachine(description["machine"], arrays)),
            scoring=ScoringOptions(**description["scoring"]),
            context_keys=dict(description["context_keys"]),
            speaker_targets=targets,
            boundary_machine=boundary_machine,
            chosen_weights={
                kind: ChosenWeights(**weights) for kind, weights in description["decoding"].items()
            },
        )


def description_path(table_path: str) -> str:
    """Return the name of the description that lies beside a table."""
    return table_path.removesuffix(_DESCRIPTION_SUFFIX) + _DESCRIPTION_SUFFIX


def save_description(outline: ModelOutline, table_path: str) -> None:
    """Write a table's description, which is a model file with no machine."""
    write_model_file(description_path(table_path), *_stored_outline(outline))


def load_description(table_path: str) -> ModelOutline:
    """Read the description of a table. The table itself need not be there."""
    path = description_path(table_path)
    if not os.path.exists(path):
        raise mismatch(table_path, f"{path} beside it, as 'svmhtk table' writes", "none")
    with _opened(path, name=path) as (description, arrays):
        return _restored_outline(description, arrays)


@contextmanager
def _opened(path: str, *, name: str) -> Iterator[tuple[dict[str, Any], Arrays]]:
    """Yield a file's contents in the present format, and name it in any complaint of them."""
    description, arrays, version = read_model_file(path)
    require_valid(description, arrays, name, version=version)
    try:
        yield migrated(description, arrays) if version < FORMAT_VERSION else (description, arrays)
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise mismatch(f"{name}: contents", "a consistent model", repr(error)) from None


def _stored_outline(outline: ModelOutline) -> tuple[dict[str, Any], Arrays]:
    scaling, arrays = outline.normalisation, outline.topology.to_compact_arrays()
    description: dict[str, Any] = {
        "classes": outline.classes,
        "class_labels": outline.class_labels,
        "normalisation": scaling.source,
        "front_end": outline.front_end,
        "frame_period": outline.frame_period,
        "first_index": outline.first_index,
        "feature_names": outline.feature_names,
    }
    arrays["normalisation"] = np.array([scaling.origin, scaling.gain, scaling.offset])
    if outline.priors is not None:
        arrays["priors"] = outline.priors
    if outline.projection:
        description["splicing"] = outline.projection.offsets
        arrays["projection"] = outline.projection.matrix
    return description, arrays


def _restored_outline(description: dict[str, Any], arrays: Arrays) -> ModelOutline:
    origin, gain, offset = arrays["normalisation"]
    projection = None
    if "splicing" in description:
        projection = Projection(tuple(description["splicing"]), arrays["projection"])
    return ModelOutline(
        classes=tuple(description["classes"]),
        class_labels=tuple(description["class_labels"]),
        front_end=description["front_end"],
        frame_period=description["frame_period"],
        first_index=description["first_index"],
        feature_names=tuple(description["feature_names"]),
        projection=projection,
        normalisation=Normalisation(description["normalisation"], origin, gain, offset),
        priors=arrays.get("priors"),
        topology=Topology.from_compact_arrays(arrays),
    )
