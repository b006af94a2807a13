"""Real speech. With ``-s``, these print the figures that docs/results/agreement.md quotes."""

import re
import shlex
import subprocess
from types import SimpleNamespace

import numpy as np
import oracles
import pytest
from libsvm import svmutil
from oracles import TOOLS

from svmhtk.acoustic.machines.expansion_scorer import ExpansionScorer
from svmhtk.acoustic.machines.packing import pack
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.acoustic.storage import load_model
from svmhtk.formats.mlf import read_mlf
from svmhtk.formats.mmf import read_mmf


@pytest.fixture(scope="module")
def benchmark_model(an4, tmp_path_factory, script_environment):
    work = tmp_path_factory.mktemp("benchmark")
    script = TOOLS / "benchmarks/make_model.sh"
    subprocess.run([script, an4, work], env=script_environment, check=True)
    model = load_model(str(work / "model.svmhtk"))
    dev, train = (
        np.vstack(list(map(oracles.read_htk, shlex.split((work / f"{name}.scp").read_text()))))
        for name in ("dev", "train")
    )
    least_logs = ExpansionScorer(model, model.scoring).score(train).values.min(axis=1)
    frames = np.vstack([dev[::16], train[np.argsort(least_logs)[:16]]])
    mean, variance = np.loadtxt(work / "mean_var")
    scaled, plain = (
        (frames - mean) / np.sqrt(variance),
        oracles.parse_libsvm(work / "libsvm.model", 39),
    )
    assert plain.label.tolist() == list(range(1, 55))
    margins = oracles.margins(plain, scaled)
    libsvm = svmutil.svm_load_model(str(work / "libsvm.model"))
    return SimpleNamespace(
        work=work,
        model=model,
        frames=frames,
        margins=margins,
        logs=oracles.coupled(margins, 54, plain.probA, plain.probB),
        libsvm=np.array(svmutil.svm_predict([], scaled.tolist(), libsvm, "-b 1 -q")[2]),
    )


def assert_within(limit, ours, wanted, what):
    error = np.abs(ours - wanted).max()
    print(f"\n{what}: {error:.1e} over {len(wanted)} frames")
    assert error <= limit


@pytest.mark.slow
def test_benchmark_model_accuracy(benchmark_model, simd):
    b = benchmark_model
    scorer = ExpansionScorer(b.model, b.model.scoring)
    assert scorer.packed.weights.dtype == np.float32
    assert b.logs.min() < np.log(1e-7)
    assert_within(3e-4, scorer.packed.margins(b.frames), b.margins, f"{simd} margins")
    assert_within(1e-3, scorer.rule.apply(b.margins)[0], b.logs, f"{simd} ln p, same margins")
    scores = scorer.score(b.frames)
    assert scores.fallbacks == 0
    assert_within(1e-2, scores.values, b.logs, f"{simd} ln p, end to end")
    iterated = (
        ExpansionScorer(b.model, ScoringOptions(method="platt", solver="libsvm"))
        .score(b.frames)
        .values
    )
    assert_within(1e-4, np.exp(iterated), b.libsvm, f"{simd} p, --solver libsvm")


@pytest.mark.slow
def test_cvxpy_on_the_benchmark_model(benchmark_model):
    b = benchmark_model
    rule = ExpansionScorer(b.model, b.model.scoring).rule
    logs = np.array([rule.solve_with_cvxpy(margins) for margins in b.margins])
    assert_within(1e-3, logs, b.logs, "cvxpy ln p, same margins")
    print(f"LIBSVM's own ln p is off by {np.abs(np.log(b.libsvm) - b.logs).max():.1f}")


@pytest.mark.slow
def test_saturated_sigmoids_on_the_benchmark_model(benchmark_model):
    margins = benchmark_model.margins[::8]
    rule = ExpansionScorer(benchmark_model.model, ScoringOptions(slope=-30)).rule
    wanted = oracles.coupled(margins, 54, -30, 0)
    exact, failed = rule.apply(margins)
    assert not failed.any()
    for logs in (exact, [rule.solve_with_cvxpy(frame) for frame in margins]):
        np.testing.assert_allclose(logs, wanted, rtol=0, atol=1e-3)


