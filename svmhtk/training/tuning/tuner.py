"""Choose a model's scoring and decoding defaults by their word errors on development data.

Each setting has a ladder of values, with rung 0 at the model's own. The settings take turns
until none moves. All of them shift the best penalty, so every trial climbs that ladder too.
"""

import dataclasses
import functools
import logging
import math
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from svmhtk.acoustic.model import AcousticModel
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.errors import mismatch
from svmhtk.training.tuning.development_set import DevelopmentSet

log = logging.getLogger(__name__)

SETTINGS = ("penalty", "slope", "prior_weight", "acoustic_scale", "grammar_scale")
_REACH = 2  # rungs tried on each side, and added when the best is at the edge
_MOST_RUNGS = 10
_USUAL_PENALTY_RUNG, _MOST_PENALTY_RUNGS = 8, 40
_MOST_ROUNDS = 3
_USUAL_SPREAD = 4.0  # of log posteriors, from a frame's best to its median


class Trial(NamedTuple):
    scoring: ScoringOptions
    penalty: float
    grammar_scale: float
    errors: int
    accuracy: float

    def __str__(self) -> str:
        scoring = self.scoring
        slope = "" if "slope" in scoring.unused() else f"--slope {scoring.slope:g} "
        return (
            f"{slope}--acoustic-scale {scoring.acoustic_scale:g} "
            f"--prior-weight {scoring.prior_weight:g} -p {self.penalty:g} "
            f"-s {self.grammar_scale:g}: {self.accuracy:.2f}%"
        )

    def applied_to(self, model: AcousticModel) -> AcousticModel:
        return dataclasses.replace(
            model, scoring=self.scoring, penalty=self.penalty, grammar_scale=self.grammar_scale
        )


def climb(
    errors: Callable[[int], int], start: int, reach: int, limit: int, past_plateaus: bool = False
) -> list[int]:
    """The rungs with the fewest errors around ``start``, no further than ``limit`` from 0.

    While they lie at one edge of the range, the range grows that way. ``past_plateaus``
    also grows a range in which all rungs tie, unless they make no errors.
    """
    low, high = max(start - reach, -limit), min(start + reach, limit)
    found: dict[int, int] = {}
    while True:
        found |= {rung: errors(rung) for rung in range(low, high + 1) if rung not in found}
        best = sorted(rung for rung in found if found[rung] == min(found.values()))
        flat = past_plateaus and len(best) == len(found) and found[start] > 0
        if flat and (low, high) != (-limit, limit):
            low, high = max(low - _REACH, -limit), min(high + _REACH, limit)
        elif best[-1] <= low + 1 and best[0] == low > -limit:
            low = max(low - _REACH, -limit)
        elif best[0] >= high - 1 and best[-1] == high < limit:
            high = min(high + _REACH, limit)
        else:
            return best


def tunable(model: AcousticModel, has_grammar_scores: bool) -> set[str]:
    """The settings that can make a difference."""
    idle = {
        "slope": "slope" in model.scoring.unused(),
        "prior_weight": model.priors is None,
        "grammar_scale": not has_grammar_scores,
    }
    return {name for name in SETTINGS if not idle.get(name)}


