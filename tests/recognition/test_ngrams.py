"""decode --lm and tune --lm, on the reference task's scores."""

import gzip
import math
import pickle
import re
import shutil
import subprocess
from itertools import pairwise
from pathlib import Path

import pytest
from helpers.ngrams import DIGITS, digit_bigram
from oracles import REFERENCE, TASK, assert_same_labels

import svmhtk as api
from svmhtk.formats.mlf import read_mlf
from svmhtk.formats.slf import read_slf

SCORES = [REFERENCE / "scores" / f"utt{number}.sco" for number in range(5)]


@pytest.fixture
def decode(svmhtk, write):
    write("lm", digit_bigram())

    def run(*options, lm="lm", dictionary=TASK / "dict", hmms="hmmlist", files=SCORES, status=0):
        task = ["-H", TASK / "hmmdefs", "--lm", lm, "-s", 2, "-p", -1, "-l", "*", "-i", "out.mlf"]
        return svmhtk("decode", *task, *options, dictionary, TASK / hmms, *files, status=status)

    return run


def said(path="out.mlf"):
    return [[label.name for label in entry.transcription[0]] for entry in read_mlf(path)]


def test_the_words_are_hvites_with_a_loop_and_no_pause_is_written(decode):
    assert "warning" not in decode("-s", 0, "-p", 0).err
    assert said() == said(str(REFERENCE / "expected/decode-loop.mlf"))


def test_scores_are_scaled_natural_logs(decode):
    decode("-m", files=SCORES[:1])
    labels = read_mlf("out.mlf")[0].transcription[0]
    assert (labels[0].name, labels[0].auxiliary) == ("sil", ())
    _, language = next(label.auxiliary[0] for label in labels if label.auxiliary)
    assert language == pytest.approx(2 * math.log(10) * (-0.1 - 1.1) - 1, abs=1e-4)
    assert all(a.end == b.start for a, b in pairwise(labels))


@pytest.mark.parametrize(
    "text",
    [
        gzip.compress(digit_bigram().encode()),
        digit_bigram(marks=("!ENTER", "!EXIT")),
        digit_bigram().replace("AÑO", "A\\303\\221O"),
        digit_bigram().replace("1=13", "1=14").replace("-0.8 </s>", "-0.8 </s>\n-2 <unk>"),
    ],
)
def test_each_toolkits_file_gives_the_same(decode, write, text):
    decode()
    wanted = Path("out.mlf").read_text()
    assert "warning" not in decode(lm=write("other", text)).err
    assert Path("out.mlf").read_text() == wanted


def test_missing_words_are_named_from_the_cache_too(decode, write):
    write("lm", digit_bigram([*DIGITS[2:], "MIL", "CIEN", "ONCE"]))
    for _ in range(2):
        messages = decode().err
        assert (
            "dict lacks 3 of the words in lm, which cannot be recognised: MIL, CIEN, ONCE"
            in messages
        )
        assert "lm lacks 2 of the words in" in messages
        assert "recognised: AÑO, CERO\n" in messages
    write("lm", digit_bigram([word.lower() for word in DIGITS]))
    assert "capitals count" in decode(status=1).err


def test_the_cache_follows_the_contents(decode, write, tmp_path):
    dictionary = write("dict", (TASK / "dict").read_text())
    decode(dictionary=dictionary)
    first = said()
    assert "/tree-" in decode("-T", 1, dictionary=dictionary).err
    assert said() == first
    assert {path.name for path in tmp_path.iterdir()} == {"lm", "dict", "out.mlf"}

    swapped = (TASK / "dict").read_text().replace("DOS d o s", "DOS t r e s")
    write("dict", swapped.replace("TRES t r e s", "TRES d o s"))
    decode(dictionary=dictionary)
    other = {"DOS": "TRES", "TRES": "DOS"}
    assert said() == [[other.get(word, word) for word in words] for words in first] != first


def test_a_cross_word_list_needs_no_config(decode, write):
    decode("-m", "-C", REFERENCE / "config/cross_word.conf", hmms="xwordlist")
    with_config = Path("out.mlf").read_text()
    assert "contexts are cross-word" in decode("-m", "-T", 1, hmms="xwordlist").err
    assert Path("out.mlf").read_text() == with_config
    assert "contexts are word-internal" in decode("-T", 1, hmms="trilist").err


def test_a_lattice_changes_nothing_in_the_best_path(decode):
    decode()
    Path("out.mlf").rename("plain.mlf")
    decode("-z", "lat", "--ctm", "out.ctm", "--lattice-beam", 500)
    assert_same_labels("out.mlf", "plain.mlf")
    rows = [line.split() for line in Path("out.ctm").read_text().splitlines()]
    assert [row[4] for row in rows] == [word for words in said() for word in words]
    assert all(0 < float(row[5]) <= 1 for row in rows)
    lattice = read_slf("utt1.lat")
    assert (lattice.header["lmscale"], lattice.header["wdpenalty"]) == ("2.00", "-1.00")
    assert len(lattice.links) > len(lattice.nodes)

    decode("-n", 2, 4, "--lattice-beam", 500, files=SCORES[1:2])
    alternatives = read_mlf("out.mlf")[0].transcription
    assert len({tuple(label.name for label in labels) for labels in alternatives}) == 4


