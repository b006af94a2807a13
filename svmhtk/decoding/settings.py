"""How a search scores, prunes and traces its paths."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

# The default pruning for n-grams. Beams are in units of the grammar scale, which is what makes
# any acoustic scores comparable with log probabilities. See docs/results/large-vocabularies.md.
_BEAM = 17.0
_WORD_BEAM = 8.0
_MOST_MODELS = 3000
_FIRST_PASS_BEAM = 12.0
_FIRST_PASS_WORD_BEAM = 6.0
_FIRST_PASS_MODELS = 600
_GRAMMAR_BEAM = 9.0  # in a stream, for a network with no scores
_RETRIES = 2
_LATTICE_BEAM = 6.0
_ALIGNMENT_BEAMS = (30.0, 100.0, math.inf)  # tried in turn


@dataclass(frozen=True, kw_only=True)
class SearchSettings:
    """The settings of one search.

    A path scores its emissions and transitions, plus ``grammar_scale`` times its link scores or
    n-gram log probabilities. Each word adds ``penalty``, and ``pronunciation_scale`` times ln of
    its pronunciation's probability.
    """

    grammar_scale: float = 1.0
    penalty: float = 0.0
    pronunciation_scale: float = 1.0
    beam: float = math.inf  # below the frame's best token
    word_beam: float = math.inf  # below the frame's best word end
    most_models: int = 0  # that stay active; 0 is any number
    wider_beams: tuple[float, ...] = ()  # to try in turn, where every path is lost
    retries: int = 0  # after those, with all the pruning widened
    keeps_beam: bool = False  # in those retries, since a user gave it
    forces_output: bool = False  # of a partial path, where that fails too
    trace_models: bool = False
    trace_states: bool = False
    # There are two ways to a lattice. HVite's keeps several tokens in each state. The other keeps
    # a note of each token that loses a merge by less than lattice_beam, which costs far less.
    tokens: int = 1
    lattice_beam: float = 0.0

    @property
    def detailed(self) -> bool:
        """Whether paths show what lies inside their words."""
        return self.trace_models or self.trace_states

    @property
    def keeps_lattice(self) -> bool:
        """Whether the search yields a lattice."""
        return self.tokens > 1 or self.lattice_beam > 0

    @property
    def is_plain(self) -> bool:
        """Whether the search prunes nothing, and yields only the best words."""
        prunes = self.most_models or min(self.beam, self.word_beam) < math.inf
        return not (prunes or self.detailed or self.keeps_lattice)

    def weighted(self, *, grammar_scale: float | None, penalty: float | None) -> "SearchSettings":
        """Return these settings with whichever of the two weights are given."""
        return replace(
            self,
            grammar_scale=self.grammar_scale if grammar_scale is None else grammar_scale,
            penalty=self.penalty if penalty is None else penalty,
        )

    def balance(self, usual_scale: float) -> float:
        """Return the difference of scores that stands for a factor of e in probability.

        That is the grammar scale, unless it is below the ``usual_scale`` for the acoustic scores.
        """
        return max(self.grammar_scale, usual_scale)

    def with_default_pruning(self, usual_scale: float) -> "SearchSettings":
        """Return these settings with the beams and the cap that suit an n-gram."""
        unit = self.balance(usual_scale)
        return replace(
            self,
            beam=_BEAM * unit + abs(self.penalty),
            word_beam=_WORD_BEAM * unit,
            most_models=_MOST_MODELS,
            retries=_RETRIES,
        )

    def with_live_beam(self, usual_scale: float, *, has_scores: bool) -> "SearchSettings":
        """Return these settings with a beam that suits a stream. Link scores need a wider one."""
        beam = _BEAM if has_scores else _GRAMMAR_BEAM
        return replace(self, beam=beam * self.balance(usual_scale) + abs(self.penalty))

    def for_first_pass(self, usual_scale: float, *, has_ngrams: bool = False) -> "SearchSettings":
        """Return settings that are quick and trace states, to adapt to a speaker."""
        unit = self.balance(usual_scale)
        return replace(
            self,
            beam=_FIRST_PASS_BEAM * unit + abs(self.penalty),
            word_beam=_FIRST_PASS_WORD_BEAM * unit if has_ngrams else math.inf,
            most_models=_FIRST_PASS_MODELS,
            wider_beams=(),
            retries=_RETRIES,
            keeps_beam=False,
            forces_output=False,
            trace_models=True,
            trace_states=True,
            tokens=1,
            lattice_beam=0.0,
        )

    def for_alignment(self, usual_scale: float) -> "SearchSettings":
        """Return settings that trace states, and widen their beam until the words have a path.

        The cap on models bounds the time that a long, wrong transcript takes.
        """
        first, *wider = (beam * usual_scale for beam in _ALIGNMENT_BEAMS)
        return replace(
            self,
            beam=first,
            wider_beams=tuple(wider),
            most_models=_MOST_MODELS,
            trace_models=True,
            trace_states=True,
        )

    def attempts(self) -> Iterator["SearchSettings"]:
        """Yield these settings, and then ever wider ones."""
        for beam in (self.beam, *self.wider_beams):
            yield (settings := self if beam == self.beam else replace(self, beam=beam))
        for _ in range(self.retries):
            settings = replace(
                settings,
                beam=settings.beam if self.keeps_beam else 2 * settings.beam,
                word_beam=2 * settings.word_beam,
                most_models=4 * settings.most_models,
            )
            yield settings

    def with_lattice(self, usual_scale: float) -> "SearchSettings":
        """Return these settings, made to yield a lattice if they do not already."""
        if self.keeps_lattice:
            return self
        return replace(self, lattice_beam=_LATTICE_BEAM * self.balance(usual_scale))
