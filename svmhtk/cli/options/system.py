"""The model that a verb loads, as the scoring flags change it."""

import argparse

from svmhtk.acoustic.storage import load_model
from svmhtk.cli.options.scoring import chosen_scoring
from svmhtk.recognition.system import ModelSystem
from svmhtk.runtime.resources import ONE_THREAD, Resources


def chosen_model_system(
    args: argparse.Namespace,
    path: str,
    *,
    hmmlist: str | None = None,
    resources: Resources = ONE_THREAD,
) -> ModelSystem:
    """Load a model. ``resources`` are those for one utterance."""
    model = load_model(path)
    scoring = chosen_scoring(args, model.scoring)
    return ModelSystem(
        model, path, args.config, scoring=scoring, hmmlist=hmmlist, resources=resources
    )
