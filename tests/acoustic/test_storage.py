"""The model file: stable, checked, and readable in every released format."""

from dataclasses import astuple
from pathlib import Path

import numpy as np
from oracles import FORMAT_1, read_htk

from svmhtk.acoustic.storage import load_model, save_model
from svmhtk.formats import model_file


def test_model_file_is_stable(small):
    save_model(load_model("model"), "again")
    assert Path("again").read_bytes() == Path("model").read_bytes()


def test_format_1_stays_readable(svmhtk):
    """The scores beside the fixture are the float64 reference's."""
    folder = FORMAT_1
    svmhtk(
        "score", folder / "model.svmhtk", folder / "frames.fea", "-l", ".", "--format", "logpost"
    )
    np.testing.assert_allclose(read_htk("frames.sco"), np.loadtxt(folder / "scores.txt"), atol=1e-4)
    model = load_model(str(folder / "model.svmhtk"))
    assert [astuple(own) for own in model.chosen_weights.values()] == [(-3, 2)] * 3
    assert model.topology.hmms["sp"].columns == (3,)
    assert model.topology.physical_of["b-a+c"] == "a"


def test_format_1_with_splicing_stays_readable(svmhtk):
    """Every eighth frame's scores were recorded when the fixture was made."""
    folder = FORMAT_1
    audio = folder.parent / "reference/audio/narrow.wav"
    svmhtk("score", folder / "spliced.svmhtk", audio, "-l", ".", "--format", "logpost")
    wanted = np.loadtxt(folder / "spliced_scores.txt")
    np.testing.assert_allclose(read_htk("narrow.sco")[::8], wanted, atol=1e-3)


def test_damaged_model_files(refused, small, write):
    data = Path("model").read_bytes()
    refused(["info", write("cut", data[:-100])], "cut", "truncated")
    refused(["info", write("flip", data[:-200] + b"\xaa" * 8 + data[-192:])], "flip: checksum")
    refused(["hmms", small.path, "-M", "out"], "libsvm.model", "svmhtk convert")
    description, arrays, _ = model_file.read_model_file("model")
    model_file.write_model_file("wild", description, arrays | {"members": arrays["members"] + 999})
    refused(["info", "wild"], "wild", "consistent")
    model_file.write_model_file("newer", description, arrays, version=4)
    refused(["info", "newer"], "newer", "found format 4")


def test_a_negative_gamma_is_refused(refused):
    description, arrays, old = model_file.read_model_file(str(FORMAT_1 / "prototypes/model.svmhtk"))
    description["machine"]["kernel"]["gamma"] = -1
    model_file.write_model_file("model", description, arrays, old)
    refused(["info", "model"], "model.machine.kernel.gamma", "-1")
