"""Live recognition and rejection, with the English model and no dictionary."""

import io
import json
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import soundfile
from helpers.ngrams import digit_bigram

import svmhtk as api
from svmhtk.recognition import stream as stream_module

RATE = 16_000
DIGITS = ["zero", "oh", "one", "two", "three", "four", "five", "six", "seven", "8", "nine"]
PHONE_NUMBER = "two six 8 three 8 zero two"


@pytest.fixture(scope="module")
def english():
    return api.load("english")


@pytest.fixture(scope="module")
def grammar(tmp_path_factory):
    path = tmp_path_factory.mktemp("listen") / "digits.gram"
    path.write_text(f"( < {' | '.join(DIGITS)} > )")
    return path


@pytest.fixture(scope="module")
def stream(english, grammar):
    return english.stream(grammar)


@pytest.fixture(scope="module")
def number(an4):
    return soundfile.read(an4 / "audio/dev/cen7-fejs-b.flac", dtype="int16")[0]


@pytest.fixture(scope="module")
def spelling(an4):
    return soundfile.read(an4 / "audio/dev/cen5-fejs-b.flac", dtype="int16")[0]


def pause(speech, seconds):
    return np.resize(np.append(speech[:1600], speech[1599::-1]), round(seconds * RATE))


def heard(stream, samples, block=1 << 30):
    blocks = (samples[first : first + block] for first in range(0, len(samples), block))
    return [result for some in blocks for result in stream.feed(some)] + stream.finish()


def final_texts(results):
    return [result.text for result in results if result.final]


def test_digits_are_accepted_and_letters_rejected_whatever_the_blocks(stream, number, spelling):
    samples = np.concatenate([number, pause(number, 1), spelling])
    results = heard(stream, samples)
    assert final_texts(results) == [PHONE_NUMBER, ""]
    assert not results[0].final and PHONE_NUMBER.startswith(results[0].text)
    first, second = (result for result in results if result.final)
    assert 0.1 < first.start < 0.4 and 2.8 < first.end < 3.1 < 4 < second.start < second.end
    assert second.confidence < 0.5 < first.confidence
    assert heard(stream, samples.tobytes(), 333) == heard(stream, samples / 32768, 5000) == results


def test_a_final_result_comes_soon_after_the_speech(stream, number):
    end = heard(stream, number)[-1].end
    in_time = np.append(number, pause(number, 1))[: round((end + 0.8) * RATE)]
    assert final_texts(stream.feed(in_time)) == [PHONE_NUMBER]
    assert stream.finish() == []


def test_a_pause_does_not_end_a_sentence_that_the_grammar_goes_on_with(english, number, write):
    stream = english.stream(write("twice.gram", f"( {PHONE_NUMBER} {PHONE_NUMBER} )"))
    samples = np.concatenate([number, pause(number, 1), number])
    assert final_texts(heard(stream, samples)) == [f"{PHONE_NUMBER} {PHONE_NUMBER}"]


def test_speech_with_no_pause_is_broken_off_between_words(stream, number, monkeypatch):
    monkeypatch.setattr(stream_module, "_LONGEST_FRAMES", 400)
    texts = final_texts(heard(stream, np.tile(number[3200:47_000], 3)))
    assert len(texts) > 2
    assert " ".join(texts) == " ".join([PHONE_NUMBER] * 3)


def test_keywords_are_spotted_in_other_speech(english, number, spelling):
    stream = english.stream(keywords=["Three 8", "zero", "computer"])
    results = heard(stream, np.concatenate([spelling, number]))
    assert [(result.text, result.final) for result in results] == [
        ("Three 8", True),
        ("zero", True),
    ]
    assert results[0].start == pytest.approx(len(spelling) / RATE + 1.45, abs=0.2)


def test_an_ngram_at_another_rate(english, number, write):
    import soxr

    stream = english.stream(lm=write("lm", digit_bigram(DIGITS)), rate=44_100)
    assert final_texts(heard(stream, soxr.resample(number, RATE, 44_100))) == [PHONE_NUMBER]


def test_silence_and_noise_give_no_word(stream):
    noise = np.random.default_rng(0).normal(0, 0.05, RATE)
    samples = np.concatenate([np.zeros(RATE), noise, 0.01 * noise, noise[:4000], 0.01 * noise])
    assert not any(result.text for result in heard(stream, samples))
    assert heard(stream, np.zeros(RATE)) == heard(stream, noise[:100]) == stream.finish() == []


def test_decode_doubts_silence_and_other_speech(svmhtk, grammar, number, spelling):
    recordings = {"number": number, "spelling": spelling, "silence": 0 * number}
    for name, samples in recordings.items():
        soundfile.write(f"{name}.wav", samples, RATE)
    files = [f"{name}.wav" for name in recordings]
    svmhtk("decode", "--model", "english", "-w", grammar, "--ctm", "ctm", "--confidence", *files)
    rows = [line.split() for line in Path("ctm").read_text().splitlines()]
    means = {name: np.mean([float(r[5]) for r in rows if r[0] == name]) for name in recordings}
    assert " ".join(row[4] for row in rows if row[0] == "number") == PHONE_NUMBER
    assert means["silence"] < 0.05 and means["spelling"] < 0.3 and means["number"] > 0.6


def test_the_command_flushes_each_line_and_ctrl_c_ends_the_utterance(stream, grammar, number):
    wav = io.BytesIO()
    soundfile.write(wav, number, RATE, format="WAV")
    command = [sys.executable, "-m", "svmhtk", "listen", "--model", "english", "-w", grammar]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    restore = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # CI may ignore it
    with subprocess.Popen(command, **pipes, preexec_fn=restore) as process:
        process.stdin.write(wav.getvalue())
        process.stdin.flush()
        first = json.loads(process.stdout.readline())
        process.send_signal(signal.SIGINT)
        last = json.loads(process.stdout.readlines()[-1])
        assert (process.wait(), process.stderr.read()) == (130, b"")
    expected = heard(stream, number)[0]
    assert first == expected._asdict() | {"confidence": round(expected.confidence, 4)}
    assert last["final"]


def test_wrong_usage(svmhtk, grammar):
    assert "give one of" in svmhtk("listen", status=2).err
    assert "stdin" in svmhtk("listen", "-w", grammar, "speech.wav", status=2).err
    assert "--threshold" in svmhtk("listen", "-w", grammar, "--threshold", 50, status=2).err
    assert "--dict" in svmhtk("listen", "--model", "mine", "-w", grammar, status=2).err


def test_models_that_cannot_take_audio_are_refused(small, svmhtk, refused, grammar):
    svmhtk("convert", "--outside", "logits", "--classes", "classes", "-o", "outside")
    for model, phrase in (("outside", "scores audio itself"), ("model", "a front end")):
        refused(["listen", "--model", model, "-w", grammar, "--dict", "dict"], phrase)