@pytest.mark.slow
def test_training_agrees_with_libsvm_on_the_benchmark_model(benchmark_model, svmhtk):
    b, options = benchmark_model, ["--no-scaling", "--gamma", 0.025641, "--calibrate", "platt"]
    svmhtk("train", "--table", b.work / "table", "-o", "model", *options)
    ours, theirs = load_model("model").machine, b.model.machine
    margins = pack(ours.expansion, single_precision=True, scaling=b.model.normalisation).margins(
        b.frames
    )
    assert np.abs(margins - b.margins).max() < 5e-3
    assert np.mean(ours.winners(margins) == theirs.winners(b.margins)) >= 0.998
    assert np.median(ours.sigmoids[0] / theirs.sigmoids[0]) == pytest.approx(1, abs=0.03)


@pytest.mark.slow
def test_forgotten_scaling_is_caught_on_real_speech(benchmark_model, svmhtk):
    work = benchmark_model.work
    options = ["-o", "model", "--classes", work / "classes", "--no-scaling"]
    svmhtk("convert", work / "libsvm.model", *options)
    result = svmhtk("score", "model", "-S", work / "dev.scp", "-l", "out", status=1)
    assert result.err.count("vanish") > 0.9 * 141


@pytest.mark.parametrize("network", ["HParse's", "ours"])
def test_gaussian_system_gives_hvites_words(an4, svmhtk, capfdbinary, network):
    svmhtk("grammar", an4 / "loop.gram", "ours")
    system = ["-C", an4 / "mfcc.conf", "-H", an4 / "htk/gmm16.mmf", "-p", -40]
    words = network if network == "ours" else an4 / "htk/loop.slf"
    task = ["-w", words, an4 / "dict", an4 / "hmmlist"]
    recordings = [an4 / name for name in (an4 / "test.scp").read_text().split()]
    svmhtk("decode", *system, "-l", "*", "-i", "out.mlf", *task, *recordings)
    ours, theirs = (
        {e.name: [label.name for label in e.transcription[0]] for e in read_mlf(str(path))}
        for path in ("out.mlf", an4 / "htk/gmm16_test.mlf")
    )
    same = sum(ours[name] == words for name, words in theirs.items())
    with capfdbinary.disabled():
        print(f"\nHVite's words on {same} of {len(theirs)} utterances, network {network}")
    assert same >= 129


def test_results_counts_as_hresults_did(an4, svmhtk):
    out = svmhtk("results", "-I", an4 / "test.mlf", "/dev/null", an4 / "htk/gmm16_test.mlf").out
    assert "Acc=83.57 [H=655, D=11, S=107, I=9, N=773]" in out


def test_recipe_on_a_tenth_of_the_frames(an4, tmp_path, script_environment):
    small = {"FRAMES_PER_CLASS": "100", "CVXPY_FILES": "1"}
    command = [TOOLS / "an4/from_libsvm.sh", an4, tmp_path / "a folder"]
    run = subprocess.run(command, env=script_environment | small, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert run.stdout.count("the same words") == 2
    dev, test = re.findall(r"Acc=([\d.]+) .* N=(\d+)", run.stdout)
    assert (dev[1], test[1]) == ("830", "773")
    assert float(dev[0]) > 70


def test_htks_binary_mmf_equals_its_text(an4):
    text, binary = (read_mmf([str(path)]) for path in sorted((an4 / "htk").glob("gmm1[._]*")))
    assert text.hmms.keys() == binary.hmms.keys()
    for ours, theirs in zip(text.hmms.values(), binary.hmms.values(), strict=True):
        np.testing.assert_allclose(ours.transitions, theirs.transitions, rtol=1e-6)
        for pair in zip(ours.states, theirs.states, strict=True):
            first, second = (np.hstack([*vars(state.mixture[0][1]).values()]) for state in pair)
            np.testing.assert_allclose(first, second, rtol=1e-6)
