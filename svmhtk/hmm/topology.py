"""HMM topology: states, transitions and ties, with a score column for each state."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svmhtk.errors import listing, mismatch
from svmhtk.formats.classes import are_few
from svmhtk.formats.hmmlist import Listed, read_hmmlist
from svmhtk.formats.labels import strip_context
from svmhtk.formats.mmf import HmmSet, State, read_mmf
from svmhtk.storage.cache import pack_names, unpack_names
from svmhtk.storage.store import Arrays

FIRST_EMITTING_STATE = 2  # HTK counts from 1, and state 1 is the entry
SHORT_PAUSE = "sp"  # HTK's name for the tee model between words
_DEFAULT_SELF_LOOP = 0.6
_SHORT_PAUSE_SKIP = 0.5


@dataclass(frozen=True, eq=False)
class HmmShape:
    """One physical HMM without its output distributions."""

    columns: tuple[int, ...]  # the score column of each emitting state; tied states share one
    transitions: np.ndarray  # (N, N) probabilities, entry and exit states included

    def __post_init__(self) -> None:
        size = len(self.columns) + 2
        if self.transitions.shape != (size, size) or min(self.columns) < 0:
            raise ValueError("the transitions do not match the states")


@dataclass(frozen=True)
class Topology:
    """A set of HMMs, and the logical names by which dictionaries know them."""

    hmms: dict[str, HmmShape]  # by physical name
    physical_of: dict[str, str]  # the HMM list: each logical name's physical one

    @classmethod
    def of(cls, hmms: dict[str, HmmShape]) -> "Topology":
        """Return the topology in which each HMM has its physical name and no other."""
        return cls(hmms, physical_of={name: name for name in hmms})

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Topology":
        """Return the topology that ``to_arrays`` flattened."""
        columns, transitions = arrays["hmm_columns"].tolist(), arrays["hmm_transitions"]
        hmms, column, cell = {}, 0, 0
        for name, size in zip(
            unpack_names(arrays["hmm_names"]), arrays["hmm_sizes"].tolist(), strict=True
        ):
            emitting = size - 2
            hmms[name] = HmmShape(
                columns=tuple(columns[column : column + emitting]),
                transitions=transitions[cell : cell + size * size].reshape(size, size),
            )
            column, cell = column + emitting, cell + size * size
        logical, physical = unpack_names(arrays["logical"]), unpack_names(arrays["physical"])
        return cls(hmms, dict(zip(logical, physical, strict=True)))

    def to_arrays(self) -> Arrays:
        """Return the whole topology as a few flat arrays, for the cache."""
        shapes = self.hmms.values()
        return {
            "hmm_names": pack_names(self.hmms),
            "hmm_sizes": np.array([len(shape.transitions) for shape in shapes]),
            "hmm_columns": np.array([column for shape in shapes for column in shape.columns]),
            "hmm_transitions": np.concatenate([shape.transitions.ravel() for shape in shapes]),
            "logical": pack_names(self.physical_of),
            "physical": pack_names(self.physical_of.values()),
        }

    @classmethod
    def from_compact_arrays(cls, arrays: Arrays) -> "Topology":
        """Return the topology that ``to_compact_arrays`` packed."""
        if not 0 <= arrays["transitions"].min() <= arrays["transitions"].max() <= 1.01:
            raise ValueError("expected transition probabilities from 0 to 1")
        sizes = arrays["transition_sizes"].tolist()
        cells = np.split(arrays["transitions"], np.cumsum(np.square(sizes))[:-1])
        matrices = [cell.reshape(size, size) for cell, size in zip(cells, sizes, strict=True)]
        names = unpack_names(arrays["hmm_names"])
        columns, first, hmms = arrays["hmm_columns"].tolist(), 0, {}
        for name, number in zip(names, arrays["hmm_transitions"].tolist(), strict=True):
            end = first + sizes[number] - 2
            hmms[name] = HmmShape(tuple(columns[first:end]), matrices[number])
            first = end
        physical = [names[number] for number in arrays["physical_numbers"].tolist()]
        return cls(hmms, dict(zip(unpack_names(arrays["logical_names"]), physical, strict=True)))

    def to_compact_arrays(self) -> Arrays:
        """Return the topology for a model file, with each transition matrix only once."""
        shapes = self.hmms.values()
        distinct = {shape.transitions.tobytes(): shape.transitions for shape in shapes}
        matrix_numbers = {cells: number for number, cells in enumerate(distinct)}
        hmm_numbers = {name: number for number, name in enumerate(self.hmms)}
        return {
            "transition_sizes": np.array([len(matrix) for matrix in distinct.values()], np.int32),
            "transitions": np.concatenate([matrix.ravel() for matrix in distinct.values()]),
            "hmm_names": pack_names(self.hmms),
            "hmm_columns": np.concatenate([shape.columns for shape in shapes], dtype=np.int32),
            "hmm_transitions": np.array(
                [matrix_numbers[shape.transitions.tobytes()] for shape in shapes], np.int32
            ),
            "logical_names": pack_names(self.physical_of),
            "physical_numbers": np.array(
                [hmm_numbers[name] for name in self.physical_of.values()], np.int32
            ),
        }

    @cached_property
    def width(self) -> int:
        """The number of score columns that the states need."""
        return 1 + max(max(shape.columns) for shape in self.hmms.values())

    @cached_property
    def phones(self) -> frozenset[str]:
        """The listed names without their contexts."""
        return frozenset(map(strip_context, self.physical_of))

    @cached_property
    def monophone_states(self) -> dict[tuple[str, int], Counter[int]]:
        """For each phone and place in it, the number of contexts that have each column there."""
        uses: dict[tuple[str, int], Counter[int]] = defaultdict(Counter)
        for physical, contexts in Counter(self.physical_of.values()).items():
            phone = strip_context(physical)
            for place, column in enumerate(self.hmms[physical].columns):
                uses[phone, place][column] += contexts
        return dict(uses)

    def under_list(self, listed: dict[str, Listed] | None) -> "Topology":
        """Return the same HMMs under another HMM list, which may use this one's logical names.

        With no list, the topology is returned as it is.
        """
        if listed is None:
            return self
        physical_of = {}
        for logical, (named, place) in listed.items():
            physical = named if named in self.hmms else self.physical_of.get(named)
            if physical not in self.hmms:
                raise mismatch(place, f"a defined HMM ({listing(list(self.hmms))})", repr(named))
            physical_of[logical] = physical
        return Topology({name: self.hmms[name] for name in physical_of.values()}, physical_of)


def from_hmm_set(hmm_set: HmmSet, listed: dict[str, Listed] | None) -> tuple[Topology, list[State]]:
    """Give a column to each physical state of the listed HMMs, or of all if there is no list.

    Return the topology, and the states in the order of their columns.
    """
    wanted = hmm_set.hmms.keys() if listed is None else {item.physical for item in listed.values()}
    column_of: dict[State, int] = {}
    hmms = {}
    for name, hmm in hmm_set.hmms.items():
        if name in wanted:
            columns = [column_of.setdefault(state, len(column_of)) for state in hmm.states]
            hmms[name] = HmmShape(tuple(columns), hmm.transitions)
    return Topology.of(hmms).under_list(listed), list(column_of)


def state_aliases(topology: Topology, states: Sequence[State] = ()) -> dict[str, int]:
    """Map every name of a state to its column.

    A state answers to MODEL_sN for each place where it is used, and to the name of its ~s macro.
    """
    physical_names = [(name, name) for name in topology.hmms]
    aliases = {}
    for name, physical in [*physical_names, *topology.physical_of.items()]:
        for number, column in enumerate(topology.hmms[physical].columns, FIRST_EMITTING_STATE):
            aliases[f"{name}_s{number}"] = column
    return aliases | {state.name: column for column, state in enumerate(states) if state.name}


def state_names(topology: Topology, states: Sequence[State]) -> list[str]:
    """Name each state by its ~s macro, or else by the first place where it is used."""
    names = {column: state.name for column, state in enumerate(states) if state.name}
    if len(names) < len(states):
        for alias, column in state_aliases(topology).items():
            names.setdefault(column, alias)
    return [names[column] for column in range(len(states))]


def for_classes(
    names: dict[int, str], classes_path: str, mmf_paths: Sequence[str], hmmlist_path: str | None
) -> tuple[Topology, dict[int, str]]:
    """Copy the user's HMMs if there are any, and otherwise chain the classes by their ``names``.

    Return the names too, by label. A state that had no frames, and so no class, is added to them.
    """
    listed = read_hmmlist(hmmlist_path) if hmmlist_path else None
    classes = list(names.values())
    if not mmf_paths:
        return left_to_right(classes, classes_path).under_list(listed), names
    topology, states = from_hmm_set(read_mmf(mmf_paths), listed)
    topology, added = _in_order_of_classes(topology, states, classes, classes_path)
    return topology, names | dict(enumerate(added, start=max(names) + 1))


def _in_order_of_classes(
    topology: Topology, states: Sequence[State], classes: Sequence[str], classes_path: str
) -> tuple[Topology, list[str]]:
    """Renumber the columns to follow ``classes``, and then the few states that those lack."""
    aliases = state_aliases(topology, states)
    class_of: dict[int, int] = {}
    for index, name in enumerate(classes):
        place = f"{classes_path}: class {index + 1}"
        if name not in aliases:
            raise mismatch(place, "a state of the HMMs (MODEL_sN or a ~s name)", repr(name))
        column = aliases[name]
        if column in class_of:
            other = classes[class_of[column]]
            raise mismatch(place, "one class for each tied state", f"{other!r} and {name!r}")
        class_of[column] = index
    unnamed: dict[int, str] = {}
    for name, column in aliases.items():
        if column not in class_of:
            unnamed.setdefault(column, name)
    if not are_few(len(unnamed), len(states)):
        expected = f"a class for each of the HMMs' {len(states)} states"
        raise mismatch(classes_path, expected, f"none for {listing(list(unnamed.values()))}")
    class_of |= {column: index for index, column in enumerate(unnamed, start=len(classes))}
    hmms = {
        name: HmmShape(tuple(class_of[column] for column in shape.columns), shape.transitions)
        for name, shape in topology.hmms.items()
    }
    return Topology(hmms, topology.physical_of), list(unnamed.values())


def left_to_right(
    classes: Sequence[str], classes_path: str, self_loops: np.ndarray | None = None
) -> Topology:
    """Chain the classes named MODEL_sN in numeric order. Any other is a model of one state.

    A short pause of one state is a tee, as in HTK's recipes, since it ends every word.
    """
    if self_loops is None:
        self_loops = np.full(len(classes), _DEFAULT_SELF_LOOP)
    # Each model's columns by state number. A class with no number has the key None.
    states: dict[str, dict[int | None, int]] = defaultdict(dict)
    for column, name in enumerate(classes):
        match = re.fullmatch(r"(.+)_s([0-9]+)", name)
        model, number = (match[1], int(match[2])) if match else (name, None)
        place = f"{classes_path}: class {column + 1}"
        if number is not None and number < FIRST_EMITTING_STATE:
            raise mismatch(place, "a state number from 2, as in HTK", repr(name))
        earlier = states[model]
        if earlier and (number is None or None in earlier or number in earlier):
            raise mismatch(place, f"each state of {model!r} once, as {model}_sN", repr(name))
        earlier[number] = column
    hmms = {}
    for model, columns in states.items():
        chain = [columns[number] for number in sorted(columns, key=lambda number: number or 0)]
        stay = self_loops[chain]
        advance = 1 - stay
        transitions = np.diag([0, *stay, 0]) + np.diag([1, *advance], k=1)
        if model == SHORT_PAUSE and len(chain) == 1:
            transitions[0, 1:] = 1 - _SHORT_PAUSE_SKIP, _SHORT_PAUSE_SKIP
        hmms[model] = HmmShape(tuple(chain), transitions)
    return Topology.of(hmms)


def estimate_self_loops(frames: np.ndarray, visits: np.ndarray) -> np.ndarray:
    """Estimate each state's self-loop probability from its numbers of frames and of visits.

    One more frame at the default keeps the estimates clear of 0 and 1.
    """
    return np.asarray((frames - visits + _DEFAULT_SELF_LOOP) / (frames + 1))
