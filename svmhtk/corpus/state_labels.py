"""Training data from features and a state alignment, as HVite -f or -f -m writes it."""

import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from svmhtk.acoustic.model import AcousticModel
from svmhtk.acoustic.scorer import ModelInput
from svmhtk.corpus.label_finder import LabelFinder
from svmhtk.corpus.table_rows import natural_order
from svmhtk.corpus.utterances import Utterance, front_end_record, pool_frames, read_all
from svmhtk.errors import mismatch
from svmhtk.formats.config import Config
from svmhtk.formats.hmmlist import read_hmmlist
from svmhtk.formats.mlf import MlfEntry
from svmhtk.formats.mmf import read_mmf
from svmhtk.formats.parameters import Parameters
from svmhtk.formats.script import Entry
from svmhtk.frontend.reader import FeatureReader
from svmhtk.hmm import topology
from svmhtk.training.sampling import LabelledFrames

log = logging.getLogger(__name__)

_REMEDY = (
    "(align these very features with: "
    "HVite -a -m -f -H MMF -I WORDS.mlf -S LIST -l '*' -i STATES.mlf DICT HMMLIST)"
)
_STATE = re.compile(r"s([0-9]{1,6})|(.+)\[([0-9]{1,6})\]|(.+)_s([0-9]{1,6})")


class Visits(NamedTuple):
    place: str
    states: list[str]  # each as MODEL_sN
    lengths: list[int]  # in frames

    def columns(self, column_of: dict[str, int], whose: str) -> np.ndarray:
        if unknown := [name for name in self.states if name not in column_of]:
            raise mismatch(self.place, f"states of {whose}", repr(unknown[0]))
        return np.array([column_of[name] for name in self.states], np.int32)


def parse_alignment(labels: MlfEntry, features: Parameters, name: str) -> Visits:
    """``name`` is that of the features, for messages."""
    visits, model, covered = Visits(labels.place, [], []), None, 0
    for label in labels.transcription[0]:
        state = _STATE.fullmatch(label.name)
        if state and (named := state[2] or state[4] or (label.auxiliary and label.auxiliary[0][0])):
            model = named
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
            visits.states.append(f"{model}_s{int(state[1] or state[3] or state[5])}")
            visits.lengths.append(end - start)
        covered = end
    if covered != len(features.frames):
        expected = f"an alignment of {len(features.frames)} frames, as in {name}"
        raise mismatch(labels.place, expected, f"{covered} {_REMEDY}")
    return visits


def read_aligned(
    entries: Sequence[Entry],
    finder: LabelFinder,
    config: Config,
    *,
    mmf_paths: Sequence[str] = (),
    hmmlist_path: str | None = None,
    threads: int = 1,
    skip_bad: bool = False,
) -> LabelledFrames:
    """The classes are the physical states of the user's HMMs, or else those that occur."""
    reader = FeatureReader.from_config(config)
    listed = read_hmmlist(hmmlist_path) if hmmlist_path else None
    copied = topology.from_hmm_set(read_mmf(mmf_paths), listed) if mmf_paths else None

    source, utterances = _read_visits(reader.read, entries, finder, threads, skip_bad)
    front_end = front_end_record(utterances, config)
    if copied:
        shapes, states = copied
        column_of = topology.state_aliases(shapes, states)
        first_alias = {column: name for name, column in reversed(column_of.items())}
        classes = [state.name or first_alias[column] for column, state in enumerate(states)]
    else:
        classes = sorted({name for u in utterances for name in u.labels.states}, key=natural_order)
        column_of = {name: column for column, name in enumerate(classes)}

    aligned, frames, visits = [], np.zeros(len(classes)), np.zeros(len(classes))
    for utterance in utterances:
        columns = utterance.labels.columns(column_of, "the HMMs given with -H")
        lengths = utterance.labels.lengths
        aligned.append((utterance.features, np.repeat(columns, lengths)))
        np.add.at(frames, columns, lengths)
        np.add.at(visits, columns, 1)
    if not copied:
        loops = topology.estimate_self_loops(frames, visits)
        shapes = topology.left_to_right(classes, source, loops)
        shapes = shapes if listed is None else shapes.under_list(listed)
        if "sp" in shapes.hmms:
            log.warning("an alignment shows no tees or ties, so 'sp' cannot be skipped: give -H")
    return pool_frames(source, aligned, classes, shapes, front_end)


def read_aligned_for(
    model: AcousticModel,
    entries: Sequence[Entry],
    finder: LabelFinder,
    config: Config,
    threads: int = 1,
    skip_bad: bool = False,
) -> LabelledFrames:
    """In the features and classes of ``model``."""
    read = ModelInput(model, config).read
    source, utterances = _read_visits(read, entries, finder, threads, skip_bad)
    column_of = topology.state_aliases(model.topology, [])
    column_of |= {name: column for column, name in enumerate(model.classes)}
    aligned = [
        (u.features, np.repeat(u.labels.columns(column_of, "the model"), u.labels.lengths))
        for u in utterances
    ]
    pooled = pool_frames(source, aligned, model.classes, model.topology, model.front_end)
    return replace(pooled, labels=model.class_labels, first_index=model.first_index)


def _read_visits(
    read_features: Callable[[Entry], Parameters],
    entries: Sequence[Entry],
    finder: LabelFinder,
    threads: int,
    skip_bad: bool,
) -> tuple[str, list[Utterance[Visits]]]:
    """Also return the name of the first labels' file, for messages."""

    def read(entry: Entry) -> Utterance[Visits]:
        labels, features = finder.find(entry.name), read_features(entry)
        return Utterance(entry, features, parse_alignment(labels, features, entry.name))

    utterances = read_all(read, entries, threads, skip_bad)
    place = utterances[0].labels.place
    return place.rpartition(":")[0] or place, utterances
