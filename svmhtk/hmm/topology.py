"""HMM topology: states, transitions and ties, with a score column for each state."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from svmhtk.errors import listing, mismatch
from svmhtk.formats.hmmlist import Listed, read_hmmlist
from svmhtk.formats.mmf import HmmSet, State, read_mmf

_DEFAULT_SELF_LOOP = 0.6


@dataclass(frozen=True)
class HmmShape:
    columns: tuple[int, ...]  # the score column of each emitting state; tied states share one
    transitions: np.ndarray  # (N, N) probabilities, entry and exit states included

    def __post_init__(self) -> None:
        if self.transitions.shape != (len(self.columns) + 2,) * 2 or min(self.columns) < 0:
            raise ValueError("the transitions do not match the states")


@dataclass(frozen=True)
class Topology:
    hmms: dict[str, HmmShape]  # by physical name
    physical_of: dict[str, str]  # the HMM list: each logical name's physical one

    @property
    def width(self) -> int:
        """How many score columns the states need."""
        return 1 + max(max(shape.columns) for shape in self.hmms.values())

    def under_list(self, listed: dict[str, Listed]) -> "Topology":
        """The same HMMs under another HMM list, which may use this one's logical names."""
        physical_of = {}
        for name, (physical, place) in listed.items():
            physical_of[name] = (
                physical if physical in self.hmms else self.physical_of.get(physical, physical)
            )
            if physical_of[name] not in self.hmms:
                expected = f"a defined HMM ({listing(list(self.hmms))})"
                raise mismatch(place, expected, repr(physical))
        return Topology({name: self.hmms[name] for name in physical_of.values()}, physical_of)


def from_hmm_set(hmm_set: HmmSet, listed: dict[str, Listed] | None) -> tuple[Topology, list[State]]:
    """Give each physical state of the listed HMMs (or of all) a column. Also return the states."""
    wanted = hmm_set.hmms.keys() if listed is None else {item.physical for item in listed.values()}
    columns: dict[State, int] = {}
    hmms = {
        name: HmmShape(
            tuple(columns.setdefault(state, len(columns)) for state in hmm.states), hmm.transitions
        )
        for name, hmm in hmm_set.hmms.items()
        if name in wanted
    }
    topology = Topology(hmms, {name: name for name in hmms})
    return topology if listed is None else topology.under_list(listed), list(columns)


def state_aliases(topology: Topology, states: Sequence[State]) -> dict[str, int]:
    """A state's column answers to MODEL_sN for each place it is used, and to its ~s name."""
    aliases = {
        f"{name}_s{number}": column
        for name, physical in (*((n, n) for n in topology.hmms), *topology.physical_of.items())
        for number, column in enumerate(topology.hmms[physical].columns, 2)
    }
    return aliases | {state.name: column for column, state in enumerate(states) if state.name}


def for_classes(
    classes: Sequence[str], classes_path: str, mmf_paths: Sequence[str], hmmlist_path: str | None
) -> Topology:
    """Copy the user's HMMs if there are any, else chain the classes by their names."""
    listed = read_hmmlist(hmmlist_path) if hmmlist_path else None
    if mmf_paths:
        return with_classes(*from_hmm_set(read_mmf(mmf_paths), listed), classes, classes_path)
    shapes = left_to_right(classes, classes_path)
    return shapes if listed is None else shapes.under_list(listed)


def with_classes(
    topology: Topology, states: Sequence[State], classes: Sequence[str], classes_path: str
) -> Topology:
    """Renumber the columns to follow ``classes``, which must name each state exactly once."""
    aliases = state_aliases(topology, states)
    class_of: dict[int, int] = {}
    for index, name in enumerate(classes):
        place = f"{classes_path}: class {index + 1}"
        if name not in aliases:
            raise mismatch(place, "a state of the HMMs (MODEL_sN or a ~s name)", repr(name))
        if class_of.setdefault(aliases[name], index) != index:
            other = classes[class_of[aliases[name]]]
            raise mismatch(place, "one class for each tied state", f"{other!r} and {name!r}")
    unnamed: dict[int, str] = {}
    for name, column in aliases.items():
        if column not in class_of:
            unnamed.setdefault(column, name)
    if unnamed:
        expected = f"a class for each of the HMMs' {len(states)} states"
        raise mismatch(classes_path, expected, f"none for {listing(list(unnamed.values()))}")
    hmms = {
        name: HmmShape(tuple(class_of[column] for column in shape.columns), shape.transitions)
        for name, shape in topology.hmms.items()
    }
    return Topology(hmms, topology.physical_of)


def left_to_right(
    classes: Sequence[str], classes_path: str, self_loops: np.ndarray | None = None
) -> Topology:
    """Chain the classes named MODEL_sN in numeric order. Any other is a model of one state."""
    loops = np.full(len(classes), _DEFAULT_SELF_LOOP) if self_loops is None else self_loops
    states: dict[str, dict[int | None, int]] = defaultdict(dict)
    for index, name in enumerate(classes):
        match = re.fullmatch(r"(.+)_s([0-9]+)", name)
        model, number = (match[1], int(match[2])) if match else (name, None)
        place = f"{classes_path}: class {index + 1}"
        if number is not None and number < 2:
            raise mismatch(place, "a state number from 2, as in HTK", repr(name))
        if states[model] and (number is None or {None, number} & states[model].keys()):
            raise mismatch(place, f"each state of {model!r} once, as {model}_sN", repr(name))
        states[model][number] = index
    hmms = {}
    for model, columns in states.items():
        chain = [columns[number] for number in sorted(columns, key=lambda number: number or 0)]
        transitions = np.diag([0, *loops[chain], 0]) + np.diag([1, *1 - loops[chain]], 1)
        hmms[model] = HmmShape(tuple(chain), transitions)
    return Topology(hmms, {name: name for name in hmms})


def estimate_self_loops(frames: np.ndarray, visits: np.ndarray) -> np.ndarray:
    """From each state's counts. One more frame at the default keeps them clear of 0 and 1."""
    return np.asarray((frames - visits + _DEFAULT_SELF_LOOP) / (frames + 1))
