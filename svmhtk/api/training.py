"""Three ways to a model file: from a folder, from arrays, and from scikit-learn."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from svmhtk.api.arguments import FileName, config_of, matrix_of, paths_of, resources_of
from svmhtk.api.model import Model
from svmhtk.errors import mismatch

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def bootstrap(
    folder: FileName,
    dictionary: FileName | None,
    path: FileName,
    *,
    recipe: Literal["best", "tied"] | None = None,
    start: FileName | None = None,
    language: str | None = None,
    config: FileName | None = None,
    threads: int | None = None,
) -> Model:
    """Train a recogniser on a folder of recordings and text, write it to ``path`` and return it.

    This is ``svmhtk bootstrap FOLDER``, and the keywords are its flags. ``start`` is ``--from``.
    """
    from svmhtk.corpus.kaldi_folders import read_corpus
    from svmhtk.corpus.manifest import manifest_of_folder
    from svmhtk.frontend.settings import with_front_end
    from svmhtk.lexicon.text_options import TextOptions
    from svmhtk.recipes.fine_tuning import require_tied
    from svmhtk.recipes.run import run_recipe
    from svmhtk.recipes.settings import RecipeSettings
    from svmhtk.recognition.system import ModelSystem

    recipes = ("tied",) if start else ("best", "tied")
    if recipe and recipe not in recipes:
        raise mismatch("recipe", " or ".join(map(repr, recipes)), repr(recipe))
    front_end, system = config_of(config), None
    if start:
        system = ModelSystem.load(os.fspath(start), front_end)
        front_end = with_front_end(front_end, require_tied(system).front_end, system.name)
    text = TextOptions(dictionaries=paths_of(dictionary or ()), language=language)
    phones = system.source.topology.phones if system else None
    if not text.suffice_for(phones):
        raise TypeError("a dictionary or a language is required, except with start='english'")
    pronouncer = text.pronouncer(phones)
    corpus = read_corpus(os.fspath(folder))
    manifest = manifest_of_folder(corpus, pronouncer, config=front_end, skip_bad=False)
    _require_apart(path, [*corpus.paths, *pronouncer.paths, start, *manifest.config.paths])
    settings = RecipeSettings(recipe=recipe or recipes[0])
    run_recipe(manifest, settings, os.fspath(path), resources_of(threads), start=system)
    return Model(path)


def train(
    features: ArrayLike,
    labels: Sequence[str | int],
    path: FileName,
    *,
    machine: Literal["one-vs-one", "one-vs-rest", "crammer-singer", "prototypes"] = "one-vs-one",
    cost: float | None = None,
    gamma: float | None = None,
    config: FileName | None = None,
    sample_rate: float | None = None,
    threads: int | None = None,
) -> Model:
    """Train on (frames, features) with a class for each frame, write the model and return it.

    This is ``svmhtk train --table``, and the keywords are its flags. Classes that are named like
    ``a_s2`` become the states of HMMs.
    """
    from svmhtk.acoustic.storage import save_model
    from svmhtk.corpus.table_rows import label_table
    from svmhtk.formats.tables import Table
    from svmhtk.training.options import MACHINES, TrainingOptions
    from svmhtk.training.trainer import default_calibration, train_model

    frames = matrix_of(features, "features")
    if len(labels) != len(frames):
        raise mismatch("labels", f"one for each of the {len(frames)} frames", len(labels))
    if machine not in MACHINES:
        raise mismatch("machine", f"one of {', '.join(MACHINES)}", repr(machine))
    for name, value in (("cost", cost), ("gamma", gamma)):
        if value is not None and not 0 < value < float("inf"):
            raise mismatch(name, "a number above 0", value)
    settings = config_of(config, sample_rate)
    _require_apart(path, settings.paths)
    table = Table("features", labels=list(map(str, labels)), values=frames.astype(float))
    data = label_table(table, settings)
    calibration = default_calibration(machine, data)
    model = train_model(
        data,
        TrainingOptions(machine=machine, cost=cost, gamma=gamma, calibration=calibration),
        resources_of(threads),
    )
    save_model(model, os.fspath(path))
    return Model(path)


def import_sklearn(
    estimator: Any,
    path: FileName,
    *,
    table: FileName | None = None,
    classes: Mapping[Any, str] | None = None,
    config: FileName | None = None,
    mmfs: Sequence[FileName] = (),
    hmmlist: FileName | None = None,
    sample_rate: float | None = None,
) -> None:
    """Write a fitted scikit-learn classifier to ``path`` as an svmhtk model.

    ``estimator`` is a kernel or linear SVM, perhaps calibrated, or a ``Pipeline`` of affine steps
    that ends in one. If it was fitted to a ``table`` from ``svmhtk table``, nothing more is needed.

    Otherwise ``classes`` maps its labels to class names, in the order of the score columns;
    without it the labels are the names. ``config``, ``mmfs`` and ``hmmlist`` are the files of
    ``convert``'s ``-C``, ``-H`` and ``--hmmlist``, and ``sample_rate`` is its ``--sample-rate``.
    Raises ``SvmhtkError`` on bad input.
    """
    from svmhtk.acoustic.storage import description_path, load_description, save_model
    from svmhtk.interop.scikit_learn import convert_sklearn, convert_sklearn_of_table

    if table is not None:
        if classes or config or mmfs or hmmlist:
            raise TypeError("a table's description has its own classes, config and HMMs")
        _require_apart(path, [table, description_path(os.fspath(table))])
        model = convert_sklearn_of_table(estimator, load_description(os.fspath(table)))
        save_model(model.with_rate_from(config_of(None, sample_rate)), os.fspath(path))
        return
    if isinstance(mmfs, str | os.PathLike):
        mmfs = [mmfs]
    settings = config_of(config, sample_rate)
    _require_apart(path, [*settings.paths, *mmfs, hmmlist])
    model = convert_sklearn(
        estimator,
        names=classes,
        config=settings,
        mmf_paths=[os.fspath(mmf) for mmf in mmfs],
        hmmlist_path=os.fspath(hmmlist) if hmmlist else None,
    )
    save_model(model, os.fspath(path))


def _require_apart(path: FileName, inputs: Sequence[FileName | None]) -> None:
    from svmhtk.storage.run_files import RunFiles

    files = RunFiles()
    files.reads(*(os.fspath(name) for name in inputs if name))
    files.will_write(os.fspath(path), role="the model")
