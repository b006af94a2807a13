"""Training on a folder of recordings and text, and aligning with one's own models."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from helpers.textgrids import labels, tiers_of
from helpers.whistles import BOOTSTRAP, NOTES, WORDS, accuracy

import svmhtk as api

RATES = (8000, 11025, 44100)


@pytest.fixture
def said(whistles, write):
    """The whistles' training set as the folder ``corpus``, at several rates. Gives the words."""
    whistles()
    write("cmu", "".join(f"{word.lower()}\t{' '.join(WORDS[word])}\n" for word in WORDS))
    said = {}
    for number, words in enumerate(list(api.read_mlf("words.mlf").values())[:30]):
        name, rate = f"who {number % 2}/{number}", RATES[number % 3]
        said[name] = [word.text.title() for word in words]
        write(f"corpus/{name}.lab", ", ".join(said[name]) + ".")
        samples = soxr.resample(soundfile.read(f"train{number}.wav")[0], 8000, rate)
        soundfile.write(f"corpus/{name}.flac", samples, rate)
    return said


def assert_aligned(said):
    """Each phone must be its own note."""
    for name, words in said.items():
        tiers = tiers_of(f"grids/{name}.TextGrid")
        assert labels(tiers["words"]) == words
        samples, rate = soundfile.read(f"corpus/{name}.flac")
        for start, end, note in tiers["phones"]:
            spectrum = np.abs(np.fft.rfft(samples[round(start * rate) : round(end * rate)], rate))
            assert 0.97 < spectrum.argmax() / NOTES[note] < 1.13


@pytest.mark.slow
def test_bootstrap_takes_a_folder_and_its_model_aligns_it(said, svmhtk):
    svmhtk("bootstrap", "corpus", "--recipe", "paper", "--dict", "cmu", "-o", "model")
    assert accuracy(svmhtk) > 95
    svmhtk("align", "corpus", "grids", "--model", "model", "--dict", "cmu")
    assert_aligned(said)


@pytest.mark.slow
def test_align_trains_its_own_model(said, svmhtk, write):
    write("corpus/who 0/0.lab", "[a cough] " + " ".join(said["who 0/0"]))
    del said["who 0/0"]
    result = svmhtk("align", "corpus", "grids", "--train", "--dict", "cmu")
    assert "not trained on" in result.err
    assert "from nothing" in result.err  # since notes are no phones
    assert_aligned(said)
    assert Path("grids/who 0/0.TextGrid").exists()
    assert accuracy(svmhtk, "grids/model.svmhtk", "-p", -5) > 90


@pytest.mark.slow
@pytest.mark.parametrize("recipe", ["best", "tied"])
def test_bootstrap_from_python(said, svmhtk, recipe):
    model = api.bootstrap("corpus", "cmu", "model", recipe=recipe)
    assert accuracy(svmhtk, "model", "-p", -5) > 90
    samples, rate = soundfile.read("test0.wav")
    np.testing.assert_array_equal(model.features_of(samples, rate), model.features("test0.wav"))


def write_gaussians(coding):
    """Write an HMM of one Gaussian for each note and for silence, as ``mmf`` and ``list``."""
    rng, text = np.random.default_rng(0), "~o <VecSize> 12 <PLP>\n"
    for name, hertz in (NOTES | {"<p:>": 0}).items():
        phases = 2 * np.pi * np.cumsum(np.linspace(hertz, 1.1 * hertz, 11025)) / 11025
        samples = 0.2 * np.sin(phases) + soxr.resample(rng.normal(0, 0.02, 8000), 8000, 11025)
        frames = api.compute_features(samples, 11025, config=coding).frames
        mean, variance = (" ".join(map(str, own)) for own in (frames.mean(0), frames.var(0)))
        text += f'~h "{name}" <BeginHMM> <NumStates> 3 <State> 2 <Mean> 12 {mean}\n'
        text += f"<Variance> 12 {variance} <TransP> 3 0 1 0 0 0.9 0.1 0 0 0 <EndHMM>\n"
    Path("mmf").write_text(text)
    Path("list").write_text("\n".join([*NOTES, "<p:>"]))


def test_an_htk_system_whose_shift_is_no_whole_number_of_samples(said, svmhtk, write):
    coding = write("conf", "TARGETKIND = PLP\nTARGETRATE = 100000\nUSEPOWER = T\nHIFREQ = 3500\n")
    write_gaussians(coding)
    # A minute in, frames that were taken to be 10 ms apart would be 136 ms late.
    samples, rate = soundfile.read("corpus/who 0/0.flac")
    quiet = np.random.default_rng(1).normal(0, 0.02, 60 * rate)
    soundfile.write("corpus/who 0/0.flac", np.concatenate([quiet, samples]), rate)
    system = ["-H", "mmf", "--hmmlist", "list", "-C", coding, "--dict", "cmu"]
    svmhtk("align", "corpus", "grids", *system, "--sample-rate", 11025)
    assert_aligned(said)
    training = ["--recipe", "tied", "--size", 100, "--epochs", 2, "-o", "model"]
    assert "for --recipe tied" in svmhtk("train", "corpus", "-o", "model", status=2).err
    svmhtk("train", "corpus", *system, *training)
    assert len(api.load("model").classes) == 6


def test_a_bad_file_stops_training_unless_it_may_be_skipped(said, svmhtk, refused):
    shutil.copy("test0.wav", "corpus/alone.wav")
    command = ["bootstrap", "corpus", "--recipe", "paper", "--dict", "cmu", "-o", "model"]
    refused(command, "alone.wav", "--skip-bad")
    assert "left out" in svmhtk(*command, "--skip-bad").err
    svmhtk(*command, "-I", "words.mlf", status=2)


@pytest.mark.slow
def test_a_sentence_on_one_line_of_an_mlf_is_read_whole_except_as_htk(whistles, svmhtk, write):
    whistles()
    sentences = {
        name: " ".join(own.text for own in words)
        for name, words in api.read_mlf("words.mlf").items()
    }
    svmhtk(*BOOTSTRAP)
    write("typed", "#!MLF!#\n" + "".join(f'"{n}"\n{text}\n.\n' for n, text in sentences.items()))
    align = ["decode", "--model", "model", "-a", "-S", "test.scp", "-i", "out", "dict"]
    assert "one word from a line" not in svmhtk(*align, "-I", "words.mlf").err
    wanted = Path("out").read_text()
    assert "warning" not in svmhtk(*align, "-I", "typed").err
    assert Path("out").read_text() == wanted
    svmhtk("score", "model", "-S", "test.scp", "-l", "scores")
    as_hvite = ["-H", "scores/hmmdefs", "-S", "scores/scores.scp", "dict", "scores/hmmlist"]
    messages = svmhtk("decode", "-a", "-I", "typed", "-i", "first", *as_hvite).err
    assert messages.count("HTK reads one word from a line") == 1
    assert "one word from a line" in svmhtk("results", "-I", "typed", "dict", "out").err
