"""Damage stays local where a text lacks some of the speech, or has words that were not spoken."""

from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pytest
import soundfile
from helpers.books import ALIGN, BOOKS, TEXT, align_folder, shared_aligner
from helpers.readings import RATE, chords, joined, starts_of

import svmhtk as api

SENTENCE = soundfile.read(BOOKS, dtype="float32")[0]
HISS = np.random.default_rng(0).normal(scale=0.002, size=5 * RATE).astype(np.float32)


@pytest.fixture(scope="module")
def exact(readings):
    samples, text = joined(readings.ana)
    return samples, text.split(), readings.aligner.align(samples, text, rate=RATE)


def assert_in_place(words, wanted, shift=0.0, *, share=0.98):
    assert np.mean(np.abs(starts_of(words) - shift - starts_of(wanted)) < 0.2) >= share


def untranscribed(alignment):
    return [(one.start, one.end) for one in alignment.doubts if one.kind == "untranscribed"]


def test_an_exact_text_has_no_doubts(exact):
    assert exact[2].doubts == []
    assert all(0 <= phone.confidence <= 1 for word in exact[2].words for phone in word.phones)


@pytest.mark.parametrize("kind", ["speech", "long speech", "music", "noise"])
def test_other_sound_around_a_reading_is_passed_over(readings, exact, kind):
    samples, words, wanted = exact
    other = {
        "speech": joined(readings.bo)[0][: 5 * RATE],
        "long speech": joined(readings.bo)[0],
        "music": chords(25),
        "noise": 25 * HISS,
    }[kind]
    seconds = len(other) / RATE
    found = readings.aligner.align(np.r_[other, samples, other], " ".join(words), rate=RATE)
    assert_in_place(found.words, wanted.words, seconds)
    edges = [(0, seconds), (found.seconds - seconds, found.seconds)]
    np.testing.assert_allclose(untranscribed(found), edges, atol=1)


def test_ten_words_that_the_text_lacks(readings, exact):
    samples, words, wanted = exact
    found = readings.aligner.align(samples, " ".join(words[:20] + words[30:]), rate=RATE)
    assert_in_place(found.words, wanted.words[:20] + wanted.words[30:])
    gap = (wanted.words[19].end, wanted.words[30].start)
    np.testing.assert_allclose(untranscribed(found), [gap], atol=0.15)


@pytest.mark.parametrize("count", [12, 2000])  # the second is far wider than the band
def test_words_that_were_never_spoken_get_no_times(readings, exact, count):
    samples, words, wanted = exact
    unread, at = (
        list(islice(cycle(joined(readings.bo)[1].split()), count)),
        len(readings.ana[0].text.split()),
    )
    found = readings.aligner.align(samples, " ".join(words[:at] + unread + words[at:]), rate=RATE)
    assert [word.text for word in found.words[at : at + count]] == unread
    assert np.isnan(starts_of(found.words[at : at + count])).all()
    assert_in_place(found.words[:at] + found.words[at + count :], wanted.words)


def test_a_wrong_word_harms_only_itself(readings, exact):
    samples, words, wanted = exact
    at = max(range(len(words)), key=lambda number: len(words[number]))
    wrong = max(joined(readings.bo)[1].split(), key=len)
    found = readings.aligner.align(
        samples, " ".join([*words[:at], wrong, *words[at + 1 :]]), rate=RATE
    )
    assert found.words.pop(at).confidence < 0.5
    assert_in_place(found.words, wanted.words[:at] + wanted.words[at + 1 :], share=1)


def test_an_exact_text_survives_loud_noise(readings, exact):
    samples, words, wanted = exact
    noise = np.random.default_rng(0).normal(scale=samples.std() / 2, size=len(samples))  # 6 dB
    found = readings.aligner.align(samples + noise, " ".join(words), rate=RATE)
    assert_in_place(found.words, wanted.words, share=0.9)


def test_another_recordings_text_is_a_failure(readings, exact):
    with pytest.raises(api.SvmhtkError, match="speech that fits its transcript"):
        readings.aligner.align(exact[0], joined(readings.bo)[1], rate=RATE)


def test_gaussians_pass_over_other_speech_too(svmhtk, readings, libri5, exact, write):
    other, (samples, text) = readings.bo[0].samples, joined(readings.ana[:2])
    soundfile.write(write("corpus/a.wav", b""), np.r_[other, samples], RATE)
    write("corpus/a.txt", text)
    hmms = ["-H", libri5 / "htk/triphones.mmf", "--hmmlist", libri5 / "htk/tiedlist"]
    flags = ["-C", libri5 / "mfcc.conf", "--sample-rate", RATE, "--dict", readings.dictionary]
    svmhtk("align", "corpus", "out", *hmms, *flags, "--format", "ctm")
    starts = np.loadtxt("out/words.ctm", usecols=2) - len(other) / RATE
    np.testing.assert_allclose(starts, starts_of(exact[2].words[: len(text.split())]), atol=0.1)


def test_a_sentence_that_is_repeated():
    once = shared_aligner().align(SENTENCE, TEXT, rate=RATE).words
    found = shared_aligner().align(np.tile(SENTENCE, 11), f"{TEXT} " * 11, rate=RATE).words
    wanted = starts_of(once) + len(SENTENCE) / RATE * np.arange(11)[:, None]
    np.testing.assert_allclose(starts_of(found), wanted.ravel(), atol=0.05)


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (0 * HISS, "no signal"),
        (HISS, "no signal"),
        (chords(5) * np.hanning(5 * RATE), "speech that fits"),
    ],
)
def test_a_recording_with_no_speech_is_a_failure(samples, cause):
    with pytest.raises(api.SvmhtkError, match=cause):
        shared_aligner().align(samples, TEXT, rate=RATE)


def test_an_annotation_need_not_have_a_sound():
    found = shared_aligner().align(SENTENCE, TEXT.replace("said", "said [to her]"), rate=RATE)
    assert (found.words[2].start, found.doubts) == (None, [])


def test_an_impossible_text_is_refused_before_its_words_are_read(add_books, write, monkeypatch):
    add_books("a")
    write("corpus/a.txt", " ".join(f"word{number}" for number in range(50_000)))
    monkeypatch.setattr(shared_aligner()._pronouncer, "read", pytest.fail)
    assert "3.5 s for 50000 words" in align_folder()["a.flac"].failures[0]


def test_exact_places_every_word(svmhtk, add_books, write):
    add_books("a")
    write("corpus/a.txt", text := " ".join(reversed(TEXT.split())))
    svmhtk(*ALIGN, "--format", "ctm", "--exact")
    assert [
        line.split()[4] for line in Path("out/words.ctm").read_text().splitlines()
    ] == text.split()
