import dataclasses
from pathlib import Path

import numpy as np
import oracles
import pytest
from helpers.hvite import printed_command
from libsvm import svmutil
from oracles import REFERENCE, TASK, read_htk, write_htk

from svmhtk.acoustic.machines.expansion_scorer import ExpansionScorer
from svmhtk.acoustic.posteriors.options import SOLVERS, ScoringOptions
from svmhtk.acoustic.storage import load_model
from svmhtk.formats.mlf import read_mlf
from svmhtk.formats.mmf import read_mmf
from svmhtk.formats.slf import read_slf
from svmhtk.interop import hvite
from svmhtk.runtime.resources import Resources

COLUMNS = [1, 3, 0, 2]  # of labels 1 to 4 in the small model, trained in the order 3 1 4 2
NETWORK = REFERENCE / "expected/loop.slf"


@pytest.fixture
def logpost(svmhtk, small):
    def score(*options):
        svmhtk("score", "model", "a.fea", "-l", "plain", "--format", "logpost", *options)
        return read_htk("plain/a.sco")

    return score


def words(path):
    return [[label.name for label in entry.transcription[0]] for entry in read_mlf(path)]


def test_each_method_and_weight(logpost, small):
    f = oracles.margins(small.plain, small.frames)
    platt = oracles.coupled(f, 4, small.plain.probA, small.plain.probB)[:, COLUMNS]
    sums, priors = oracles.margin_sums(f, 4)[:, COLUMNS], np.array([0.1, 0.2, 0.3, 0.4])
    for options, wanted in {
        "": platt,
        "--method fixed-sigmoid": oracles.coupled(f, 4, -2, 0)[:, COLUMNS],
        "--method fixed-sigmoid --slope -1 --coupling chain": (
            oracles.coupled(f, 4, -1, 0, "chain")[:, COLUMNS]
        ),
        "--method margin-sum --log-base 10": sums,
        "--method margin-mean --acoustic-scale 3": sums * 3 / 4,
        "--method softmax --softmax-scale 0.5": oracles.log_softmax(sums / 2),
        "--log-base 10": platt / np.log(10),
        "--prior-weight 0.5 --acoustic-scale 2": 2 * (platt - 0.5 * np.log(priors)),
        "--prior-weight 1 --log-base 10": np.log10(np.exp(platt) / priors),
    }.items():
        np.testing.assert_allclose(logpost(*options.split()), wanted, atol=1e-4, err_msg=options)


@pytest.mark.slow
@pytest.mark.parametrize("labels", [(3, 1, 4, 2), (2, 1), tuple(range(12, 0, -1))])
@pytest.mark.parametrize("kernel", range(4))
def test_libsvm_solver_reproduces_libsvm(svmhtk, train, write, simd, labels, kernel):
    svm = train(f"-b 1 -t {kernel}", labels)
    classes = write("classes", "".join(f"{label} c{label}\n" for label in labels))
    svmhtk("convert", svm.path, "-o", "model", "--classes", classes, "--no-scaling")
    options = "-l . --format logpost --solver libsvm"
    svmhtk("score", "model", write_htk("x", svm.frames), *options.split())
    theirs = svmutil.svm_predict([], svm.frames.tolist(), svm.libsvm, "-b 1 -q")[2]
    np.testing.assert_allclose(np.exp(read_htk("x.sco")), theirs, rtol=0, atol=1e-6)


def test_cvxpy_solver(logpost):
    np.testing.assert_allclose(logpost("--solver", "cvxpy"), logpost(), rtol=0, atol=1e-5)


def test_frames_that_fail_the_check_go_to_cvxpy_and_are_counted(svmhtk, small, monkeypatch):
    arguments = ["score", "model", "a.fea[0,19]", "--format", "logpost", "-l"]
    assert "; 0 frames handed to cvxpy" in svmhtk(*arguments, "exact").err
    build = ExpansionScorer.__init__

    def with_impossible_check(scorer, *arguments, **keywords):
        build(scorer, *arguments, **keywords)
        scorer.rule = dataclasses.replace(scorer.rule, tolerance=0.0)

    monkeypatch.setattr(ExpansionScorer, "__init__", with_impossible_check)
    assert "; 20 frames handed to cvxpy" in svmhtk(*arguments, "handed").err
    np.testing.assert_allclose(read_htk("handed/a.sco"), read_htk("exact/a.sco"), atol=1e-5)


@pytest.mark.parametrize("solver", [solver for solver in SOLVERS if solver != "cvxpy"])
def test_threads_and_batching_change_no_bit(digits, simd, solver):
    scorer = ExpansionScorer(load_model("model"), ScoringOptions(solver=solver))
    frames = digits.speak(np.random.default_rng(0).integers(1, 55, 700))
    frames.flags.writeable = False
    whole = scorer.score(frames).values
    assert np.array_equal(scorer.score(frames, resources=Resources(threads=3)).values, whole)
    pieces = np.split(frames, np.cumsum([1, 7, 16, 17, 33, 49, 64, 65]))
    assert np.array_equal(np.vstack([scorer.score(piece).values for piece in pieces]), whole)


