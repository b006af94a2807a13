"""A model that only has to align the recordings that it is trained on."""

from dataclasses import replace

from svmhtk.acoustic.storage import save_model
from svmhtk.corpus.training_text import TrainingText
from svmhtk.recipes.tied import opened_recipe
from svmhtk.recipes.tied_settings import TiedSettings
from svmhtk.runtime.resources import Resources

_SHARE_OF_TRAINING = 0.25


def train_for_alignment(
    text: TrainingText, model_path: str, *, silence: str | None, resources: Resources
) -> None:
    """Run the tied recipe in short. Its criterion on strings tells words apart, and is left out."""
    settings = TiedSettings(silence=silence)
    machine = replace(settings.machine, string_loss=None, length_share=_SHARE_OF_TRAINING)
    with opened_recipe(
        text.with_default_coding(),
        replace(settings, machine=machine),
        work=None,
        model_path=model_path,
        resources=resources,
        skip_bad=True,
    ) as recipe:
        save_model(recipe.from_nothing(), model_path)
