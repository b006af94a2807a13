"""Tie triphone states by decision trees (Young, Odell and Woodland, 1994).

Each monophone state is the root of a tree. A question is a table of yes and no with a row for each
left phone and a column for each right one. Rows of moments are as in ``moments.py``.
"""

import fnmatch
import heapq
import re
from collections.abc import Sequence
from itertools import count, product
from typing import NamedTuple

import numpy as np

from svmhtk.errors import mismatch
from svmhtk.formats.questions import Question
from svmhtk.hmm.phone_set import PhoneSet
from svmhtk.hmm.tying import InContext

_LEAST_FRAMES = 100  # of a leaf
_LEAST_VARIANCE = 0.01  # of features that have about unit variance


def log_likelihoods(moments: np.ndarray) -> np.ndarray:
    """Return that of each row's frames under their own Gaussian, but for a constant a frame."""
    frames = np.maximum(moments[..., :1], 1e-10)
    means, mean_squares = np.split(moments[..., 1:] / frames, 2, axis=-1)
    variances = np.maximum(mean_squares - means**2, _LEAST_VARIANCE)
    return np.asarray(-frames[..., 0] * np.log(variances).sum(axis=-1) / 2)


def questions_from_data(phone_set: PhoneSet, seen: InContext, moments: np.ndarray) -> np.ndarray:
    """Cluster the phones, and ask of each neighbour whether it is in each cluster.

    A left neighbour matters by how it ends, and a right one by how it begins. The middles of the
    phones give a further set of clusters for both sides.
    """
    by_state = np.zeros((len(phone_set.classes), moments.shape[1]))
    np.add.at(by_state, seen.states, moments)
    chains = phone_set.columns.values()
    firsts = _clusters(by_state[[chain[0] for chain in chains]])
    middles = _clusters(by_state[[chain[len(chain) // 2] for chain in chains]])
    lasts = _clusters(by_state[[chain[-1] for chain in chains]])
    anything = np.ones(len(chains), bool)
    questions = [np.outer(cluster, anything) for cluster in lasts + middles]
    questions += [np.outer(anything, cluster) for cluster in firsts + middles]
    return np.unique(questions, axis=0)


def _clusters(moments: np.ndarray) -> list[np.ndarray]:
    """Merge the two clusters that lose the least likelihood, again and again. Return every one."""
    members = list(np.eye(len(moments), dtype=bool))
    found = list(members)
    while len(members) > 2:
        sums = np.array(members) @ moments
        apart = log_likelihoods(sums)
        losses = apart[:, None] + apart - log_likelihoods(sums[:, None] + sums)
        losses[np.tril_indices(len(members))] = np.inf
        first, second = divmod(int(losses.argmin()), len(members))
        members[first] = members[first] | members.pop(second)
        found.append(members[first])
    return found


def given_questions(phone_set: PhoneSet, questions: Sequence[Question], path: str) -> np.ndarray:
    """Answer the user's questions for each pair of neighbours, whatever lies between them."""
    phones = list(phone_set.columns)
    names = [f"{left}-\0+{right}" for left, right in product(phones, repeat=2)]
    tables = []
    for question in questions:
        patterns = (fnmatch.translate(pattern.replace("[", "[[]")) for pattern in question.patterns)
        answers = [bool(match) for match in map(re.compile("|".join(patterns)).match, names)]
        if any(answers) and not all(answers):
            tables.append(np.reshape(answers, (len(phones), len(phones))))
    if not tables:
        expected = f"questions about the dictionary's phones as neighbours, such as {phones[0]}-*"
        raise mismatch(path, expected, "none")
    return np.array(tables)


class _Leaf(NamedTuple):
    root: int
    contexts: np.ndarray  # all that reach it, as a table like a question's
    rows: np.ndarray  # those of them that were seen


def grow_trees(
    phone_set: PhoneSet, seen: InContext, moments: np.ndarray, questions: np.ndarray, *, leaves: int
) -> np.ndarray:
    """Make the split that gains most, until there are enough leaves. Return a ``Tying``'s table."""
    answers = questions[:, seen.lefts, seen.rights]
    finished: list[_Leaf] = []
    splits: list[tuple[float, int, int, _Leaf]] = []  # a heap, with the largest gain first
    order = count()

    def add(leaf: _Leaf) -> None:
        leaf_moments = moments[leaf.rows]
        whole, yes = leaf_moments.sum(axis=0), answers[:, leaf.rows] @ leaf_moments
        gains = log_likelihoods(yes) + log_likelihoods(whole - yes) - log_likelihoods(whole)
        gains[np.minimum(yes[:, 0], whole[0] - yes[:, 0]) < _LEAST_FRAMES] = 0
        if gains.max() > 0 and leaf.root not in phone_set.columns[phone_set.silence]:
            heapq.heappush(splits, (-gains.max(), next(order), int(gains.argmax()), leaf))
        else:
            finished.append(leaf)

    for root in range(len(phone_set.classes)):
        add(_Leaf(root, np.ones(questions.shape[1:], bool), np.flatnonzero(seen.states == root)))
    while splits and len(finished) + len(splits) < leaves:
        _, _, question, (root, contexts, rows) = heapq.heappop(splits)
        says_yes = answers[question, rows]
        add(_Leaf(root, contexts & questions[question], rows[says_yes]))
        add(_Leaf(root, contexts & ~questions[question], rows[~says_yes]))

    table = np.empty((len(phone_set.classes), *questions.shape[1:]), np.int32)
    finished += [leaf for *_, leaf in splits]
    for state, leaf in enumerate(sorted(finished, key=lambda leaf: leaf.root)):
        table[leaf.root, leaf.contexts] = state
    return table
