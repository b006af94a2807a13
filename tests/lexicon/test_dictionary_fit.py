"""decode --model with CMUdict as it comes, and with files straight after the dictionary."""

import shutil
from pathlib import Path

import pytest
from oracles import ROOT

import svmhtk as api
from svmhtk.bundled import english_dictionary_path
from svmhtk.formats.dictionary import read_dictionary
from svmhtk.formats.mlf import read_mlf

RECORDING = ROOT / "tests/english/books.flac"
SAID = "HE SAID DON'T STOP NOW AND BOUGHT TWENTY ONE WELL KNOWN BOOKS"
LOOP = "|".join([*SAID.split()[3:], "OH", "A", "UP"])
START = "HE SAID (DON\\'T|OH|UP)"  # flite's DON'T is as like AND
DECODE = ("decode", "--model", "english", "-l", "*", "-i", "out.mlf")


def heard():
    return [" ".join(entry.words()) for entry in read_mlf("out.mlf")]


@pytest.mark.slow
@pytest.mark.parametrize(
    "grammar", [f"( {START} < {LOOP} > )", f"( SIL {START} < ({LOOP}) [SIL] > )"]
)
def test_cmudict_as_it_is_installed(svmhtk, write, grammar):
    svmhtk("grammar", write("gram", grammar), "net")
    for name in ("a.flac", "b.flac"):
        shutil.copy(RECORDING, name)
    svmhtk(*DECODE, "-w", "net", english_dictionary_path(), "a.flac", "b.flac")
    assert heard() == [SAID, SAID]


@pytest.mark.slow
def test_cmudict_with_an_ngram_a_transcript_and_python(svmhtk, write):
    unigrams = [f"-3 {word}" for word in SAID.split()]
    lines = ["\\data\\", "ngram 1=12", "ngram 2=1", "\\1-grams:", *unigrams]
    lines += ["\\2-grams:", "-0.1 SAID DON'T", "\\end\\"]
    lm = write("lm", "\n".join(lines))
    assert "warning" not in svmhtk(*DECODE, "--lm", lm, english_dictionary_path(), RECORDING).err
    assert heard() == [SAID]
    words = write("words.mlf", f'#!MLF!#\n"*/books.lab"\n{SAID}\n.\n')  # typed on one line
    svmhtk(*DECODE, "-a", "-b", "SIL", "-I", words, english_dictionary_path(), RECORDING)
    assert heard() == [SAID]
    model = api.load("english")
    decoder = model.ngram_decoder(lm, english_dictionary_path())
    assert " ".join(w.text for w in decoder.decode(model.score(model.features(RECORDING)))) == SAID


def test_numbered_variants_are_the_words_own(svmhtk, write):
    entries = "ALL ao l\nALL(2) hh iy s eh d d ow n t s t aa p # a comment\nNOW n aw\nSIL [] sil\n"
    svmhtk("grammar", write("gram", "( SIL ALL NOW SIL )"), "net")
    svmhtk(*DECODE, "-m", "-w", "net", write("dict", f";;; [CMUdict\n{entries}"), RECORDING)
    assert any("hh+iy" in name or "hh" in name for name in heard()[0].split())
    plain = read_dictionary(write("dict", entries), as_htk=True).words
    assert (len(plain["ALL"]), plain["ALL(2)"][0].phones[-1]) == (1, "comment")


def test_a_hash_may_be_a_phone(write):
    words = read_dictionary(write("dict", "SIL [] #\nA a # b\n")).words
    assert words["A"][0].phones == ("a", "#", "b")


def test_a_few_phones_in_other_capitals_are_other_phones(svmhtk, write):
    svmhtk("grammar", write("gram", "( SIL SHE SIL )"), "net")
    dictionary = write("dict", "SIL [] sil\nSHE S iy\nHE hh iy\n")
    assert "S" in svmhtk(*DECODE, "-w", "net", dictionary, RECORDING, status=1).err


def test_an_hmm_list_may_still_come_before_the_files(svmhtk, digits):
    task = ROOT / "tests/reference/task"
    decode = ["decode", "--model", "model", "-w", task.parent / "expected/loop.slf", task / "dict"]
    svmhtk(*decode, task / "hmmlist", "one.fea", "two.fea", "-i", "listed.mlf")
    svmhtk(*decode, "one.fea", "two.fea", "-i", "plain.mlf")
    assert Path("listed.mlf").read_text() == Path("plain.mlf").read_text()
    svmhtk(*decode, "x=one.fea[0,60]", "-i", "out.mlf")
    assert read_mlf("out.mlf")[0].pattern == "x.rec"
