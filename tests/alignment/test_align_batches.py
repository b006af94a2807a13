"""align as a task of the batch engine: its shards, failures, kills and clusters."""

import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
import soundfile
from helpers.books import (
    ALIGN,
    BOOKS,
    EVERY_FORMAT,
    FORMATS,
    OTHER_TEXT,
    TEXT,
    align_folder,
    contents,
)
from helpers.lists import start, wait_for
from helpers.textgrids import labels, short_textgrid, tiers_of

from svmhtk.alignment.corpus_aligner import CorpusAligner


@pytest.fixture
def corpus(add_books, write):
    """Ana says enough to be adapted to, but not in the files that one shard of two takes."""
    samples, rate = soundfile.read(BOOKS)
    count = int(20 * rate / len(samples)) + 1
    noise = np.random.default_rng(0).normal(scale=0.003, size=(count, len(samples)))
    for number in range(count):
        write(f"corpus/ana/{number}.txt", TEXT)
        soundfile.write(write(f"corpus/ana/{number}.wav", b""), samples + noise[number], rate)
    add_books("bo")
    write("corpus/bo.txt", TEXT.replace("books", "bookz"))
    return count + 1


def hidden_files():
    return sorted(path.name for path in Path("out").glob(".*"))


@pytest.mark.slow
def test_two_shards_equal_one_run(svmhtk, corpus):
    align_folder(out="whole", formats=FORMATS)
    for shard in ("1/2", "2/2"):
        svmhtk(*ALIGN, *EVERY_FORMAT, "--shard", shard)
    whole, parts = contents("whole"), contents("out")
    own_files = [name for name in whole if name.endswith(("TextGrid", "json"))]
    assert len(own_files) == 2 * corpus
    assert {name: parts[name] for name in own_files} == {name: whole[name] for name in own_files}
    words = parts["words.1-of-2.ctm"] + parts["words.2-of-2.ctm"]
    assert sorted(words.splitlines()) == sorted(whole["words.ctm"].splitlines())
    assert f"({corpus} files earlier)" in svmhtk(*ALIGN, *EVERY_FORMAT, "--resume").err
    assert contents("out") == whole
    assert hidden_files() == [".align.journal", ".svmhtk-outputs"]

    Path("out/ana/0.TextGrid").write_text("corrected")
    before = contents("out")
    messages = svmhtk(*ALIGN, "--shard", "2/2").err
    assert "kept out/ana/0.TextGrid" in messages
    assert f"({corpus // 2} files earlier)" in messages
    assert contents("out").items() >= before.items()


@pytest.mark.slow
@pytest.mark.parametrize("how", ["SIGTERM", "SIGKILL"])
@pytest.mark.posix("signals")
def test_a_killed_run_resumes_and_leaves_no_litter(svmhtk, add_books, write, how):
    add_books(*(f"u{number:02}" for number in range(16)))
    with start(*ALIGN, *EVERY_FORMAT, "--threads", 1) as process:
        wait_for(Path("out/u01.TextGrid").exists, process)
        process.send_signal(signal.Signals[how])
    assert not Path("out/fit.tsv").exists()
    if how == "SIGTERM":
        assert process.returncode == 143
        assert hidden_files() == [".align.journal", ".svmhtk-outputs"]
    else:  # as if it had been in the middle of one
        write("out/.u15.json.ef831359-0123456789ab.partial", "half")
    write("corpus/u00.txt", OTHER_TEXT)
    messages = svmhtk(*ALIGN, *EVERY_FORMAT).err
    assert "files earlier" in messages and "kept" not in messages
    assert "twenty-one" in labels(tiers_of("out/u00.TextGrid")["words"])
    assert Path("out/u01.TextGrid").read_text() == Path("out/u15.TextGrid").read_text()
    assert hidden_files() == [".align.journal", ".svmhtk-outputs"]


@pytest.mark.slow
def test_failures_are_listed_by_every_run(svmhtk, write, monkeypatch):
    align = CorpusAligner.align

    def failing_the_second_turn(self, recording):
        result = align(self, recording)
        first, *rest = result.turns
        return result._replace(turns=[first, *(turn._replace(outcome="no fit") for turn in rest)])

    monkeypatch.setattr(CorpusAligner, "align", failing_the_second_turn)
    write("corpus/good.TextGrid", short_textgrid(3.4, {"ana": [(0, 3.4, TEXT)]}))
    for name in ("good", "untranscribed", "partly"):
        shutil.copy(BOOKS, f"corpus/{name}.flac")
    tiers = {speaker: [(0, 3.4, TEXT)] for speaker in ("ana", "bo", "cy")}
    write("corpus/partly.TextGrid", short_textgrid(3.4, tiers))
    for _ in range(2):
        messages = svmhtk(*ALIGN, "--tier", "ana", "--tier", "bo", "--failed", "list", status=1).err
        assert Path("list").read_text() == "corpus/partly.flac\ncorpus/untranscribed.flac\n"
        assert labels(tiers_of("out/partly.TextGrid")["bo - utterances"]) == [TEXT]
    assert "2 aligned (1 files earlier), 2 failed" in messages


def test_a_cluster_gives_the_same_files(svmhtk, corpus, cluster):
    align_folder(out="whole", formats=FORMATS)
    svmhtk(*ALIGN, *EVERY_FORMAT, *cluster.option)
    assert contents("out") == contents("whole")


def test_shards_cannot_train(svmhtk):
    assert "train once" in svmhtk(*ALIGN, "--train", "--shard", "1/2", status=2).err
