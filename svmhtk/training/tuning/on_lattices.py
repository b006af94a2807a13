"""Choose the grammar scale and the penalty on lattices, where a search for each would be too slow.

The development set is decoded once. Its lattices keep acoustic and language scores apart, so the
best path under other weights costs one pass over the arcs. A lattice holds only the paths that were
good under its own weights, so if the best ones lie far from those it is all done once more.
"""

import functools
import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from svmhtk.corpus.utterances import TranscribedUtterance
from svmhtk.decoding.lattices import WordLattice
from svmhtk.decoding.path_finder import NoPathError
from svmhtk.errors import mismatch
from svmhtk.evaluation.comparison import Matching
from svmhtk.evaluation.tally import Sentence, Tally
from svmhtk.recognition.recogniser import Recogniser
from svmhtk.runtime.resources import Resources
from svmhtk.training.calibration import rounded
from svmhtk.training.tuning.line_search import best_points, nearest

log = logging.getLogger(__name__)

_SCALES_AN_OCTAVE = 8
_PENALTIES_A_SCALE = 2  # steps of the penalty in one grammar scale
_RADIUS = 3  # points that are tried on each side
_FURTHEST_POINT = 16
_NEAR_POINT = 1  # as far as the best may lie from the lattices' own weights


@dataclass(frozen=True, kw_only=True)
class Weights:
    """A grammar scale and a penalty, and how well they did."""

    grammar_scale: float
    penalty: float
    errors: int
    accuracy: float

    def __str__(self) -> str:
        return f"-p {self.penalty:g} -s {self.grammar_scale:g}: {self.accuracy:.2f}%"


def tune_on_lattices(
    recogniser: Recogniser,
    utterances: Sequence[TranscribedUtterance],
    resources: Resources,
    *,
    fixed: Collection[str] = (),
    equivalences: Sequence[Sequence[str]] = (),
) -> tuple[Weights, Weights]:
    """Return the weights of the first decode, and the best. ``fixed`` names those to keep."""
    free = {"grammar_scale", "penalty"} - set(fixed)
    if not recogniser.has_grammar_scores:
        free.discard("grammar_scale")
    scale, penalty = recogniser.settings.grammar_scale, recogniser.settings.penalty
    errors = _Errors(utterances, Matching(equivalences=equivalences))

    grid = _Grid(recogniser, errors, resources, grammar_scale=scale, penalty=penalty)
    before = grid.at(0, 0)
    points = grid.best_points(free)
    best = grid.at(*points)
    if max(map(abs, points)) > _NEAR_POINT:
        scale, penalty = best.grammar_scale, best.penalty
        grid = _Grid(recogniser, errors, resources, grammar_scale=scale, penalty=penalty)
        best = grid.at(*grid.best_points(free))
    return before, best if best.errors <= before.errors else before


class _Errors:
    """Counts word errors, and aligns no string of words twice."""

    def __init__(self, utterances: Sequence[TranscribedUtterance], matching: Matching) -> None:
        self.utterances = utterances
        self._matching = matching
        self._sentence = functools.cache(self._compare)

    def tally(self, recognised: list[list[str]]) -> Tally:
        """Compare each utterance's recognised words with its reference."""
        tally = Tally.of([self._sentence(n, tuple(words)) for n, words in enumerate(recognised)])
        if not tally.words:
            raise mismatch("the references", "words to score", "only hidden or dropped ones")
        return tally

    def _compare(self, number: int, recognised: tuple[str, ...]) -> Sentence:
        name, words = self.utterances[number].entry.name, self.utterances[number].labels
        pairs = self._matching.pairs(words, recognised)
        return Sentence(reference_name=name, recognised_name=name, pairs=pairs)


class _Grid:
    """The lattices of one decode, and a grid of weights with that decode's at point (0, 0)."""

    def __init__(
        self,
        recogniser: Recogniser,
        errors: _Errors,
        resources: Resources,
        *,
        grammar_scale: float,
        penalty: float,
    ) -> None:
        usual_scale = recogniser.source.usual_grammar_scale
        settings = replace(recogniser.settings, grammar_scale=grammar_scale, penalty=penalty)
        settings = settings.with_default_pruning(usual_scale).with_default_rivals(usual_scale)

        def decode(utterance: TranscribedUtterance) -> WordLattice | None:
            name = utterance.entry.name
            scores = recogniser.source.score(utterance.features.frames, utterance.entry.path)
            try:
                alternatives = recogniser.search(scores, name, settings=settings).alternatives
            except NoPathError as error:
                log.warning("its words count as deleted: %s", error)
                return None
            assert alternatives  # the settings keep rivals
            return alternatives.lattice

        log.info("decoding with -p %g -s %g", penalty, grammar_scale)
        self._lattices = list(resources.map_in_order(decode, errors.utterances))
        self._errors = errors
        self._settings = settings
        self._penalty_step = settings.balance(usual_scale) / _PENALTIES_A_SCALE
        self.at = functools.cache(self._rescore)

    def best_points(self, free: Collection[str]) -> tuple[int, int]:
        """Return the points of the best scale and penalty."""

        @functools.cache
        def best_penalty(scale_point: int) -> int:
            if "penalty" not in free:
                return 0
            ties = best_points(
                lambda point: self.at(scale_point, point).errors,
                start=0,
                radius=_RADIUS,
                limit=_FURTHEST_POINT,
            )
            return nearest(ties, 0)

        scale_point = 0
        if "grammar_scale" in free:
            ties = best_points(
                lambda point: self.at(point, best_penalty(point)).errors,
                start=0,
                radius=_RADIUS,
                limit=_FURTHEST_POINT,
            )
            scale_point = nearest(ties, 0)
        return scale_point, best_penalty(scale_point)

    def _rescore(self, scale_point: int, penalty_point: int) -> Weights:
        scale, penalty = self._settings.grammar_scale, self._settings.penalty
        if scale_point:
            scale = rounded(scale * 2 ** (scale_point / _SCALES_AN_OCTAVE), digits=3)
        if penalty_point:
            penalty = rounded(penalty + penalty_point * self._penalty_step, digits=3)
        recognised = [
            lattice.best_under(grammar_scale=scale, penalty=penalty).written_words()
            if lattice
            else []
            for lattice in self._lattices
        ]
        tally = self._errors.tally(recognised)
        weights = Weights(
            grammar_scale=scale,
            penalty=penalty,
            errors=tally.substitutions + tally.deletions + tally.insertions,
            accuracy=tally.accuracy,
        )
        log.debug("%s", weights)
        return weights
