"""Choose the grammar scale and the penalty on lattices, where a search for each would be too slow.

The development set is decoded once. Its lattices keep acoustic and language scores apart, so the
best path under other weights costs one pass over the arcs. A lattice holds only the paths that were
good under its own weights, so if the best ones lie far from those it is all done once more.
"""

import functools
import logging
from collections.abc import Callable, Collection
from dataclasses import replace

from svmhtk.corpus.utterances import TranscribedUtterance
from svmhtk.decoding.lattices import WordLattice
from svmhtk.decoding.path_finder import NoPathError
from svmhtk.recognition.recogniser import Recogniser
from svmhtk.runtime.resources import Resources
from svmhtk.training.calibration import rounded
from svmhtk.training.tuning.line_search import best_points, nearest
from svmhtk.training.tuning.trials import References, Trial

log = logging.getLogger(__name__)

_SCALES_AN_OCTAVE = 8
_PENALTIES_A_SCALE = 2  # steps of the penalty in one grammar scale
_RADIUS = 3  # points that are tried on each side
_FURTHEST_POINT = 16
_NEAR_POINT = 1  # as far as the best may lie from the lattices' own weights


def tune_on_lattices(
    recogniser: Recogniser, references: References, resources: Resources, *, fixed: Collection[str]
) -> tuple[Trial, Trial]:
    """Return the weights of the first decode, and the best. ``fixed`` names those to keep."""
    free = {"grammar_scale", "penalty"} - set(fixed)
    if not recogniser.has_grammar_scores:
        free.discard("grammar_scale")
    scale, penalty = recogniser.settings.grammar_scale, recogniser.settings.penalty

    grid = _Grid(recogniser, references, resources, grammar_scale=scale, penalty=penalty)
    before = grid.at(0, 0)
    points = grid.best_points(free)
    best = grid.at(*points)
    if max(map(abs, points)) > _NEAR_POINT:
        scale, penalty = best.grammar_scale, best.penalty
        grid = _Grid(recogniser, references, resources, grammar_scale=scale, penalty=penalty)
        best = grid.at(*grid.best_points(free))
    return before, best if best.tally.errors <= before.tally.errors else before


class _Grid:
    """The lattices of one decode, and a grid of weights with that decode's at point (0, 0)."""

    def __init__(
        self,
        recogniser: Recogniser,
        references: References,
        resources: Resources,
        *,
        grammar_scale: float,
        penalty: float,
    ) -> None:
        usual_scale = recogniser.source.usual_grammar_scale
        settings = replace(recogniser.settings, grammar_scale=grammar_scale, penalty=penalty)
        settings = settings.with_default_pruning(usual_scale).with_lattice(usual_scale)

        def decode(utterance: TranscribedUtterance) -> WordLattice | None:
            name = utterance.entry.name
            scores = recogniser.source.score(utterance.features.frames, utterance.entry.path)
            try:
                alternatives = recogniser.search(scores, name, settings=settings).alternatives
            except NoPathError as error:
                log.warning("its words count as deleted: %s", error)
                return None
            assert alternatives  # the settings keep competitors
            return alternatives.lattice

        log.info("decoding with -p %g -s %g", penalty, grammar_scale)
        self._lattices = list(resources.map_in_order(decode, references.utterances))
        self._references = references
        self._settings = settings
        self._penalty_step = settings.balance(usual_scale) / _PENALTIES_A_SCALE
        self.at = functools.cache(self._rescore)

    def best_points(self, free: Collection[str]) -> tuple[int, int]:
        """Return the points of the best scale and penalty."""

        def best_along(name: str, trial_at: Callable[[int], Trial]) -> int:
            if name not in free:
                return 0
            ties = best_points(
                lambda at: trial_at(at).tally.errors, start=0, radius=_RADIUS, limit=_FURTHEST_POINT
            )
            return nearest(ties, 0)

        def best_penalty(scale_point: int) -> int:
            return best_along("penalty", functools.partial(self.at, scale_point))

        scale_point = best_along("grammar_scale", lambda point: self.at(point, best_penalty(point)))
        return scale_point, best_penalty(scale_point)

    def _rescore(self, scale_point: int, penalty_point: int) -> Trial:
        scale, penalty = self._settings.grammar_scale, self._settings.penalty
        if scale_point:
            scale = rounded(scale * 2 ** (scale_point / _SCALES_AN_OCTAVE), digits=3)
        if penalty_point:
            penalty = rounded(penalty + penalty_point * self._penalty_step, digits=3)
        heard = [
            lattice.best_under(grammar_scale=scale, penalty=penalty).written_words()
            if lattice
            else []
            for lattice in self._lattices
        ]
        trial = Trial(grammar_scale=scale, penalty=penalty, tally=self._references.tally(heard))
        log.debug("%s", trial)
        return trial
