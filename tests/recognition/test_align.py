"""decode -a, beyond the reference cases."""

from pathlib import Path

import pytest
from oracles import TASK

from svmhtk.formats.mlf import read_mlf

ALIGN = ["decode", "--model", "model", "-a", "-i", "out.mlf", "-S", "digits.scp", TASK / "dict"]


@pytest.fixture
def words(digits, write):
    write("words.mlf", '#!MLF!#\n"*/one.lab"\nUNO\nDOS\n.\n"*/two.lab"\nOCHO\nSIL\nTRES\n.\n')


def test_an_svm_aligns_and_train_reads_the_result(svmhtk, words):
    svmhtk(*ALIGN, "-I", "words.mlf", "-b", "SIL", "-m", "-f")
    labels = read_mlf("out.mlf")[0].transcription[0]
    models = [label.auxiliary[0][0] for label in labels if label.auxiliary]
    assert [name for name in models if name != "sp"] == ["sil", *"unodos", "sil"]
    assert labels[-1].end == 72 * 100000
    svmhtk("train", "-S", "digits.scp", "-I", "out.mlf", "-H", TASK / "hmmdefs", "-o", "second")


def test_label_files_in_a_folder(svmhtk, words, write):
    write("labels/one.txt", "UNO\nDOS\n")
    write("labels/two.txt", "TRES\n")
    svmhtk(*ALIGN, "-L", "labels", "-X", "txt")
    assert [entry.words() for entry in read_mlf("out.mlf")] == [["UNO", "DOS"], ["TRES"]]


@pytest.mark.parametrize(
    ("entry", "phrase"),
    [
        ('"*/one.lab"\nUNO\nONCE\n.\n', "words.mlf:2: expected words from"),
        ('"*/one.lab"\n.\n', "at least one word"),
        ('"*/other.lab"\nUNO\n.\n', "labels under one.lab"),
        ('"*/one.lab"\n' + "CUATRO\n" * 5 + ".\n", "none in 72 frames"),
    ],
)
def test_one_bad_transcript_fails_alone(svmhtk, words, write, entry, phrase):
    write("words.mlf", f'#!MLF!#\n{entry}"*/two.lab"\nOCHO\nTRES\n.\n')
    assert phrase in svmhtk(*ALIGN, "-I", "words.mlf", status=1).err
    assert [entry.name for entry in read_mlf("out.mlf")] == ["two.rec"]


def test_a_tight_beam_is_widened_up_to_its_limit(svmhtk, words, write):
    write("words.mlf", '#!MLF!#\n"*.lab"\nSIETE\nNUEVE\nCINCO\nCUATRO\n.\n')
    command = [*ALIGN, "-I", "words.mlf"]
    assert "beam of 0.3" in svmhtk(*command, "-t", 0.1, 0.1, 0.35, status=1).err
    svmhtk(*command)
    wanted = Path("out.mlf").read_text()
    svmhtk(*command, "-t", 0.1, 1000, 2000)
    assert Path("out.mlf").read_text() == wanted


def test_wrong_use(svmhtk, words, refused):
    refused([*ALIGN, "-I", "words.mlf", "-b", "QUIET"], "-b", "'QUIET'")
    refused([*ALIGN, "-I", "words.mlf", "-i", "words.mlf"], "apart from the inputs")
    assert "either -w" in svmhtk(*ALIGN, "--lm", "lm", status=2).err
