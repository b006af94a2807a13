"""A model file of format 2, with its scores and with real HVite's answer to its files."""

from pathlib import Path

import numpy as np
from oracles import read_htk

FORMAT_2 = Path(__file__).parents[1] / "format_2"
MODEL, RECORDING = FORMAT_2 / "model.svmhtk", FORMAT_2 / "test.flac"


def test_it_gives_the_same_scores(svmhtk, simd):
    for name, speakers in (("test.sco", []), ("adapted.sco", ["--speaker-mask", "%*"])):
        svmhtk("score", MODEL, RECORDING, "-l", "out", "--format", "logpost", *speakers)
        np.testing.assert_allclose(read_htk("out/test.sco"), read_htk(FORMAT_2 / name), atol=2e-3)


def test_it_gives_hvites_triphones_and_times(svmhtk, simd):
    task = ["-m", "-o", "S", "-l", "*", "-i", "out.mlf", "-w", FORMAT_2 / "net", FORMAT_2 / "dict"]
    Path("list").write_text(f'"{RECORDING}"')
    svmhtk("decode", "--model", MODEL, "-S", "list", *task)
    assert Path("out.mlf").read_text() == (FORMAT_2 / "hvite.mlf").read_text()
