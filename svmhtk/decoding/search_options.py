"""What a user asks of a search, and the settings that come of it."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from svmhtk.decoding.settings import SearchSettings
from svmhtk.errors import Parameter
from svmhtk.limits import require_within_limit

log = logging.getLogger(__name__)

_NO_CAP = 1 << 26  # more models than any network may have


@dataclass(frozen=True, kw_only=True)
class SearchOptions:
    """HVite's options. None leaves a value to the system, and a beam of 0 prunes nothing."""

    penalty: float | None = None
    grammar_scale: float | None = None
    pronunciation_scale: float = 1.0
    beam: float | None = None
    beam_steps: Sequence[float] | None = None  # the increment and the limit, to widen it
    word_beam: float | None = None
    most_models: int | None = None
    tokens: int = 1
    lattice_beam: float | None = None
    trace_models: bool = False
    trace_states: bool = False

    def applied_to(
        self, defaults: SearchSettings, usual_scale: float, *, has_ngrams: bool, lattice: bool
    ) -> SearchSettings:
        """Return the ``defaults``, as these options change them. An n-gram is pruned by default.

        ``lattice`` asks for competing hypotheses.
        """
        settings = replace(
            defaults.weighted(grammar_scale=self.grammar_scale, penalty=self.penalty),
            pronunciation_scale=self.pronunciation_scale,
            trace_models=self.trace_models,
            trace_states=self.trace_states,
            tokens=1 if has_ngrams or self.lattice_beam else max(1, self.tokens),
        )
        log.debug("weighing words with -p %g -s %g", settings.penalty, settings.grammar_scale)
        if has_ngrams and self.beam != 0:
            settings = settings.with_default_pruning(usual_scale)
        if self.beam:
            settings = replace(settings, beam=self.beam, keeps_beam=True)
        if self.beam_steps:
            settings = replace(settings, wider_beams=_wider_beams(settings.beam, *self.beam_steps))
        if self.word_beam is not None:
            settings = replace(settings, word_beam=self.word_beam or math.inf)
        if self.most_models is not None:
            settings = replace(settings, most_models=min(self.most_models, _NO_CAP))
        if has_ngrams:
            message = "pruning with -t %g -v %g -u %d"
            log.debug(message, settings.beam, settings.word_beam, settings.most_models)
        if lattice:
            settings = replace(settings, lattice_beam=self.lattice_beam or 0.0)
            return settings.with_lattice(usual_scale)
        return settings


def _wider_beams(beam: float, step: float, limit: float) -> tuple[float, ...]:
    beams = [beam]
    while beams[-1] < beams[-1] + step <= limit:
        beams.append(beams[-1] + step)
        require_within_limit(len(beams), "beams to try", Parameter("beam"))
    return tuple(beams[1:])
