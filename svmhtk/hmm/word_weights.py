"""The word insertion penalty and the grammar scale that suit some acoustic scores.

Both weigh words against the scores, so both are in proportion to the scores' *range*: the mean
distance from a frame's best state to its median one. docs/methods.md has the rule, and
docs/results/small-vocabularies.md how near it comes to tuning.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from svmhtk.formats.labels import strip_context
from svmhtk.hmm.topology import Topology

# A loop or grammar has no scores on its links, and a weighted network has some.
NetworkKind = Literal["loop", "weighted", "ngram"]
NETWORK_KINDS: tuple[NetworkKind, ...] = ("loop", "weighted", "ngram")

# The grammar scales that usually balance an n-gram against each kind of scores.
SCALE_FOR_GAUSSIANS = 12.0
SCALE_FOR_POSTERIORS = 5.0
SCALE_FOR_TIED_STATES = 8.0

# The ranges to assume where scores do not show their own.
USUAL_POSTERIOR_RANGE = 6.0
USUAL_TIED_RANGE = 8.0

PROBE_FRAMES = 192
# A loop of more words needs a larger penalty, and all that a model shows of those is its phones.
_USUAL_PHONES = 34
_FEWEST_PHONES, _MOST_PHONES = 26, 38


class WordWeights(NamedTuple):
    """HVite's -p and -s."""

    penalty: float
    grammar_scale: float

    def __str__(self) -> str:
        return f"-p {self.penalty:g} -s {self.grammar_scale:g}"


Rule = dict[NetworkKind, WordWeights]

# For a range of 1. A loop's penalty stands in for a language model too. Its scale has no effect,
# but is that of a weighted network, since hvite.args is written before the network is known.
FOR_FRAME_SCORES: Rule = {
    "loop": WordWeights(penalty=-2.3, grammar_scale=0.4),
    "weighted": WordWeights(penalty=-0.4, grammar_scale=0.4),
    "ngram": WordWeights(penalty=-1.1, grammar_scale=0.55),
}
# The scores of tied states are measured at their means. One layer's hold words together less.
FOR_ONE_TIED_LAYER: Rule = {
    "loop": WordWeights(penalty=-3.2, grammar_scale=0.58),
    "weighted": WordWeights(penalty=-1.2, grammar_scale=0.58),
    "ngram": WordWeights(penalty=-1.2, grammar_scale=0.58),
}
FOR_TIED_STATES: Rule = {
    "loop": WordWeights(penalty=-4.3, grammar_scale=1.0),
    "weighted": WordWeights(penalty=-3.0, grammar_scale=0.92),
    "ngram": WordWeights(penalty=-3.0, grammar_scale=0.92),
}


@dataclass(frozen=True)
class ChosenWeights:
    """The weights that a user gave or that tuning found. One that is None is derived."""

    penalty: float | None = None
    grammar_scale: float | None = None

    def over(self, derive: Callable[[], WordWeights]) -> WordWeights:
        """Return these weights, with those of ``derive`` for any that was not chosen."""
        if self.penalty is not None and self.grammar_scale is not None:
            return WordWeights(self.penalty, self.grammar_scale)
        derived = derive()
        return WordWeights(
            derived.penalty if self.penalty is None else self.penalty,
            derived.grammar_scale if self.grammar_scale is None else self.grammar_scale,
        )

    def scaled(self, factor: float) -> "ChosenWeights":
        """Return the weights for scores whose range is ``factor`` times as wide."""
        given = (self.penalty, self.grammar_scale)
        return ChosenWeights(
            *(weight if weight is None else _rounded(factor * weight) for weight in given)
        )


def derived_weights(
    rule: Rule, kind: NetworkKind, spread: float, topology: Topology
) -> WordWeights:
    """Return the weights for these HMMs, whose scores have the range ``spread``."""
    penalty, grammar_scale = rule[kind]
    if kind == "loop":
        phones = len(set(map(strip_context, topology.hmms)))
        penalty *= min(max(phones, _FEWEST_PHONES), _MOST_PHONES) / _USUAL_PHONES
    return WordWeights(_rounded(penalty * (spread or 1)), _rounded(grammar_scale * (spread or 1)))


def score_range(scores: np.ndarray) -> float:
    """Return how far a frame's best score typically lies above its median."""
    ordered = np.sort(scores, axis=1)
    states = ordered.shape[1]
    medians = (ordered[:, (states - 1) // 2] + ordered[:, states // 2]) / 2
    return float(np.mean(ordered[:, -1] - medians))


def probe_frames(vectors: np.ndarray) -> np.ndarray:
    """Return stand-ins for speech: the midpoints of pairs of a model's vectors or means.

    The vectors themselves score far more sharply than speech does. Multiples of two irrational
    numbers spread the pairs evenly, and make them the same everywhere.
    """
    fractions = np.outer(np.sqrt([2, 3]), np.arange(1, PROBE_FRAMES + 1)) % 1
    return np.asarray(vectors[(fractions * len(vectors)).astype(int)].mean(axis=0))


def _rounded(value: float) -> float:
    """Two digits can be typed again, and do not differ between processors."""
    return float(f"{value:.2g}") + 0.0
