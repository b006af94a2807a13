"""svmhtk learn-boundaries, on corrections that follow a known habit."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from helpers.textgrids import compared, short_textgrid, tiers_of, with_gaps
from oracles import ROOT

from svmhtk.acoustic.boundary_machine import in_order
from svmhtk.acoustic.storage import load_model

SAMPLES, RATE = soundfile.read(ROOT / "tests/english/books.flac")
TEXT = "he said don't stop now and bought twenty one well known books"


@pytest.fixture
def correct(svmhtk, write):
    """Align four takes at different speeds. Return a way to write corrections of some."""
    for number, speed in enumerate([0.94, 1, 1.06, 0.97]):
        write(f"corpus/{number}.txt", TEXT)
        soundfile.write(f"corpus/{number}.wav", soxr.resample(SAMPLES, speed * RATE, RATE), RATE)
    svmhtk("align", "corpus", "out")

    def correct(folder, numbers, move, names=("words", "phones")):
        for number in numbers:
            tiers = tiers_of(f"out/{number}.TextGrid")
            new = {phone.start: phone.start + move(phone.label) for phone in tiers["phones"]}
            moved = {
                name: with_gaps(
                    9, [(new.get(a, a), new.get(b, b), text) for a, b, text in tiers[name]]
                )
                for name in names
            }
            write(f"{folder}/{number}.TextGrid", short_textgrid(9, moved))

    return correct


def late_vowels(phone):
    return 0.015 if phone[-1].isdigit() else 0


@pytest.mark.parametrize("numbers", [[0, 1, 2], [1]])
def test_a_habit_is_learnt_and_serves_another_take(svmhtk, correct, numbers):
    correct("corrected", numbers, late_vowels)
    correct("held-out", [3], late_vowels)
    report = svmhtk("learn-boundaries", "corpus", "corrected", "-o", "model").out
    assert f"in {len(numbers)} files" in report
    svmhtk("align", "corpus", "new", "--model", "model")
    before, after = (compared(svmhtk, "held-out", out)["phones", "all"] for out in ("out", "new"))
    assert after.mean < before.mean / 2
    assert "Boundaries" in svmhtk("info", "model").out


def test_files_that_nobody_corrected_are_left_out(svmhtk, correct):
    correct("out", [0, 1], lambda phone: 0.01, names=["words"])
    result = svmhtk("learn-boundaries", "corpus", "out", "-o", "model")
    assert "left out 2 files in which no boundary has been moved" in result.err
    assert "words" in result.out and "phones" not in result.out


def test_corrections_with_no_pattern_do_no_harm(svmhtk, correct):
    rng = np.random.default_rng(0)
    correct("corrected", range(4), lambda phone: rng.uniform(-0.008, 0.008))
    assert "no gain" in svmhtk("learn-boundaries", "corpus", "corrected", "-o", "model").err
    assert load_model("model").boundary_machine is None


def test_what_is_refused(svmhtk, refused, correct, write):
    command = ["learn-boundaries", "corpus", "corrected", "-o", "model"]
    write("corrected/another.TextGrid", short_textgrid(1, {"notes": [(0, 1, "a")]}))
    refused(command, "named as the recordings")
    Path("corrected/another.TextGrid").rename("corrected/0.TextGrid")
    refused(command, "a tier named phones or words, found 'notes'")
    correct("corrected", [0], lambda phone: 0)
    assert "have been corrected" in svmhtk(*command, status=1).err
    refused([*command[:-1], "corrected/0.TextGrid"], "an output apart from the inputs")


def test_moves_keep_the_order_and_the_ends():
    rng = np.random.default_rng(0)
    times = np.cumsum(rng.uniform(0.004, 0.08, 200))
    moved = in_order(times, np.pad(rng.normal(0, 0.06, 198), 1))
    assert moved[[0, -1]] == pytest.approx(times[[0, -1]])
    assert (np.diff(moved) >= np.minimum(np.diff(times), 0.01) - 1e-12).all()
    assert in_order(times, np.zeros(200)) == pytest.approx(times)