class Tuner:
    def __init__(self, development: DevelopmentSet, free: Collection[str]) -> None:
        self._development, self._model, self._free = development, development.model, free
        self._try = functools.cache(self._decode)

    def as_given(self) -> Trial:
        return self._try(self._model.scoring, self._model.penalty, self._model.grammar_scale)

    def search(self) -> Trial:
        rungs = {name: 0 for name in SETTINGS[1:] if name in self._free}
        if "acoustic_scale" in rungs:
            rungs["acoustic_scale"] = -self._octaves_too_wide(self._model.scoring)
        best, penalty_rung = self._with_best_penalty(rungs, _USUAL_PENALTY_RUNG, 8)
        settled: set[str] = set()
        for name in list(rungs) * _MOST_ROUNDS:
            if name in settled:
                continue
            trials = {rungs[name]: (best, penalty_rung)}
            errors = functools.partial(self._errors_at, rungs, name, trials)
            ties = climb(errors, rungs[name], _REACH, _MOST_RUNGS, past_plateaus=True)
            chosen = _nearest(ties, rungs[name])
            settled = {name} | (settled if chosen == rungs[name] else set())
            rungs[name], (best, penalty_rung) = chosen, trials[chosen]
            log.info("%s: %d values, best %s", name.replace("_", " "), len(trials), best)
            if abs(chosen) == _MOST_RUNGS:
                log.warning("the best %s is the furthest that is tried", name.replace("_", " "))
        return best

    def _octaves_too_wide(self, scoring: ScoringOptions) -> int:
        """How far the scores' range is from that of log posteriors; 0 if it is near enough."""
        octaves = round(math.log2(max(self._development.spread(scoring), 1e-9) / _USUAL_SPREAD))
        return max(-_MOST_RUNGS, min(octaves, _MOST_RUNGS)) if abs(octaves) > 1 else 0

    @functools.cached_property
    def _prior_step(self) -> float:
        """The priors must weigh more against margin sums than against log posteriors."""
        given = self._model.scoring
        unscaled = dataclasses.replace(given, acoustic_scale=math.log(given.log_base))
        return 2.0 ** self._octaves_too_wide(unscaled) / 4

    def _errors_at(
        self, rungs: dict[str, int], name: str, trials: dict[int, tuple[Trial, int]], rung: int
    ) -> int:
        if rung not in trials:
            nearest = trials[_nearest(trials, rung)]
            trials[rung] = self._with_best_penalty(rungs | {name: rung}, nearest[1], _REACH)
        return trials[rung][0].errors

    def _with_best_penalty(
        self, rungs: dict[str, int], start: int, reach: int
    ) -> tuple[Trial, int]:
        """Of penalties that tie, the middle one is the safest for new speech."""
        scoring, grammar_scale = self._values(rungs)
        if "penalty" not in self._free:
            return self._try(scoring, self._model.penalty, grammar_scale), start
        # Penalties are measured against the scores, so a rung means much the same for any
        # method or scale. sinh is linear through 0 and geometric beyond.
        unit = self._development.spread(scoring) / 2

        def trial(rung: int) -> Trial:
            return self._try(scoring, _rounded(-unit * math.sinh(rung / 4), 2), grammar_scale)

        ties = climb(lambda rung: trial(rung).errors, start, reach, _MOST_PENALTY_RUNGS)
        return trial(middle := ties[len(ties) // 2]), middle

    def _values(self, rungs: dict[str, int]) -> tuple[ScoringOptions, float]:
        given, grammar_scale = self._model.scoring, self._model.grammar_scale
        gain = 2.0 ** rungs.get("acoustic_scale", 0)
        moved = {
            "slope": given.slope * 2 ** (rungs.get("slope", 0) / 2),
            "prior_weight": given.prior_weight + rungs.get("prior_weight", 0) * self._prior_step,
            "acoustic_scale": min(given.acoustic_scale * gain, 1e9),
        }
        changes: dict[str, Any] = {n: _rounded(moved[n], 3) for n in moved if rungs.get(n)}
        if "grammar_scale" in rungs:  # which keeps its balance with the acoustic scale
            factor = gain * 2 ** (rungs["grammar_scale"] / 2)
            grammar_scale = _rounded((grammar_scale or 1) * factor, 3)
        return dataclasses.replace(given, **changes), grammar_scale

    def _decode(self, scoring: ScoringOptions, penalty: float, grammar_scale: float) -> Trial:
        tally = self._development.tally(scoring, penalty, grammar_scale)
        if not tally.words:
            raise mismatch("the references", "words to score", "only hidden or dropped ones")
        errors = tally.words - tally.hits + tally.insertions
        log.debug("%s", trial := Trial(scoring, penalty, grammar_scale, errors, tally.accuracy))
        return trial


def _nearest(rungs: Collection[int], target: int) -> int:
    return min(rungs, key=lambda rung: abs(rung - target))


def _rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}") + 0.0  # adding zero turns -0 into 0
