"""Run a recipe by its name, and write its model."""

from dataclasses import replace

from threadpoolctl import threadpool_limits

from svmhtk.acoustic.storage import save_model
from svmhtk.corpus.manifest import Manifest
from svmhtk.recipes.best import best_recipe
from svmhtk.recipes.fine_tuning import fine_tuned
from svmhtk.recipes.paper import paper_recipe
from svmhtk.recipes.settings import RecipeSettings
from svmhtk.recipes.tied import tied_recipe
from svmhtk.recognition.htk_system import HtkSystem
from svmhtk.recognition.system import ModelSystem
from svmhtk.runtime.resources import Resources
from svmhtk.storage.store import work_folder

_RECIPES = {"best": best_recipe, "paper": paper_recipe, "tied": tied_recipe}


def run_recipe(
    manifest: Manifest,
    settings: RecipeSettings,
    model_path: str,
    resources: Resources,
    *,
    start: HtkSystem | ModelSystem | None = None,
    alignment_path: str | None = None,
) -> None:
    """Train from nothing, or from a ``start``: the states of HTK's HMMs, or a whole model.

    The stages are kept in the work folder of ``resources``, or else for a while beside the model.
    """
    with (
        work_folder(model_path, resources.work_path) as work_path,
        threadpool_limits(1),  # our threads already fill the processors
    ):
        resources = replace(resources, work_path=work_path)
        if isinstance(start, ModelSystem):
            model, aligned = fine_tuned(manifest, settings, resources, start)
        elif start:
            model, aligned = tied_recipe(manifest, settings, resources, start)
        else:
            recipe = _RECIPES[settings.recipe]
            manifest = manifest.with_default_front_end(for_tied_states=settings.recipe == "tied")
            model, aligned = recipe(manifest.with_prior_mean(), settings, resources)
        save_model(model, model_path)
        if alignment_path:
            aligned.write_mlf(alignment_path)
        del model, aligned  # which map stages that are about to be removed