@pytest.mark.parametrize(
    ("options", "shifted"),
    [("", False), ("--method margin-sum", True), ("--prior-weight 1", True)],
)
def test_gaussians_return_the_scores(svmhtk, logpost, options, shifted):
    scores = logpost(*options.split())
    svmhtk("score", "model", "a.fea", "-l", "out", *options.split())
    assert Path("out/a.sco").read_bytes()[:12] == bytes.fromhex("00000096 000186a0 0010 0009")
    assert Path("out/a.sco").stat().st_size == 12 + 150 * 16
    states = [state for hmm in read_mmf(["out/hmmdefs"]).hmms.values() for state in hmm.states]
    frames = read_htk("out/a.sco")
    densities = np.transpose([oracles.mixture_log_density(s.mixture, frames) for s in states])
    wanted = scores - shifted * scores.max(axis=1, keepdims=True)
    np.testing.assert_allclose(densities, wanted, rtol=0, atol=1e-5)


def test_scores_are_floored_after_scaling(svmhtk, small):
    svmhtk("score", "model", "a.fea", "-l", "out", "--acoustic-scale", "1e9")
    assert (read_htk("out/a.sco") ** 2 / 2).max() == pytest.approx(1e4)


def test_frame_lattice(svmhtk, logpost):
    scores = logpost()
    svmhtk("score", "model", "a.fea", "-l", "out", "--format", "slf", "--top", 3)
    lattice = read_slf("out/a.lat")
    node, end = lattice.terminals()
    path = []
    while node != end:
        choices = [link for link in lattice.links if link.start == node]
        best = max(choices, key=lambda link: link.acoustic)
        (onward,) = (link for link in lattice.links if link.start == best.end)
        assert len(choices) == 3
        assert lattice.nodes[onward.end].word is None
        path.append((*lattice.nodes[best.end][:3], best.acoustic))
        node = onward.end
    classes = Path("classes").read_text().split()
    assert path == [
        (classes[row.argmax()], pytest.approx(t / 100), 1, pytest.approx(row.max(), abs=1e-5))
        for t, row in enumerate(scores, 1)
    ]


def test_files_beside_the_scores_are_rewritten_every_time(svmhtk, digits, write):
    write("my out/hmmdefs", "from another run")
    result = svmhtk("score", "model", "-S", "digits.scp", "-l", "my out")
    assert Path("my out/hmmdefs").read_text() == oracles.reference_hmmdefs()
    assert Path("my out/hvite.args").read_text().startswith("-p -1.5 -s ")
    assert Path("my out/hvite.conf").read_text().splitlines() == [
        "HPARM: TARGETKIND = USER",
        "HPARM: SOURCEKIND = USER",
        "HPARM: SOURCEFORMAT = HTK",
        "HWAVE: SOURCEFORMAT = HTK",
        "NATURALREADORDER = F",
    ]
    assert Path("my out/scores.scp").read_text().splitlines() == [
        '"one.fea=my out/one.sco"',
        '"two.fea=my out/two.sco"',
    ]
    assert result.out == ""


def test_printed_command_and_decode_model_agree(svmhtk, digits):
    tool, *arguments = printed_command(svmhtk)
    assert tool == "HVite"
    svmhtk("decode", *arguments)
    assert words("my out/recognised.mlf") == [["UNO", "DOS"], ["OCHO", "TRES"]]
    direct = ["decode", "--model", "model", "-S", "digits.scp", "-l", "*", "-w", NETWORK, "-i"]
    svmhtk(*direct, "listed.mlf", TASK / "dict", TASK / "hmmlist")
    svmhtk(*direct, "own.mlf", TASK / "dict")
    svmhtk(*direct, "flag.mlf", TASK / "dict", "-p", 0)
    for name in ("listed.mlf", "own.mlf"):
        oracles.assert_same_labels(name, "my out/recognised.mlf", 1e-3)
    stored, given = (read_mlf(n)[0].transcription[0][0].score for n in ("own.mlf", "flag.mlf"))
    assert given - stored == pytest.approx(1.5, abs=1e-4)


def test_margin_methods_decode_alike_at_matching_scales(svmhtk, digits):
    methods = ["margin-sum --acoustic-scale 0.02", "margin-mean --acoustic-scale 1.08", "softmax"]
    task = ["-S", "digits.scp", "-w", NETWORK, TASK / "dict"]
    for number, method in enumerate(methods):
        svmhtk(
            "decode",
            "--model",
            "model",
            *task,
            "-o",
            "S",
            "-i",
            number,
            "--method",
            *method.split(),
        )
    assert Path("0").read_text() == Path("1").read_text() == Path("2").read_text()


