"""align as a task of the batch engine: its journal, shards, failures and clusters."""

import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
import soundfile
from helpers.lists import start, wait_for
from helpers.textgrids import labels, short_textgrid, tiers_of
from oracles import ROOT

BOOKS = ROOT / "tests/english/books.flac"
TEXT = "He said don't stop now and bought 21 well-known books"
EVERY_FORMAT = [part for form in ("textgrid", "json", "ctm", "mlf") for part in ("--format", form)]


@pytest.fixture
def corpus(write):
    """Ana says enough to be adapted to, but not in the files that one shard of two takes."""
    samples, rate = soundfile.read(BOOKS)
    count = int(20 * rate / len(samples)) + 1
    noise = np.random.default_rng(0).normal(scale=0.003, size=(count, len(samples)))
    for number in range(count):
        write(f"corpus/ana/{number}.txt", TEXT)
        soundfile.write(write(f"corpus/ana/{number}.wav", b""), samples + noise[number], rate)
    write("corpus/bo.txt", TEXT.replace("books", "bookz"))
    shutil.copy(BOOKS, "corpus/bo.flac")
    return count + 1


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.name[0] != ".")
    return {str(path.relative_to(folder)): path.read_text() for path in files}


@pytest.mark.slow
def test_two_shards_equal_one_run(svmhtk, corpus):
    svmhtk("align", "corpus", "whole", *EVERY_FORMAT)
    command = ["align", "corpus", "out", *EVERY_FORMAT, "--resume"]
    for shard in ("1/2", "2/2"):
        svmhtk(*command, "--shard", shard)
    whole, parts = contents("whole"), contents("out")
    own_files = [name for name in whole if name.endswith(("TextGrid", "json"))]
    assert len(own_files) == 2 * corpus
    assert {name: parts[name] for name in own_files} == {name: whole[name] for name in own_files}
    words = parts["words.1-of-2.ctm"] + parts["words.2-of-2.ctm"]
    assert sorted(words.splitlines()) == sorted(whole["words.ctm"].splitlines())
    assert f"({corpus} files earlier)" in svmhtk(*command).err
    assert contents("out") == whole


@pytest.mark.slow
def test_a_shard_keeps_corrections_and_another_shards_files(svmhtk, corpus, write):
    svmhtk("align", "corpus", "out")
    write("out/ana/0.TextGrid", "corrected")
    before = contents("out")
    assert "kept out/ana/0.TextGrid" in svmhtk("align", "corpus", "out", "--shard", "2/2").err
    assert contents("out").items() >= before.items()


@pytest.mark.slow
def test_a_killed_run_resumes(svmhtk, corpus):
    command = ["align", "corpus", "out", *EVERY_FORMAT, "--resume", "--threads", "1"]
    for number in range(30):
        for extension in ("txt", "flac"):
            shutil.copy(f"corpus/bo.{extension}", f"corpus/{number}.{extension}")
    process, journal = start(*command), Path("out/.align.journal")
    wait_for(lambda: journal.exists() and journal.read_bytes().count(b"\n") > 1, process)
    process.send_signal(signal.SIGKILL)
    process.communicate()
    assert not Path("out/fit.tsv").exists()
    assert "files earlier" in svmhtk(*command).err
    svmhtk("align", "corpus", "whole", *EVERY_FORMAT)
    assert contents("out") == contents("whole")


@pytest.mark.slow
def test_a_changed_transcript_is_aligned_again(svmhtk, corpus, write):
    svmhtk("align", "corpus", "out", "--resume")
    write("corpus/bo.txt", TEXT)
    Path("out/ana/0.TextGrid").unlink()
    assert f"({corpus - 1} files earlier)" in svmhtk("align", "corpus", "out", "--resume").err
    assert "books" in labels(tiers_of("out/bo.TextGrid")["words"])
    assert Path("out/ana/0.TextGrid").exists()


@pytest.mark.slow
def test_failures_are_listed_and_tried_again(svmhtk, write):
    for name in ("good", "untranscribed", "partly"):
        shutil.copy(BOOKS, write(f"corpus/{name}.flac", b""))
    write("corpus/good.txt", TEXT)
    write(
        "corpus/partly.TextGrid", short_textgrid(3.4, {"ana": [(0, 0.02, TEXT), (0.02, 3.4, TEXT)]})
    )
    for _ in range(2):
        messages = svmhtk("align", "corpus", "out", "--resume", "--failed", "list", status=1).err
        assert Path("list").read_text() == "corpus/partly.flac\ncorpus/untranscribed.flac\n"
        assert Path("out/partly.TextGrid").exists()
    assert "2 aligned (1 files earlier), 2 failed" in messages


def test_a_cluster_gives_the_same_files(svmhtk, corpus, cluster):
    svmhtk("align", "corpus", "whole", *EVERY_FORMAT)
    svmhtk("align", "corpus", "out", *EVERY_FORMAT, *cluster.option)
    assert contents("out") == contents("whole")


def test_shards_cannot_train(svmhtk, corpus):
    flags = ["--train", "--dict", "corpus/bo.txt", "--shard", "1/2"]
    assert "train once" in svmhtk("align", "corpus", "out", *flags, status=2).err
