import shlex
import subprocess
import sys

import pytest
from oracles import REFERENCE, TASK

from svmhtk.cli.main import VERBS
from svmhtk.cli.verb_runner import verb_parser


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "svmhtk", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.split("|")[-1].strip() for line in log.splitlines()}


def test_slow_libraries_load_only_when_needed(small):
    helping = imported_by("--help")
    assert "numpy" not in helping | imported_by("--version")
    assert not helping & {"dataclasses", "logging"}
    scoring = imported_by("score", "model", "a.fea", "-l", "out")
    assert "numpy" in scoring
    assert not scoring & {"cvxpy", "scipy", "soundfile", "tqdm"}


def test_version_names_the_simd_path(svmhtk, simd):
    assert f"SIMD path: {simd}" in svmhtk("--version").out


def test_an_unknown_simd_path_is_refused(refused, monkeypatch):
    monkeypatch.setenv("SVMHTK_SIMD", "mmx")
    refused(["--version"], "SVMHTK_SIMD", "baseline", "found mmx")


@pytest.mark.parametrize("verb", VERBS)
def test_help_and_wrong_usage(svmhtk, verb):
    assert verb in svmhtk("--help").out
    opening, example, usage, *_ = svmhtk(verb, "--help").out.split("\n\n")
    assert opening.endswith("For example:") and usage.startswith(f"usage: svmhtk {verb}")
    program, own_verb, *arguments = shlex.split(example)
    assert (program, own_verb) == ("svmhtk", verb)
    assert verb_parser(verb).parse_known_intermixed_args(arguments)[1] == []
    wrong_arguments = ["one", "too many"] if verb == "demo" else []
    assert len(svmhtk(verb, *wrong_arguments, status=2).err.splitlines()) == 1
    assert "option -J is not supported" in svmhtk(verb, "-J", "x", "y", status=2).err


def test_htks_own_h_flag_is_not_taken_for_help(svmhtk):
    assert "-h is not supported" in svmhtk("decode", "-h", "mask", "dict", status=2).err


def test_standard_options_report_on_stderr(svmhtk):
    config, wav = REFERENCE / "config/fbank.conf", REFERENCE / "audio/wide.wav"
    result = svmhtk("features", "-A", "-D", "-T", "1", "-C", config, wav, "out")
    assert result.out == ""
    for phrase in ("svmhtk features -A -D", "HPARM: NUMCHANS = 24", "68 frames"):
        assert phrase in result.err


def test_info(svmhtk, small):
    others = ["expected/compressed-wide.fea", "audio/wide.wav"]
    out = svmhtk("info", "model", TASK / "hmmdefs", *(REFERENCE / name for name in others)).out
    rows = {" ".join(line.split()) for line in out.splitlines()}
    assert rows >= {
        "Classes: 4",
        "Machines: 6 one-vs-one",
        f"Support vectors: {len(small.plain.vectors)}",
        "Columns: a_s2 a_s3 b_s2 b_s3",
        "States: 54",
        "Stored as: MFCC_D_A_C_K_0",
        "Frames: 68 (0.68 s)",
        "Sample rate: 16000 Hz",
    }
