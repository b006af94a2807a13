"""The acoustic model: all that scoring and decoding need, kept in one file."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from svmhtk.acoustic.machines.expansion import Expansion, Kernel
from svmhtk.acoustic.machines.one_vs_one import PairwiseMachine
from svmhtk.acoustic.machines.per_class import PrototypeMachine
from svmhtk.acoustic.posteriors.options import SIGMOID_METHODS, ScoringOptions
from svmhtk.acoustic.posteriors.rule import Rule
from svmhtk.errors import mismatch
from svmhtk.formats.model_file import read_model_file, write_model_file
from svmhtk.frontend.normalisation import Normalisation
from svmhtk.frontend.projection import Projection
from svmhtk.hmm.topology import HmmShape, Topology

_EXPANSION_ARRAYS = ("vectors", "starts", "members", "weights", "bias")


@dataclass(frozen=True)
class AcousticModel:
    classes: tuple[str, ...]  # in the order of the score columns
    class_labels: tuple[int, ...]  # of each; one that the machine lacks had no training frames
    machine: PairwiseMachine | PrototypeMachine
    normalisation: Normalisation
    topology: Topology
    front_end: dict[str, Any]  # those FrontEnd settings that are known; none is guessed
    priors: np.ndarray | None  # of each column
    scoring: ScoringOptions  # the defaults
    penalty: float = 0.0  # the decoder's default -p
    grammar_scale: float = 1.0  # and -s
    frame_period: int | None = None  # of the training features, even if their coding is unknown
    first_index: int = 1  # of the first feature, in LIBSVM rows
    projection: Projection | None = None  # from the features to what the normalisation sees

    def __post_init__(self) -> None:
        consistent = (
            len(set(self.class_labels) & set(self.machine.labels)) == self.machine.classes
            and len(self.classes) == len(self.class_labels) == len(set(self.class_labels))
            and len(self.classes) >= self.topology.width
            and self.normalisation.origin.shape == (self.dimension,)
            and (self.priors is None or self.priors.shape == (len(self.classes),))
            and (not self.projection or self.projection.matrix.shape[1:] == (self.dimension,))
        )
        if not consistent:
            raise ValueError("the parts of the model do not agree")

    @property
    def dimension(self) -> int:
        """Of the machine's vectors."""
        return self.machine.expansion.dimension

    @property
    def input_dimension(self) -> int:
        return self.projection.input_dimension if self.projection else self.dimension

    def projected(self, frames: np.ndarray) -> np.ndarray:
        """One utterance's features, as the machine takes them."""
        return self.projection.apply(frames) if self.projection else frames

    def require_no_projection(self, source: str, purpose: str) -> None:
        if self.projection:
            found = "one that splices neighbouring frames"
            raise mismatch(source, f"a model of single frames for {purpose}", found)

    @property
    def untrained_classes(self) -> list[str]:
        named = zip(self.classes, self.class_labels, strict=True)
        return [name for name, label in named if label not in self.machine.labels]

    def rule(self, options: ScoringOptions) -> Rule:
        machine = self.machine
        pairwise = isinstance(machine, PairwiseMachine)
        return Rule.build(options, machine.classes, machine.sigmoids, pairwise)

    def require_support_for(self, options: ScoringOptions, source: str) -> None:
        method, pairwise = options.method, isinstance(self.machine, PairwiseMachine)
        if method in (("sigmoid",) if pairwise else SIGMOID_METHODS):
            kind = "a machine with one output a class" if pairwise else "a one-vs-one machine"
            raise mismatch(source, f"{kind} for --method {method}", self.machine.type)
        if method in ("platt", "sigmoid") and self.machine.sigmoids is None:
            other = "fixed-sigmoid" if pairwise else "softmax"
            found = f"none (train with --calibrate platt or svm-train -b 1, or use {other})"
            raise mismatch(source, f"probA and probB for --method {method}", found)
        if options.prior_weight and self.priors is None:
            found = "none (give them to convert with --priors)"
            raise mismatch(source, "class priors for --prior-weight", found)

    def save(self, path: str) -> None:
        """docs/formats.md lists the contents."""
        machine, scaling = self.machine, self.normalisation
        particulars: dict[str, Any] = {}
        if isinstance(machine, PairwiseMachine):
            particulars["class_sizes"] = machine.class_sizes
        elif machine.beta:
            particulars["beta"] = machine.beta
        description = {
            "classes": self.classes,
            "class_labels": self.class_labels,
            "machine": {
                "type": machine.type,
                "kernel": asdict(machine.expansion.kernel),
                "labels": machine.labels,
                **particulars,
                "single_precision": machine.single_precision,
            },
            "normalisation": scaling.source,
            "hmms": {
                name: {"columns": shape.columns, "transitions": shape.transitions.tolist()}
                for name, shape in self.topology.hmms.items()
            },
            "hmm_list": self.topology.physical_of,
            "front_end": self.front_end,
            "frame_period": self.frame_period,
            "first_index": self.first_index,
            "scoring": asdict(self.scoring),
            "decoding": {"penalty": self.penalty, "grammar_scale": self.grammar_scale},
            **({"splicing": self.projection.offsets} if self.projection else {}),
        }
        arrays = _expansion_arrays(machine) | {
            "normalisation": np.array([scaling.origin, scaling.gain, scaling.offset]),
            "sigmoids": machine.sigmoids,
            "priors": self.priors,
            "projection": self.projection.matrix if self.projection else None,
        }
        write_model_file(path, description, {n: a for n, a in arrays.items() if a is not None})

    @classmethod
    def load(cls, path: str) -> "AcousticModel":
        description, arrays = read_model_file(path)
        try:
            hmms = {
                name: HmmShape(tuple(hmm["columns"]), np.array(hmm["transitions"], np.float64))
                for name, hmm in description["hmms"].items()
            }
            return cls(
                tuple(description["classes"]),
                tuple(description["class_labels"]),
                _machine(description["machine"], arrays),
                Normalisation(description["normalisation"], *arrays["normalisation"]),
                Topology(hmms, description["hmm_list"]),
                description["front_end"],
                arrays.get("priors"),
                ScoringOptions(**description["scoring"]),
                **description["decoding"],
                frame_period=description.get("frame_period"),
                first_index=description.get("first_index", 1),
                projection=(
                    Projection(tuple(description["splicing"]), arrays["projection"])
                    if "splicing" in description
                    else None
                ),
            )
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise mismatch(f"{path}: contents", "a consistent model", repr(error)) from None


def _expansion_arrays(machine: PairwiseMachine | PrototypeMachine) -> dict[str, np.ndarray | None]:
    """Learnt prototypes have every weight and no bias, and were trained in float32."""
    expansion = machine.expansion
    if machine.type == "prototypes":
        return {"vectors": expansion.vectors.astype("f"), "matrix": expansion.matrix().astype("f")}
    return {name: getattr(expansion, name) for name in _EXPANSION_ARRAYS}


def _machine(
    described: dict[str, Any], arrays: dict[str, np.ndarray]
) -> PairwiseMachine | PrototypeMachine:
    kernel = Kernel(**described["kernel"])
    if "matrix" in arrays:
        expansion = Expansion.from_matrix(kernel, arrays["vectors"], arrays["matrix"])
    else:
        expansion = Expansion(kernel, *(arrays[name] for name in _EXPANSION_ARRAYS))
    labels, sigmoids = tuple(described["labels"]), arrays.get("sigmoids")
    single = described["single_precision"]
    if described["type"] == PairwiseMachine.type:
        return PairwiseMachine(expansion, labels, tuple(described["class_sizes"]), sigmoids, single)
    return PrototypeMachine(
        expansion, labels, sigmoids, single, described["type"], described.get("beta")
    )
