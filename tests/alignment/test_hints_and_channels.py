"""A transcript's times are hints, and each speaker is aligned on the channel that fits."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
from helpers.books import BOOKS, TEXT, align_folder, shared_aligner
from helpers.readings import RATE, joined, starts_of
from helpers.textgrids import short_textgrid

import svmhtk as api

SENTENCE = soundfile.read(BOOKS, dtype="float32")[0]
SECONDS = len(SENTENCE) / RATE


@pytest.fixture
def align(readings, write, tmp_path):
    def align(samples, transcript, extension):
        soundfile.write(write("corpus/a.wav", b""), samples, RATE)
        write(f"corpus/a.{extension}", transcript)
        return readings.aligner.align_folder(tmp_path / "corpus", tmp_path / "out")["a.wav"]

    return align


def alone(readings, sentence):
    return starts_of(readings.aligner.align(sentence.samples, sentence.text, rate=RATE).words)


@pytest.mark.parametrize(("lag", "speed"), [(0.7, 1), (-2, 1), (9, 1), (0, 1.15)])
def test_subtitles_that_are_out_of_step(readings, align, lag, speed):
    sentences = readings.ana[:3]
    edges = 3 + np.cumsum([0, *(len(one.samples) / RATE for one in sentences)])
    stamps = [f"00:00:{time:06.3f}" for time in speed * edges + lag]
    cues = [f"{stamps[n]} --> {stamps[n + 1]}\n{one.text}" for n, one in enumerate(sentences)]
    samples = np.r_[readings.bo[0].samples[: 3 * RATE], joined(sentences)[0]]
    found = align(samples, "\n\n".join(["WEBVTT", *cues]), "vtt")
    wanted = np.concatenate([edges[n] + alone(readings, one) for n, one in enumerate(sentences)])
    np.testing.assert_allclose(starts_of(found.words), wanted, atol=0.1)


@pytest.mark.parametrize("extension", ["TextGrid", "txt"])
def test_speakers_who_overlap_on_their_own_channels(readings, align, extension):
    said = [readings.ana[0], readings.bo[0], readings.ana[1], readings.bo[1]]
    channels, tiers, first, wanted = np.zeros((60 * RATE, 2)), [[], []], 0, [[], []]
    for number, sentence in enumerate(said):
        end = first + len(sentence.samples)
        channels[first:end, number % 2] = 0.04 * sentence.samples / sentence.samples.std()
        tiers[number % 2].append((first / RATE, end / RATE, sentence.text))
        wanted[number % 2] += list(first / RATE + alone(readings, sentence))
        first = end - int(1.5 * RATE)
    transcript = short_textgrid(end / RATE, {"Ana": tiers[0], "Bo": tiers[1]})
    if extension == "txt":
        transcript = "\n".join(f"{('Ana', 'Bo')[n % 2]}: {one.text}" for n, one in enumerate(said))
    found = align((channels + 0.1 * channels[:, ::-1])[:end], transcript, extension)
    for name, starts in zip(("Ana", "Bo"), wanted, strict=True):
        assert np.mean(np.abs(starts_of(found.words_of[name]) - starts) < 0.1) > 0.95


def test_a_tier_of_notes_gets_no_times(readings, align, tmp_path):
    sentence, notes = readings.ana[0], " ".join(readings.bo[0].text.split()[:4])
    seconds = len(sentence.samples) / RATE
    tiers = {"Ana": [(0, seconds, sentence.text)], "seen": [(0.5, 2.5, notes)]}
    found = align(sentence.samples, short_textgrid(seconds, tiers), "TextGrid")
    assert np.isnan(starts_of(found.words_of["seen"])).all()
    without_notes = readings.aligner.align(tmp_path / "corpus/a.wav", sentence.text).words
    np.testing.assert_allclose(starts_of(found.words_of["Ana"]), starts_of(without_notes))


def test_words_past_the_end_are_not_squeezed_in(add_books, write):
    add_books("a")
    grid = short_textgrid(9, {"Ana": [(0, 8, f"{TEXT} {TEXT}"), (8, 9, "stop now")]})
    write("corpus/a.TextGrid", grid)
    Path("corpus/a.txt").unlink()
    found = align_folder()["a.flac"]
    wanted = starts_of(shared_aligner().align(BOOKS, TEXT).words)
    starts = starts_of(found.words)
    np.testing.assert_allclose(starts[~np.isnan(starts)], wanted, atol=0.03)
    assert len(starts) == 2 * len(wanted)
    assert f"the recording's end at {SECONDS:.2f} s" in found.failures[0]


def test_an_annotation_keeps_to_its_times(add_books, write):
    add_books("a")
    Path("corpus/a.txt").unlink()
    tiers = {"Ana": [(0, SECONDS, TEXT)], "Bo": [(1, 2, "[laughter]")]}
    write("corpus/a.TextGrid", short_textgrid(SECONDS, tiers))
    found = align_folder()["a.flac"]
    (laughter,) = found.words_of["Bo"]
    assert 1 <= laughter.start < laughter.end <= 2
    assert found.doubts == []


def test_channels_that_cancel_are_not_averaged():
    model, opposed = api.load("english"), np.column_stack([SENTENCE, -0.9 * SENTENCE])
    np.testing.assert_array_equal(
        model.features_of(opposed, RATE), model.features_of(SENTENCE, RATE)
    )
