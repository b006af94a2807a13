"""A model file of format 2, with its scores and with real HVite's answer to its files."""

from pathlib import Path

import numpy as np
from oracles import read_htk

import svmhtk as api
from svmhtk.formats.config import NO_CONFIG
from svmhtk.formats.script import Entry
from svmhtk.hmm.speaker_transforms import transformed
from svmhtk.recognition.system import ModelSystem

FORMAT_2 = Path(__file__).parents[1] / "format_2"
MODEL, RECORDING = FORMAT_2 / "model.svmhtk", FORMAT_2 / "test.flac"


def test_it_gives_the_same_scores(svmhtk, simd):
    svmhtk("score", MODEL, RECORDING, "-l", "out", "--format", "logpost")
    np.testing.assert_allclose(read_htk("out/test.sco"), read_htk(FORMAT_2 / "test.sco"), atol=2e-3)


def test_its_speaker_targets_give_the_same_transform(simd):
    """That of ``adapted.sco`` was estimated from every frame of a phone loop's path."""
    system, entry = ModelSystem.load(str(MODEL), NO_CONFIG), Entry("test", str(RECORDING))
    adapter, frames = system.adapter(), system.reader.read(entry).frames
    states = adapter.first_pass(entry, system.source.score(frames, "test"))
    adapted = transformed(frames, adapter.targets.transform_for(frames, states))
    scores = api.load(MODEL).score(adapted)
    np.testing.assert_allclose(scores, read_htk(FORMAT_2 / "adapted.sco"), atol=2e-3)


def test_it_gives_hvites_triphones_and_times(svmhtk, simd):
    task = ["-m", "-o", "S", "-l", "*", "-i", "out.mlf", "-w", FORMAT_2 / "net", FORMAT_2 / "dict"]
    Path("list").write_text(f'"{RECORDING}"')
    svmhtk("decode", "--model", MODEL, "-S", "list", *task)
    assert Path("out.mlf").read_text() == (FORMAT_2 / "hvite.mlf").read_text()
