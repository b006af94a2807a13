"""Choose a model's scoring and decoding defaults by their word errors on development data.

Each setting has a grid of values, with point 0 at the model's own. The settings take turns until
none moves. All of them shift the best penalty, so every trial searches the penalty's grid too.
"""

import functools
import logging
import math
from collections.abc import Collection
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

from svmhtk.acoustic.model import AnyModel
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.recognition.recogniser import Recogniser
from svmhtk.runtime.resources import Resources
from svmhtk.training.calibration import rounded
from svmhtk.training.tuning.development_set import DevelopmentSet
from svmhtk.training.tuning.line_search import best_points, nearest
from svmhtk.training.tuning.trials import References, Trial

log = logging.getLogger(__name__)

_TAKING_TURNS = ("slope", "prior_weight", "acoustic_scale", "grammar_scale")
SETTINGS = ("penalty", *_TAKING_TURNS)
_RADIUS = 2  # points that are tried on each side
_FURTHEST_POINT = 10
_USUAL_PENALTY_POINT = 8
_FIRST_PENALTY_RADIUS = 8
_FURTHEST_PENALTY_POINT = 40
_MOST_ROUNDS = 3
_USUAL_SPREAD = 4.0  # of log posteriors, from a frame's best to its median

GridPosition = dict[str, int]  # the point of each setting that takes turns


def tune(
    model: AnyModel,
    recogniser: Recogniser,
    references: References,
    resources: Resources,
    *,
    fixed: Collection[str] = (),
) -> tuple[Trial, Trial]:
    """Search every one of ``SETTINGS`` that can make a difference, except the ``fixed`` ones.

    Return the model's own settings, and the best, which are never worse.
    """
    free = tunable(model, recogniser) - set(fixed)
    with closing(DevelopmentSet(model, recogniser, references, resources, free=free)) as dev:
        tuner = Tuner(dev, free=free)
        before, found = tuner.as_given(), tuner.search()
    return before, found if found.tally.errors <= before.tally.errors else before


def tunable(model: AnyModel, recogniser: Recogniser) -> set[str]:
    """Return the settings that can make a difference to this recogniser."""
    settings = set(SETTINGS) - model.scoring.unused()
    if model.priors is None:
        settings.remove("prior_weight")
    if not recogniser.has_grammar_scores:
        settings.remove("grammar_scale")
    return settings


class _WithPenalty(NamedTuple):
    """The trial with the best penalty at one position of the other settings."""

    trial: Trial
    penalty_point: int


class Tuner:
    """A search over the ``free`` settings, which decodes no combination twice."""

    def __init__(
        self,
        development: DevelopmentSet,
        *,
        free: Collection[str],
        furthest_point: int = _FURTHEST_POINT,
    ) -> None:
        self._furthest_point = furthest_point
        self._settings = development.settings
        self._development = development
        self._model = development.model
        self._free = free
        self._trial = functools.cache(development.trial)

    def as_given(self) -> Trial:
        """Try the model's own settings."""
        return self._trial(
            self._model.scoring, self._settings.penalty, self._settings.grammar_scale
        )

    def search(self) -> Trial:
        """Return the best settings that the search finds."""
        position = {name: 0 for name in _TAKING_TURNS if name in self._free}
        if "acoustic_scale" in position:
            position["acoustic_scale"] = -self._octaves_too_wide(self._model.scoring)
        best = self._with_best_penalty(
            position, start=_USUAL_PENALTY_POINT, radius=_FIRST_PENALTY_RADIUS
        )
        settled: set[str] = set()
        for _ in range(_MOST_ROUNDS):
            for name in position:
                if name in settled:
                    continue
                point, best = self._search_one(name, position, best)
                if point != position[name]:
                    settled.clear()
                settled.add(name)
                position[name] = point
        return best.trial

    def _search_one(
        self, name: str, position: GridPosition, current: _WithPenalty
    ) -> tuple[int, _WithPenalty]:
        """Search the grid of one setting, and return its best point with the trial there."""
        tried = {position[name]: current}

        def errors_at(point: int) -> int:
            if point not in tried:
                neighbour = tried[nearest(tried, point)]
                tried[point] = self._with_best_penalty(
                    position | {name: point}, start=neighbour.penalty_point, radius=_RADIUS
                )
            return tried[point].trial.tally.errors

        ties = best_points(
            errors_at,
            start=position[name],
            radius=_RADIUS,
            limit=self._furthest_point,
            past_plateaus=True,
        )
        chosen = nearest(ties, position[name])
        log.info("%s: %d values, best %s", name.replace("_", " "), len(tried), tried[chosen].trial)
        if abs(chosen) == _FURTHEST_POINT:
            log.warning("the best %s is the furthest that is tried", name.replace("_", " "))
        return chosen, tried[chosen]

    def _with_best_penalty(
        self, position: GridPosition, *, start: int, radius: int
    ) -> _WithPenalty:
        scoring, grammar_scale = self._scoring_at(position), self._grammar_scale_at(position)
        if "penalty" not in self._free:
            return _WithPenalty(self._trial(scoring, self._settings.penalty, grammar_scale), start)
        # Penalties are measured against the scores, so a point means much the same for any
        # method or scale. sinh is linear through 0 and geometric beyond.
        unit = self._development.spread(scoring) / 2

        def trial_at(point: int) -> Trial:
            penalty = rounded(-unit * math.sinh(point / 4), digits=2)
            return self._trial(scoring, penalty, grammar_scale)

        ties = best_points(
            lambda point: trial_at(point).tally.errors,
            start=start,
            radius=radius,
            limit=_FURTHEST_PENALTY_POINT,
        )
        middle = ties[len(ties) // 2]  # which is the safest for new speech
        return _WithPenalty(trial_at(middle), middle)

    def _scoring_at(self, position: GridPosition) -> ScoringOptions:
        scoring = self._model.scoring
        if point := position.get("slope"):
            scoring = replace(scoring, slope=rounded(scoring.slope * 2 ** (point / 2), digits=3))
        if point := position.get("prior_weight"):
            weight = scoring.prior_weight + point * self._prior_step
            scoring = replace(scoring, prior_weight=rounded(weight, digits=3))
        if point := position.get("acoustic_scale"):
            scale = min(scoring.acoustic_scale * 2.0**point, 1e9)
            scoring = replace(scoring, acoustic_scale=rounded(scale, digits=3))
        return scoring

    def _grammar_scale_at(self, position: GridPosition) -> float:
        """Return the grammar scale, which keeps its balance with the acoustic scale."""
        if "grammar_scale" not in position:
            return self._settings.grammar_scale
        factor = 2.0 ** position.get("acoustic_scale", 0) * 2 ** (position["grammar_scale"] / 2)
        return rounded((self._settings.grammar_scale or 1) * factor, digits=3)

    @functools.cached_property
    def _prior_step(self) -> float:
        """The spacing of the prior weights, which is wider for margin sums than for posteriors."""
        given = self._model.scoring
        unscaled = replace(given, acoustic_scale=math.log(given.log_base))
        return 2.0 ** self._octaves_too_wide(unscaled) / 4

    def _octaves_too_wide(self, scoring: ScoringOptions) -> int:
        """Return how far the scores' range is from that of log posteriors, or 0 if it is near."""
        octaves = round(math.log2(max(self._development.spread(scoring), 1e-9) / _USUAL_SPREAD))
        if abs(octaves) <= 1:
            return 0
        return max(-_FURTHEST_POINT, min(octaves, _FURTHEST_POINT))
