"""Accuracy on fixed parts of real corpora, with default settings, stays where it is.

A training's floor is its mean over three seeds, less twice their range or 2 points if that is
more, since another processor's rounding acts as another seed. A fixed model's is half a point
below its value. Raise a floor when accuracy improves.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers.speech import listed
from helpers.textgrids import compared, tiers_of


@pytest.mark.parametrize(
    ("recipe", "options", "floor"),
    [
        ("paper", ["--frames-per-class", 300], 73.9),
        ("best", ["--size", 200, "--epochs", 6], 79.8),
        ("tied", ["--epochs", 20, "--without", "conditions"], 77.0),
    ],
)
def test_each_recipe_on_a_quarter_of_an4(an4, on_an4, svmhtk, write, recipe, options, floor):
    write("train", "".join(f'"{path}"\n' for path in listed(an4, "train", step=4)))
    data = ["-S", "train", "-I", an4 / "train.mlf", "--dict", an4 / "dict"]
    svmhtk("bootstrap", "--recipe", recipe, *options, *data, "-o", "model")
    assert on_an4("model") > floor


@pytest.mark.parametrize(("adapts", "floor"), [(False, 77.2), (True, 78.3)])
def test_english_with_a_trigram(libri5, dev_accuracy, adapts, floor):
    speakers = ["--speakers", libri5 / "dev.speakers"] if adapts else []
    task = ["--model", "english", *speakers, "--lm", libri5 / "trigram.arpa.gz", libri5 / "dict"]
    assert dev_accuracy(libri5, listed(libri5, "dev", step=16), *task) > floor


def test_boundaries_against_phoneticians(timit, svmhtk):
    svmhtk("align", timit / "corpus", "out")
    errors = compared(svmhtk, timit / "reference", "out")
    assert errors["phones", "all"].mean < 11.6
    assert errors["words", "all"].mean < 16
    for edge in ("start", "end"):
        assert abs(errors["phones", f"{edge} of speech"].bias) < 10

    # Each marked boundary is also measured to the nearest that was found, paired or not.
    nearest = {"words": [], "phones": []}
    for path in sorted((timit / "reference").rglob("*.TextGrid")):
        grids = tiers_of(path), tiers_of("out" / path.relative_to(timit / "reference"))
        for tier, distances in nearest.items():
            marked, found = (np.unique([interval[:2] for interval in grid[tier]]) for grid in grids)
            distances += list(np.abs(np.subtract.outer(marked, found)).min(axis=1))
    milliseconds = {tier: 1000 * np.mean(distances) for tier, distances in nearest.items()}
    assert milliseconds["phones"] < 11.3
    assert milliseconds["words"] < 20


def test_boundaries_that_are_learnt_serve_other_speakers(timit, svmhtk):
    speakers = sorted((timit / "reference").iterdir())
    for number, speaker in enumerate(speakers):
        shutil.copytree(speaker, Path("held-out" if number % 2 else "corrected", speaker.name))
        if number % 2:
            shutil.copytree(timit / "corpus" / speaker.name, Path("others", speaker.name))
    svmhtk("learn-boundaries", timit / "corpus", "corrected", "-o", "model")
    svmhtk("align", "others", "out", "--model", "model")
    assert compared(svmhtk, "held-out", "out")["phones", "all"].mean < 9.6


def test_boundaries_in_other_languages(voxangeles, svmhtk):
    for language in sorted((voxangeles / "corpus").iterdir())[1::4]:
        for part in ("corpus", "reference"):
            shutil.copytree(voxangeles / part / language.name, Path(part, language.name))
    svmhtk("align", "corpus", "out", "--dict", voxangeles / "dict")
    assert compared(svmhtk, "reference", "out")["phones", "all"].mean < 19


def test_fine_tuning_on_a_list_needs_no_dictionary(an4, on_an4, svmhtk, write):
    write("train", "".join(f'"{path}"\n' for path in listed(an4, "train", step=16)))
    data = ["-S", "train", "-I", an4 / "train.mlf", "--without", "conditions", "--epochs", 10]
    svmhtk("bootstrap", "--from", "english", *data, "-o", "model")
    recordings = listed(an4, "dev", step=2)
    assert on_an4("model", recordings=recordings) > on_an4("english", recordings=recordings) + 1
