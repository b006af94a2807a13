"""Training data from features and a state alignment, as HVite -f or -f -m writes it."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from svmhtk.acoustic.model_input import ModelInput
from svmhtk.acoustic.outline import ModelOutline
from svmhtk.corpus.label_finder import LabelFinder
from svmhtk.corpus.labelled_frames import LabelledFrames
from svmhtk.corpus.table_rows import natural_order
from svmhtk.corpus.utterances import LabelledUtterance, front_end_record, read_all
from svmhtk.errors import SvmhtkError, mismatch
from svmhtk.formats.config import Config
from svmhtk.formats.hmmlist import Listed, read_hmmlist
from svmhtk.formats.mlf import MlfEntry
from svmhtk.formats.mmf import read_mmf
from svmhtk.formats.parameters import Parameters
from svmhtk.formats.script import Entry
from svmhtk.frontend.reader import FeatureReader
from svmhtk.hmm.topology import (
    Topology,
    estimate_self_loops,
    from_hmm_set,
    left_to_right,
    state_aliases,
    state_names,
)
from svmhtk.runtime.resources import ONE_THREAD, Resources

_REMEDY = (
    "(align these very features with: "
    "HVite -a -m -f -H MMF -I WORDS.mlf -S LIST -l '*' -i STATES.mlf DICT HMMLIST)"
)
_STATE_NAMES = (
    re.compile(r"(?P<model>)s(?P<number>[0-9]{1,6})"),  # HVite -f -m, with the model beside it
    re.compile(r"(?P<model>.+)\[(?P<number>[0-9]{1,6})\]"),  # HVite -f
    re.compile(r"(?P<model>.+)_s(?P<number>[0-9]{1,6})"),  # our own class names
)


class StateVisits(NamedTuple):
    """The states that an utterance passes through, and the time that it spends in each."""

    place: str
    states: list[str]  # each as MODEL_sN
    lengths: list[int]  # in frames

    def columns(self, column_of: dict[str, int], whose: str) -> np.ndarray:
        """Return the column of each visit. ``whose`` says in a message whose states they are."""
        if unknown := [name for name in self.states if name not in column_of]:
            raise mismatch(self.place, f"states of {whose}", repr(unknown[0]))
        return np.array([column_of[name] for name in self.states], np.int32)

    def frame_columns(self, column_of: dict[str, int], whose: str) -> np.ndarray:
        """Return the column of each frame."""
        return np.repeat(self.columns(column_of, whose), self.lengths)


def parse_alignment(labels: MlfEntry, features: Parameters, name: str) -> StateVisits:
    """Read state labels, which must cover the features exactly. ``name`` is the features' own."""
    visits = StateVisits(labels.place, states=[], lengths=[])
    model, covered = None, 0
    for label in labels.transcription[0]:
        state = _match_state(label.name)
        if state and state["model"]:
            model = state["model"]
        elif state and label.auxiliary:
            model, _ = label.auxiliary[0]
        if not state or model is None:
            expected = "HMM states, such as 'ah[2]' or 's2 ah'"
            raise mismatch(labels.place, expected, f"{label.name!r} {_REMEDY}")
        if label.start is None or label.end is None:
            raise mismatch(labels.place, "start and end times", f"none {_REMEDY}")
        # HVite's times are sums in float32, such as 33299999.
        start, end = round(label.start / features.period), round(label.end / features.period)
        if start != covered or end < start:
            found = f"{label.name} from frame {start} to {end} {_REMEDY}"
            raise mismatch(labels.place, f"a state that starts at frame {covered}", found)
        if end > start:
            visits.states.append(f"{model}_s{int(state['number'])}")
            visits.lengths.append(end - start)
        covered = end
    if covered != len(features.frames):
        expected = f"an alignment of {len(features.frames)} frames, as in {name}"
        raise mismatch(labels.place, expected, f"{covered} {_REMEDY}")
    return visits


def has_state_labels(finder: LabelFinder, entry: Entry) -> bool:
    """Tell whether an utterance has a label file of states, and not of words or none."""
    with suppress(SvmhtkError, OSError):
        return any(map(_match_state, finder.find(entry.name).words()[:1]))
    return False


def _match_state(name: str) -> re.Match[str] | None:
    for form in _STATE_NAMES:
        if match := form.fullmatch(name):
            return match
    return None