@pytest.mark.skipif(not shutil.which("HLRescore"), reason="HLRescore is not on PATH")
def test_hlrescore_finds_the_same_words(decode, write):
    write("conf", "STARTWORD = SIL\nENDWORD = SIL\n")  # without which it crashes at once
    decode("-z", "lat", "--lattice-beam", 100)
    lattices = [f"utt{number}.lat" for number in range(5)]
    command = ["HLRescore", "-C", "conf", "-f", "-s", "2.0", "-p", "-1.0", "-i", "theirs.mlf"]
    subprocess.run([*command, TASK / "dict", *lattices], check=True)
    assert said("theirs.mlf") == said()


def test_a_network_has_confidences_only_when_asked(svmhtk):
    task = ["decode", "-H", TASK / "hmmdefs", "-w", TASK / "bigram.slf", "--ctm", "out.ctm"]
    for options, columns in (([], 5), (["--confidence"], 6), (["--confidence", "-n", 3], 6)):
        svmhtk(*task, *options, TASK / "dict", TASK / "hmmlist", *SCORES)
        assert {len(line.split()) for line in Path("out.ctm").read_text().splitlines()} == {columns}


def test_retries_widen_only_the_default_beam(decode, monkeypatch):
    from svmhtk.decoding import path_finder

    beams = []
    monkeypatch.setattr(path_finder, "search", lambda _, __, settings: beams.append(settings.beam))
    assert "utt0.sco" in decode(files=SCORES[:1], status=1).err
    assert beams == [beams[0], 2 * beams[0], 4 * beams[0]]
    beams.clear()
    assert "pruned by the beam of 50" in decode("-t", 50, files=SCORES[:1], status=1).err
    assert beams == [50, 50, 50]


def test_a_beam_keeps_the_other_pruning_unless_it_is_zero(decode):
    def pruning(*options):
        return re.search("pruning with (.*)", decode("-T", 2, *options, files=SCORES[:1]).err)[1]

    assert pruning("-s", 10) == pruning("-s", 10, "-t", 171) == "-t 171 -v 80 -u 3000"
    assert pruning("-s", 10, "-t", 500) == "-t 500 -v 80 -u 3000"
    assert pruning("-t", 0) == "-t inf -v inf -u 0"


def test_shards_merge_and_a_new_language_model_is_not_resumed(decode, svmhtk, write):
    write("all.scp", "\n".join(f'"{path}"' for path in SCORES))
    decode("--ctm", "whole.ctm")
    for shard in ("1/2", "2/2"):
        decode("--ctm", "out.ctm", "--shard", shard)
    svmhtk("merge", "-S", "all.scp", "-o", "out.ctm")
    assert Path("out.ctm").read_text() == Path("whole.ctm").read_text()

    decode("--resume")
    assert "5 of them earlier" in decode("--resume").err
    write("lm", digit_bigram(DIGITS[::-1]))
    assert "earlier" not in decode("--resume").err


def test_the_language_model_is_no_output(decode):
    assert "apart from the inputs" in decode("--ctm", "lm", status=1).err
    assert Path("lm").read_text() == digit_bigram()


def test_tuning_on_lattices_repairs_a_bad_penalty(digits, svmhtk, write):
    write("lm", digit_bigram())
    write("words.mlf", '#!MLF!#\n"*one.lab"\nUNO\nDOS\n.\n"*two.lab"\nOCHO\nTRES\n.\n')
    task = ["-S", "digits.scp", "-I", "words.mlf", "--lm", "lm", "--dict", TASK / "dict"]
    svmhtk("tune", "model", *task, "-o", "bad", "-p", 35, "-s", 2)
    result = svmhtk("tune", "bad", *task, "-o", "tuned")
    before, tuned = (float(line.split()[-1][:-1]) for line in result.out.splitlines())
    assert before < tuned == 100
    assert result.err.count("decoding with") <= 2
    svmhtk(
        "decode",
        "--model",
        "tuned",
        "--lm",
        "lm",
        "-S",
        "digits.scp",
        "-i",
        "out.mlf",
        TASK / "dict",
    )
    assert said() == [["UNO", "DOS"], ["OCHO", "TRES"]]


def test_gaussians_are_tuned_to_what_decode_then_gives(svmhtk, decode):
    hmms = ["-H", TASK / "hmmdefs", "--hmmlist", TASK / "hmmlist", "--dict", TASK / "dict"]
    task = ["tune", *hmms, "--lm", "lm", "-I", TASK / "words.mlf", *SCORES]
    before, tuned = (line.replace(":", "").split()[1:] for line in svmhtk(*task).out.splitlines())
    *weights, accuracy = tuned
    assert float(accuracy[:-1]) > float(before[-1][:-1])
    decode(*weights)
    report = svmhtk("results", "-I", TASK / "words.mlf", "/dev/null", "out.mlf").out
    assert f"Acc={accuracy[:-1]}" in report
    assert "only printed" in svmhtk(*task, "-o", "model", status=2).err


def test_python_words_have_four_fields_and_a_confidence(digits, write):
    model = api.load("model")
    scores = model.score(model.features("one.fea"))
    first, second = model.ngram_decoder(write("lm", digit_bigram()), TASK / "dict").decode(scores)
    text, start, end, score = first
    assert (text, second.text) == ("UNO", "DOS")
    assert first == api.Word(text, start, end, score)
    assert 0.5 < first.confidence == pickle.loads(pickle.dumps(first)).confidence <= 1

    network = REFERENCE / "expected/loop.slf"
    assert model.decoder(network, TASK / "dict").decode(scores)[0].confidence is None
    assert model.decoder(network, TASK / "dict", confidence=True).decode(scores)[0].confidence > 0.5
