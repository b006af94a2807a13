"""Run a recipe by its name."""

from threadpoolctl import threadpool_limits

from svmhtk.corpus.transcripts import TranscribedCorpus
from svmhtk.formats.dictionary import Dictionary
from svmhtk.recipes.best import best_recipe
from svmhtk.recipes.paper import paper_recipe
from svmhtk.recipes.settings import BootstrapSettings
from svmhtk.recipes.stages import Bootstrapped, Stages
from svmhtk.runtime.resources import Resources

RECIPES = {"best": best_recipe, "paper": paper_recipe}


def bootstrap(
    transcribed: TranscribedCorpus,
    dictionary: Dictionary,
    settings: BootstrapSettings,
    resources: Resources,
) -> Bootstrapped:
    """Train a recogniser from utterances and their words alone."""
    stages = Stages(
        transcribed=transcribed, dictionary=dictionary, settings=settings, resources=resources
    )
    with threadpool_limits(1):  # our threads already fill the processors
        return RECIPES[settings.recipe](stages)