def test_audio_is_scored_with_the_models_own_settings(svmhtk, refused, train, write):
    config, wav = REFERENCE / "config/telephone.conf", REFERENCE / "audio/narrow.wav"
    stored = REFERENCE / "expected/telephone-narrow.fea"
    np.savetxt("stats", [read_htk(stored).mean(axis=0), read_htk(stored).var(axis=0)])
    options = ["--classes", write("classes", "a\nb\nc\nd\n"), "--mean-var", "stats", "-C", config]
    svmhtk("convert", train(dimension=13).path, "-o", "model", *options, "--sample-rate", 8000)
    svmhtk("score", "model", wav, stored, "-l", ".", "--format", "logpost")
    np.testing.assert_allclose(read_htk("narrow.sco"), read_htk("telephone-narrow.sco"), atol=1e-3)

    score = ["score", "model", "-l", "out"]
    other = write("conf", "NUMCHANS = 26")
    refused([*score, wav, "-C", other], "conf:1", "NUMCHANS = 20 as in the model", "found 26")
    frames = read_htk(stored)
    refused([*score, write_htk("u", frames)], "u: header", "kind MFCC_E", "found USER")
    refused([*score, write_htk("z", frames, 6 + 64 + 2048)], "z: header", "found MFCC_E_Z")
    refused([*score, write_htk("p", frames, 6 + 64, 50000)], "period 100000", "found 50000")


def test_bad_features(refused, small, write):
    score = ["score", "model", "-l", "out"]
    refused([*score, write_htk("w", small.frames[:, :6])], "w: header", "of 7", "found 6")
    refused([*score, write("cut", Path("a.fea").read_bytes()[:99])], "cut", "truncated")
    refused([*score, write_htk("n", small.frames * [1, 1, np.nan, 1, 1, 1, 1])], "column 2", "NaN")
    refused([*score, write_htk("big", np.full((3, 7), 3e38))], "big")
    refused([*score, REFERENCE / "audio/wide.wav"], "wide.wav", "audio", "-C")
    refused([*score, "-S", write("empty", "\n")], "empty", "at least one file")


def test_forgotten_scaling_fails_but_outliers_pass(svmhtk, refused, small):
    unscaled = write_htk("raw", small.frames * 20 + 30)
    refused(["score", "model", unscaled, "-l", "out"], "raw", "vanish on 150 of 150", "scaled")
    mixed = write_htk("mixed", np.vstack([small.frames, small.frames + 1000]))
    svmhtk("score", "model", mixed, "-l", "out")
    assert np.isfinite(read_htk("out/mixed.sco")).all()


@pytest.mark.parametrize("threads", [1, 3])
def test_list_keeps_its_order_and_goes_on_past_failures(svmhtk, small, write, threads):
    lines = [f"u{n}=a.fea[{n},{149 if n % 2 else n + 3}]" for n in range(40)]
    lines[5:5] = ["absent.fea", "late=a.fea[0,150]"]
    options = ["-S", write("list", "\n".join(lines)), "-l", "out", "-y", "x", "--threads", threads]
    result = svmhtk("score", "model", *options, status=1)
    assert result.err.count("error:") == 2
    assert "40 done, 2 failed" in result.err.splitlines()[-1]
    assert Path("out/scores.scp").read_text().split() == [f"u{n}=out/u{n}.x" for n in range(40)]
    assert np.array_equal(read_htk("out/u1.x")[2:], read_htk("out/u3.x"))


def test_colliding_names_are_refused_or_mirrored(svmhtk, refused, small):
    inputs = [write_htk(f"{speaker}/sa1.mfc", small.frames) for speaker in ("spk1", "spk2")]
    refused(["score", "model", *inputs, "-l", "out"], "spk1/sa1.mfc", "spk2/sa1.mfc", "--mirror")
    svmhtk("score", "model", *inputs, "-l", "out", "--mirror")
    assert Path("out/scores.scp").read_text().split() == [
        "spk1/sa1.mfc=out/spk1/sa1.sco",
        "spk2/sa1.mfc=out/spk2/sa1.sco",
    ]


def test_the_users_own_files_are_never_overwritten(refused, small, write):
    refused(["score", "model", "a.fea", "-l", ".", "-y", "fea"], "a.fea", "apart from the inputs")
    refused(
        ["score", "model", "-S", write("scores.scp", "a.fea"), "-l", "."], "apart from the inputs"
    )
    write("hmm9/hmmdefs", "~o <VECSIZE> 39<NULLD><MFCC_E_D_A><DIAGC>")
    refused(["hmms", "model", "-M", "hmm9"], "hmm9/hmmdefs", "trained MFCC_E_D_A models")
    write("lists/hmmlist", "a\nb\na-b+a b\n")
    refused(["score", "model", "a.fea", "-l", "lists"], "lists/hmmlist", "found a-b+a")


def test_too_many_columns_for_hvite(svmhtk, refused, small, monkeypatch):
    monkeypatch.setattr(hvite, "HTK_MAX_COLUMNS", 3)
    refused(["score", "model", "a.fea", "-l", "out"], "found 4", "decode --model")
    refused(["hmms", "model", "-M", "out"], "found 4", "decode --model")
    svmhtk("score", "model", "a.fea", "-l", "out", "--format", "logpost")


def test_an_option_without_effect_is_pointed_out(svmhtk, small):
    result = svmhtk("score", "model", "a.fea", "-l", "out", "--slope", -1)
    assert "--slope has no effect with --method platt" in result.err
    assert "negative" in svmhtk("score", "model", "a.fea", "-l", "o", "--slope", 2, status=2).err
