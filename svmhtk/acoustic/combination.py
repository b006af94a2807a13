"""Join tied-state models of the same states into one, whose scores are the mean of theirs.

Each machine over-fits in its own way, so the mean makes fewer errors than any of them. It is still
one machine: in each layer the groups of prototypes lie side by side, with their own bottlenecks.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from svmhtk.acoustic.machines.low_rank import LowRankMachine
from svmhtk.acoustic.machines.low_rank_layer import LowRankLayer
from svmhtk.acoustic.model import AnyModel, LowRankModel
from svmhtk.errors import mismatch
from svmhtk.frontend.normalisation import Normalisation
from svmhtk.frontend.projection import Projection


def combined(models_by_path: Mapping[str, AnyModel]) -> LowRankModel:
    """Return the mean of the models. Its HMMs, speaker targets and settings are the first one's."""
    from scipy.linalg import block_diag

    models = _alike(models_by_path)
    projections = [model.projection for model in models if model.projection]
    machines = [model.machine for model in models]
    scales = [model.scoring.softmax_scale / len(models) for model in models]
    machine = LowRankMachine(
        layers=tuple(
            LowRankLayer(
                projection=_side_by_side([layer.projection for layer in layers]),
                prototypes=np.vstack([layer.prototypes for layer in layers]),
                bottleneck=block_diag(*(layer.bottleneck for layer in layers)),
            )
            for layers in zip(*(machine.layers for machine in machines), strict=True)
        ),
        interpolation=_side_by_side([each.interpolation for each in machines], machines[0].step),
        weights=np.hstack(
            [s * machine.weights for s, machine in zip(scales, machines, strict=True)]
        ),
        bias=np.sum(
            [s * machine.bias for s, machine in zip(scales, machines, strict=True)], axis=0
        ),
    )
    priors = np.exp(np.log([np.asarray(model.priors) for model in models]).mean(axis=0))
    origin, gain, offset = (
        np.concatenate([getattr(model.normalisation, part) for model in models])
        for part in ("origin", "gain", "offset")
    )
    return replace(
        models[0],
        projection=Projection(
            projections[0].offsets, np.hstack([projection.matrix for projection in projections])
        ),
        normalisation=Normalisation("learnt", origin, gain, offset),
        machine=machine,
        scoring=replace(models[0].scoring, softmax_scale=1.0),
        priors=priors / priors.sum(),
    )


def _side_by_side(parts: Sequence[Projection | None], frames_out: int = 1) -> Projection | None:
    """Join maps from spliced bottlenecks, each of which gives so many frames."""
    from scipy.linalg import block_diag

    if not (maps := [part for part in parts if part]):
        return None
    by_offset = zip(*(np.vsplit(each.matrix, len(each.offsets)) for each in maps), strict=True)
    blocks = [
        [block_diag(*own) for own in zip(*(np.hsplit(m, frames_out) for m in row), strict=True)]
        for row in by_offset
    ]
    return Projection(maps[0].offsets, np.block(blocks))


def _alike(models_by_path: Mapping[str, AnyModel]) -> list[LowRankModel]:
    """Return the models, or refuse one whose scores mean something else than the first one's."""
    models: list[LowRankModel] = []
    wanted: dict[str, object] = {}
    for path, model in models_by_path.items():
        if model.machine.type != LowRankMachine.type or not model.projection:
            raise mismatch(path, "a model from --recipe tied", "another kind")
        low_rank, topology = cast(LowRankModel, model), model.topology
        machine = low_rank.machine
        traits = {
            "front end": (model.front_end, model.frame_period, model.input_dimension),
            "tied states": (
                model.classes,
                {
                    name: topology.hmms[physical].columns
                    for name, physical in topology.physical_of.items()
                },
            ),
            "splicing": model.projection.offsets,
            "layers": (machine.step, machine.splicing),
            "groups of prototypes": [layer.prototypes.shape[1:] for layer in machine.layers],
        }
        for trait, value in traits.items():
            if wanted.setdefault(trait, value) != value:
                raise mismatch(path, f"the first model's {trait}", "a difference")
        models.append(low_rank)
    return models