def read_aligned(
    entries: Sequence[Entry],
    finder: LabelFinder,
    config: Config,
    *,
    mmf_paths: Sequence[str] = (),
    hmmlist_path: str | None = None,
    resources: Resources = ONE_THREAD,
    skip_bad: bool = False,
) -> LabelledFrames:
    """Read aligned utterances.

    The classes are the physical states of the user's HMMs, or without those the states that occur.
    """
    reader = FeatureReader.from_config(config)
    listed = read_hmmlist(hmmlist_path) if hmmlist_path else None
    users_hmms = from_hmm_set(read_mmf(mmf_paths), listed) if mmf_paths else None
    utterances = _read_visits(reader.read, entries, finder, resources, skip_bad=skip_bad)
    front_end = front_end_record(utterances, config)
    if users_hmms:
        topology, states = users_hmms
        classes, column_of = state_names(topology, states), state_aliases(topology, states)
    else:
        classes, topology = _classes_that_occur(utterances, listed)
        column_of = {name: column for column, name in enumerate(classes)}
    return _pooled(utterances, column_of, "the HMMs given with -H", classes, topology, front_end)


def read_aligned_for(
    model: ModelOutline,
    entries: Sequence[Entry],
    finder: LabelFinder,
    config: Config,
    *,
    resources: Resources = ONE_THREAD,
    skip_bad: bool = False,
) -> LabelledFrames:
    """Read aligned utterances in the classes of ``model``, and through its projection."""
    model_input = ModelInput(model, config)

    def read_projected(entry: Entry) -> Parameters:
        features = model_input.read(entry)
        return replace(features, frames=model.projected(features.frames))

    utterances = _read_visits(read_projected, entries, finder, resources, skip_bad=skip_bad)
    column_of = state_aliases(model.topology)
    column_of |= {name: column for column, name in enumerate(model.classes)}
    classes, topology, front_end = model.classes, model.topology, model.front_end
    pooled = _pooled(utterances, column_of, "the model", classes, topology, front_end)
    return replace(pooled, class_labels=model.class_labels, first_index=model.first_index)


def _pooled(
    utterances: Sequence[LabelledUtterance[StateVisits]],
    column_of: dict[str, int],
    whose: str,
    classes: Sequence[str],
    topology: Topology,
    front_end: dict[str, Any],
) -> LabelledFrames:
    columns = [utterance.labels.frame_columns(column_of, whose) for utterance in utterances]
    return LabelledFrames(
        source=_label_file(utterances),
        frames=np.vstack([utterance.features.frames for utterance in utterances]),
        columns=np.concatenate(columns),
        utterances=np.arange(len(columns), dtype=np.int32).repeat(list(map(len, columns))),
        classes=tuple(classes),
        class_labels=tuple(range(1, len(classes) + 1)),
        topology=topology,
        front_end=front_end,
        frame_period=utterances[0].features.period,
    )


def _classes_that_occur(
    utterances: Sequence[LabelledUtterance[StateVisits]], listed: dict[str, Listed] | None
) -> tuple[list[str], Topology]:
    """Chain the states into left-to-right HMMs, with the self-loops that the alignment shows."""
    occurring = {name for utterance in utterances for name in utterance.labels.states}
    names = sorted(occurring, key=natural_order)
    column_of = {name: column for column, name in enumerate(names)}
    frames, visits = np.zeros(len(names)), np.zeros(len(names))
    for utterance in utterances:
        columns = utterance.labels.columns(column_of, "the alignment")
        np.add.at(frames, columns, utterance.labels.lengths)
        np.add.at(visits, columns, 1)
    self_loops = estimate_self_loops(frames, visits)
    return names, left_to_right(names, _label_file(utterances), self_loops).under_list(listed)


def _read_visits(
    read_features: Callable[[Entry], Parameters],
    entries: Sequence[Entry],
    finder: LabelFinder,
    resources: Resources,
    *,
    skip_bad: bool,
) -> list[LabelledUtterance[StateVisits]]:
    def read(entry: Entry) -> LabelledUtterance[StateVisits]:
        labels = finder.find(entry.name)
        features = read_features(entry)
        return LabelledUtterance(entry, features, parse_alignment(labels, features, entry.name))

    return read_all(read, entries, resources, skip_bad=skip_bad)


def _label_file(utterances: Sequence[LabelledUtterance[StateVisits]]) -> str:
    """Return the name of the file that holds the first labels, for messages."""
    place = utterances[0].labels.place
    path, _, _line = place.rpartition(":")
    return path or place
