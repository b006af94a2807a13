"""The acoustic model: all that scoring and decoding need, kept in one file."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from svmhtk.errors import mismatch
from svmhtk.formats.model_file import read_model_file, write_model_file
from svmhtk.frontend.normalisation import Normalisation
from svmhtk.machines.expansion import Expansion, Kernel
from svmhtk.machines.pairwise import PairwiseMachine
from svmhtk.posteriors.options import ScoringOptions
from svmhtk.topology import HmmShape, Topology

_EXPANSION_ARRAYS = ("vectors", "starts", "members", "weights", "bias")


@dataclass(frozen=True)
class AcousticModel:
    classes: tuple[str, ...]  # in the order of the score columns
    class_labels: tuple[int, ...]  # the machine's label for each of those
    machine: PairwiseMachine
    normalisation: Normalisation
    topology: Topology
    front_end: dict[str, Any]  # those FrontEnd settings that are known; none is guessed
    priors: np.ndarray | None  # of each column
    scoring: ScoringOptions  # the defaults
    penalty: float = 0.0  # the decoder's default -p
    grammar_scale: float = 1.0  # and -s

    def __post_init__(self) -> None:
        consistent = (
            sorted(self.class_labels) == sorted(self.machine.labels)
            and len(self.classes) == len(self.class_labels) >= self.topology.width
            and self.normalisation.origin.shape == (self.dimension,)
            and (self.priors is None or self.priors.shape == (len(self.classes),))
        )
        if not consistent:
            raise ValueError("the parts of the model do not agree")

    @property
    def dimension(self) -> int:
        return self.machine.expansion.dimension

    def require_support_for(self, options: ScoringOptions, source: str) -> None:
        if options.method == "platt" and self.machine.sigmoids is None:
            found = "none (train with svm-train -b 1, or use fixed-sigmoid)"
            raise mismatch(source, "probA and probB for --method platt", found)
        if options.prior_weight and self.priors is None:
            found = "none (give them to convert with --priors)"
            raise mismatch(source, "class priors for --prior-weight", found)

    def save(self, path: str) -> None:
        """docs/formats.md lists the contents."""
        machine, scaling = self.machine, self.normalisation
        description = {
            "classes": self.classes,
            "class_labels": self.class_labels,
            "machine": {
                "type": "one-vs-one",
                "kernel": asdict(machine.expansion.kernel),
                "labels": machine.labels,
                "class_sizes": machine.class_sizes,
                "single_precision": machine.single_precision,
            },
            "normalisation": scaling.source,
            "hmms": {
                name: {"columns": shape.columns, "transitions": shape.transitions.tolist()}
                for name, shape in self.topology.hmms.items()
            },
            "hmm_list": self.topology.physical_of,
            "front_end": self.front_end,
            "scoring": asdict(self.scoring),
            "decoding": {"penalty": self.penalty, "grammar_scale": self.grammar_scale},
        }
        arrays = {name: getattr(machine.expansion, name) for name in _EXPANSION_ARRAYS} | {
            "normalisation": np.array([scaling.origin, scaling.gain, scaling.offset]),
            "sigmoids": machine.sigmoids,
            "priors": self.priors,
        }
        write_model_file(path, description, {n: a for n, a in arrays.items() if a is not None})

    @classmethod
    def load(cls, path: str) -> "AcousticModel":
        description, arrays = read_model_file(path)
        try:
            machine = description["machine"]
            expansion = Expansion(
                Kernel(**machine["kernel"]), *(arrays[name] for name in _EXPANSION_ARRAYS)
            )
            hmms = {
                name: HmmShape(tuple(hmm["columns"]), np.array(hmm["transitions"], np.float64))
                for name, hmm in description["hmms"].items()
            }
            return cls(
                tuple(description["classes"]),
                tuple(description["class_labels"]),
                PairwiseMachine(
                    expansion,
                    tuple(machine["labels"]),
                    tuple(machine["class_sizes"]),
                    arrays.get("sigmoids"),
                    machine["single_precision"],
                ),
                Normalisation(description["normalisation"], *arrays["normalisation"]),
                Topology(hmms, description["hmm_list"]),
                description["front_end"],
                arrays.get("priors"),
                ScoringOptions(**description["scoring"]),
                **description["decoding"],
            )
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise mismatch(f"{path}: contents", "a consistent model", repr(error)) from None
