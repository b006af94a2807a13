from pathlib import Path

import numpy as np
import pytest
from helpers.reference_task import UTT0, decode
from oracles import REFERENCE, TASK, assert_same_labels, read_htk, write_htk

from svmhtk.formats.labels import read_labels
from svmhtk.formats.mlf import read_mlf


@pytest.mark.parametrize(
    ("options", "first_line"),
    [
        ("", "500000 3100000 CERO -109.35"),
        ("-o S", "500000 3100000 CERO\n"),
        ("-o T", "CERO -109.35"),
        ("-o NC", "550000 3050000 CERO -4.2058"),
        ("-t 250 150 1000 -p -1e-9", "500000 3100000 CERO -109.35"),
        ("-m -o SW", "0 500000 sil\n"),
        ("-m -f -o SM", "0 200000 s2 SIL\n"),
    ],
)
def test_output_forms(svmhtk, options, first_line):
    svmhtk(*decode("-l", "out", *options.split()))
    assert Path("out/utt0.rec").read_text().startswith(first_line)


def test_states_and_models_together_match_hvites_alignment(svmhtk, write):
    svmhtk("grammar", write("gram", "( SIL CERO AÑO UNO TRES AÑO SIL )"), "net")
    svmhtk(*decode("-i", "out", "-l", "*", "-m", "-f", "-o", "S", network="net"))
    hvite = (REFERENCE / "expected/detail-align_states.mlf").read_text()
    assert_same_labels("out", write("expected", hvite[: hvite.index("\n.\n") + 3]))


def test_output_names(svmhtk):
    write_htk("data/u.1.sco", read_htk(UTT0))
    svmhtk(*decode("-i", "out.mlf", files=["data/u.1.sco", "other/name=data/u.1.sco"]))
    assert [entry.pattern for entry in read_mlf("out.mlf")] == ["data/u.1.rec", "other/name.rec"]
    svmhtk(*decode("-y", "lab", files=["data/u.1.sco"]))
    assert read_labels("data/u.1.lab") == read_mlf("out.mlf")[0].transcription


def test_output_symbols_and_logical_names(svmhtk, write):
    text = (TASK / "dict").read_text().replace("UNO u", "UNO [1] x-u").replace("TRES", "TRES []")
    hmms = write("list", (TASK / "hmmlist").read_text() + "x-u u\n")
    raw = write("conf", "NONUMESCAPES = T")
    svmhtk(*decode("-l", ".", "-o", "ST", "-C", raw, dictionary=write("dict", text), hmms=hmms))
    assert Path("utt0.rec").read_bytes().decode().split() == ["CERO", "AÑO", '"1"', "AÑO"]


def test_an_utterance_with_no_path_is_named(svmhtk, refused):
    short = write_htk("short.sco", read_htk(UTT0)[:4])
    result = svmhtk(*decode("-i", "out.mlf", files=[short, UTT0]), status=1)
    assert "short.sco" in result.err
    assert "1 done, 1 failed" in result.err
    assert len(read_mlf("out.mlf")) == 1
    refused(decode("-i", "new.mlf", "-t", 0.01), "utt0.sco", "beam of 0.01")


def test_bad_input(refused, write):
    out, words, frames = ["-i", "out.mlf"], (TASK / "dict").read_text(), read_htk(UTT0)
    missing = write("d1", words.replace("OCHO", "8").replace("DOS", "2"))
    refused(decode(*out, dictionary=missing), "loop.slf:7", "d1", "'OCHO', 'DOS'")
    misspelt = write("d2", words.replace("o tS o", "o ch o"))
    refused(decode(*out, dictionary=misspelt), "d2:8", "'ch' in 'OCHO'")
    refused(decode(*out, hmms=write("list", "a\nzz\n")), "list:2", "'zz'")
    refused(decode(*out, files=[write_htk("w", frames[:, :53])]), "w: header", "54", "found 53")
    refused(decode(*out, files=[write_htk("k", frames, 6)]), "k: header", "USER", "found MFCC")
    refused(decode(*out, files=[write_htk("n", frames * np.nan)]), "n: frame 0", "NaN")
    two_starts = write("net", "N=3 L=2\nI=0\nI=1\nI=2 W=UNO\nJ=0 S=0 E=2\nJ=1 S=1 E=2\n")
    refused(decode(*out, network=two_starts), "net", "one start node", "found 2")
    refused(decode(*out, "-C", write("conf", "FORCELEFTBI = T")), "conf:1", "FORCELEFTBI")


def test_words_outside_the_network_need_no_models(svmhtk, write):
    dictionary = write("dict", (TASK / "dict").read_text() + "UNUSED zz\n")
    svmhtk(*decode("-l", ".", dictionary=dictionary))
    assert len(read_labels("utt0.rec")[0]) == 5
