"""An HMM for speech whose words are not known, made from the states that a system has."""

from collections import Counter, defaultdict
from collections.abc import Collection

import numpy as np

from svmhtk.formats.labels import strip_context
from svmhtk.hmm.topology import HmmShape, Topology

_SELF_LOOP = 0.8
_EXIT = 0.02


def with_spoken_noise(topology: Topology, name: str, pauses: Collection[str]) -> Topology:
    """Add the HMM ``name``, unless there is one. It has a state for each phone, in any order.

    That is the middle state which most of the phone's HMMs share, so the one that is least choosy.
    """
    if name in topology.physical_of:
        return topology
    middles: dict[str, Counter[int]] = defaultdict(Counter)
    for physical, shape in topology.hmms.items():
        middles[strip_context(physical)][shape.columns[len(shape.columns) // 2]] += 1
    spoken = [phone for phone in middles if phone not in pauses] or list(middles)
    columns = tuple(middles[phone].most_common(1)[0][0] for phone in spoken)

    count = len(columns)
    transitions = np.zeros((count + 2, count + 2))
    transitions[0, 1:-1] = 1 / count
    transitions[1:-1, 1:-1] = (1 - _SELF_LOOP - _EXIT) / count + _SELF_LOOP * np.eye(count)
    transitions[1:-1, -1] = _EXIT
    return Topology(
        topology.hmms | {name: HmmShape(columns, transitions)}, topology.physical_of | {name: name}
    )
