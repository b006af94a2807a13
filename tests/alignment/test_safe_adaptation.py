"""Adaptation goes by the frames that fit, and is dropped where it would do harm."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from helpers.readings import RATE, chords, starts_of

import svmhtk as api
from svmhtk.corpus.speakers import spread_out

RNG = np.random.default_rng(0)
BLANK = RNG.normal(scale=0.001, size=20 * RATE)
BLANK[5 * RATE : 5 * RATE + 300] = 0.2  # a knock


@pytest.fixture
def put(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def put(name, samples, text):
        soundfile.write(write(f"{name}.wav", b""), samples, RATE)
        write(f"{name}.txt", text)

    return put


def align(readings, corpus, **options):
    return readings.aligner.align_folder(
        corpus, f"{corpus}-out", threads=1, overwrite=True, **options
    )


def phone_starts(result):
    return np.array([phone.start for word in result.words for phone in word.phones])


def test_a_blank_take_changes_no_other_file(readings, put):
    for corpus in ("plain", "with-blank"):
        for number, sentence in enumerate(readings.ana):
            put(f"{corpus}/ana/{number + 1}", sentence.samples, sentence.text)
    put("with-blank/ana/0", BLANK, readings.ana[0].text)
    plain, found = align(readings, "plain"), align(readings, "with-blank")
    assert found.pop("ana/0.wav").failures
    assert (
        Path("with-blank-out/fit.tsv").read_text().splitlines()[1].startswith("failed\tana/0.wav")
    )
    moved = [
        np.abs(phone_starts(found[name])[:, None] - phone_starts(plain[name])).min(axis=1)
        for name in plain
    ]
    assert np.mean(np.concatenate(moved) > 0.05) < 0.01


@pytest.mark.parametrize("odd_one", ["child", "breaths", "another person"])
def test_an_odd_file_in_a_folder_is_as_it_is_alone(readings, put, odd_one):
    sentence = readings.bo[0] if odd_one == "another person" else readings.ana[0]
    samples = sentence.samples
    if odd_one == "child":
        samples = soxr.resample(samples, RATE, 0.75 * RATE)
    elif odd_one == "breaths":
        noise = np.convolve(np.random.default_rng(1).normal(size=RATE), np.hanning(6), "same")
        breath = np.r_[np.hanning(RATE) * noise / noise.std() * samples.std(), BLANK[:RATE]]
        samples = np.r_[breath, breath, samples, breath]
    for number, own in enumerate(readings.ana[1:]):
        put(f"corpus/ana/{number}", own.samples, own.text)
    put("corpus/ana/odd", samples, sentence.text)
    alone = readings.aligner.align("corpus/ana/odd.wav", sentence.text)
    found = align(readings, "corpus")["ana/odd.wav"]
    np.testing.assert_allclose(starts_of(found.words), starts_of(alone.words), atol=0.06)


@pytest.mark.parametrize("is_clear", [True, False])
def test_only_unclear_speech_is_adapted_to_and_a_flag_turns_that_off(readings, put, is_clear):
    for number, sentence in enumerate(readings.ana):
        samples = sentence.samples if is_clear else soxr.resample(sentence.samples, 1, 0.75)
        put(f"corpus/ana/{number}", samples, sentence.text)
    alone = [
        readings.aligner.align(f"corpus/ana/{n}.wav", one.text).words
        for n, one in enumerate(readings.ana)
    ]
    assert [own.words for own in align(readings, "corpus", adapt=False).values()] == alone
    assert ([own.words for own in align(readings, "corpus").values()] == alone) == is_clear


def test_recognition_is_guarded_too(readings, put):
    """``Model.adapted`` has the adapter of decode --speakers."""
    for name, samples in {"blank": BLANK, "music": chords(8), "bo": readings.bo[0].samples}.items():
        put(name, samples, "")
    for number, sentence in enumerate(readings.ana[:3]):
        put(number, sentence.samples, "")
    model, own = api.load("english"), ["0.wav", "1.wav", "2.wav"]
    plain, adapted = model.features("0.wav"), model.adapted(own)
    change = np.abs(adapted.features("0.wav") - plain).mean()
    disturbed = model.adapted(["blank.wav", "music.wav", *own]).features("0.wav")
    assert np.abs(disturbed - adapted.features("0.wav")).mean() < 0.25 * change
    np.testing.assert_array_equal(adapted.features("bo.wav"), model.features("bo.wav"))


def test_a_sample_is_spread_over_the_speakers_files():
    order = spread_out(range(100))
    assert sorted(order) == list(range(100))
    assert np.diff(sorted(order[:8])).max() <= 20
