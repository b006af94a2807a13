"""Store what ``tune`` found in a model."""

from collections.abc import Collection
from dataclasses import replace

from svmhtk.acoustic.low_rank_scorer import scorer_for
from svmhtk.acoustic.model import AnyModel
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.hmm.word_weights import ChosenWeights
from svmhtk.recognition.recogniser import Recogniser
from svmhtk.recognition.score_sources import ScoreSource
from svmhtk.training.tuning.on_lattices import Weights
from svmhtk.training.tuning.tuner import Trial


def tuned_model(
    model: AnyModel,
    scoring: ScoringOptions,
    recogniser: Recogniser[ScoreSource],
    best: Trial | Weights,
    fixed: Collection[str],
) -> AnyModel:
    """Return ``model`` with that scoring, and the ``best`` weights for the recogniser's network.

    Those that were chosen for other kinds of network keep their size against the new scores.
    """
    tuned = replace(model, scoring=scoring)
    if scoring != model.scoring and model.chosen_weights.keys() - {recogniser.kind}:
        before, after = (scorer_for(own).score_range for own in (model, tuned))
        tuned = tuned.with_weights_scaled(after / before if before and after else 1)
    has_scale = recogniser.has_grammar_scores or "grammar_scale" in fixed
    chosen = ChosenWeights(best.penalty, best.grammar_scale if has_scale else None)
    return tuned.with_weights(recogniser.kind, chosen)
