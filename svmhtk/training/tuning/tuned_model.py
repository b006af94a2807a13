"""Tune a model in the way that suits it, and store what was found."""

from collections.abc import Collection
from dataclasses import replace

from svmhtk.acoustic.model import AnyModel
from svmhtk.hmm.word_weights import ChosenWeights
from svmhtk.recognition.recogniser import Recogniser
from svmhtk.recognition.system import ModelSystem
from svmhtk.runtime.resources import Resources
from svmhtk.training.tuning.on_lattices import tune_on_lattices
from svmhtk.training.tuning.trials import References, Trial
from svmhtk.training.tuning.tuner import tune


def tune_model(
    system: ModelSystem,
    recogniser: Recogniser,
    references: References,
    resources: Resources,
    *,
    fixed: Collection[str],
    on_lattices: bool,
) -> tuple[AnyModel, Trial, Trial]:
    """Return the tuned model, with the settings before and after.

    An n-gram has too many words, and a machine with a bottleneck too many states, for a decode in
    each trial. Weights that were chosen for other kinds of network are fitted to the new scores.
    """
    model = replace(system.model, scoring=system.scorer.options)
    if on_lattices or recogniser.kind == "ngram" or system.scorer.output_layer:
        before, best = tune_on_lattices(recogniser, references, resources, fixed=fixed)
    else:
        before, best = tune(model, recogniser, references, resources, fixed=fixed)
        model = replace(model, scoring=best.scoring or model.scoring)
    has_scale = recogniser.has_grammar_scores or "grammar_scale" in fixed
    chosen = ChosenWeights(best.penalty, best.grammar_scale if has_scale else None)
    model = model.with_weights_scaled_from(system.model)
    return model.with_weights(recogniser.kind, chosen), before, best
