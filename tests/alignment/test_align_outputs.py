"""align loses no one's work, and leaves nothing of an earlier run that looks current."""

import os
import shutil
import signal
from pathlib import Path

import pytest
from helpers.lists import start, wait_for
from helpers.textgrids import labels, tiers_of
from oracles import ROOT

TEXT = "He said don't stop now and bought 21 well-known books"
ALIGN = ("align", "corpus", "out")
EVERY_FORMAT = [part for form in ("textgrid", "json", "ctm", "mlf") for part in ("--format", form)]


@pytest.fixture
def record(write):
    def record(*names, folder="corpus"):
        for name in names:
            write(f"{folder}/{name}.txt", TEXT)
            shutil.copy(ROOT / "tests/english/books.flac", f"{folder}/{name}.flac")

    return record


def edit(path):
    Path(path).write_text(edited := Path(path).read_text() + "\nmy own\n")
    return edited


def visible(folder="out"):
    return sorted(path.name for path in Path(folder).iterdir() if path.name[0] != ".")


@pytest.mark.slow
def test_corrections_survive_until_overwrite(svmhtk, record, write):
    record("a", "b")
    svmhtk(*ALIGN, *EVERY_FORMAT)
    names = ["a.TextGrid", "a.json", "words.ctm", "aligned.mlf", "fit.tsv", "unknown_words.tsv"]
    edited = {name: edit(f"out/{name}") for name in names}
    for name in "ab":
        write(f"corpus/{name}.txt", TEXT.replace("21", "twenty-one"))
    for _ in range(2):
        messages = svmhtk(*ALIGN, *EVERY_FORMAT).err
        for name, text in edited.items():
            assert Path("out", name).read_text() == text
            assert f"kept out/{name}" in messages
    assert "twenty-one" in labels(tiers_of("out/b.TextGrid")["words"])
    assert "twenty-one" in Path("out/words.new.ctm").read_text()
    assert "first in out/fit.new.tsv" in messages
    assert "kept" not in svmhtk(*ALIGN, *EVERY_FORMAT, "--overwrite").err
    assert "twenty-one" in labels(tiers_of("out/a.TextGrid")["words"])
    assert not Path("out/words.new.ctm").exists()


@pytest.mark.slow
def test_another_programs_files_are_kept(svmhtk, refused, record, write):
    record("a", "b")
    write("out/a.TextGrid", "from another aligner")
    assert "kept out/a.TextGrid" in svmhtk(*ALIGN).err
    assert Path("out/a.TextGrid").read_text() == "from another aligner"
    os.unlink("out/.svmhtk-outputs")  # what is the same as the new file is no one's work
    assert "b.TextGrid" not in svmhtk(*ALIGN).err
    write("out/model.svmhtk", "mine")
    refused([*ALIGN, "--train", "--dict", write("dict", "he h i\n")], "model.svmhtk", "--overwrite")


@pytest.mark.slow
def test_a_failure_leaves_no_old_result_looking_current(svmhtk, record, write):
    record("a", "b", "c", "d")
    svmhtk(*ALIGN, "--format", "textgrid", "--format", "json")
    corrected, old = edit("out/c.TextGrid"), Path("out/a.TextGrid").read_text()
    write("corpus/a.flac", "no audio")
    write("corpus/c.txt", "")
    os.unlink("corpus/d.flac")
    write("corpus/b.txt", TEXT.replace("21", "twenty-one"))
    assert "kept out/c.TextGrid" in svmhtk(*ALIGN, status=1).err
    current = [name for name in visible() if not name.endswith((".stale", ".tsv"))]
    assert current == ["b.TextGrid", "b.json", "c.TextGrid"]
    assert "twenty-one" in Path("out/b.json").read_text()
    assert Path("out/a.TextGrid.stale").read_text() == old
    assert Path("out/c.TextGrid").read_text() == corrected


@pytest.mark.slow
def test_two_corpora_may_share_a_folder(svmhtk, record):
    record("a")
    record("b", folder="more")
    svmhtk(*ALIGN)
    svmhtk("align", "more", "out")
    assert visible() == ["a.TextGrid", "b.TextGrid", "fit.tsv", "unknown_words.tsv"]


def test_a_transcript_is_never_set_aside(svmhtk, record, write):
    record("a", "b")
    os.unlink("corpus/b.txt")
    write("corpus/b.TextGrid", "a damaged transcript")
    svmhtk("align", "corpus", "corpus", "--overwrite", status=1)
    assert Path("corpus/b.TextGrid").read_text() == "a damaged transcript"


@pytest.mark.slow
def test_ctm_files_are_sorted(svmhtk, record):
    record("z", "a/b", "A")
    svmhtk(*ALIGN, "--format", "ctm")
    names = [line.split()[0] for line in Path("out/words.ctm").read_text().splitlines()]
    assert names == sorted(names)
    assert len(set(names)) == 3


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_run_leaves_no_litter_and_its_files_are_still_its_own(svmhtk, record, write, how):
    record(*(f"u{number:02}" for number in range(40)))
    with start(*ALIGN, *EVERY_FORMAT, "--threads", 1) as process:
        wait_for(Path("out/u01.TextGrid").exists, process)
        process.send_signal(how)
    if how == signal.SIGTERM:
        assert process.returncode == 143
        assert not [*Path("out").glob(".*.partial"), *Path("out").glob(".*.lock")]
    else:  # as if it had been in the middle of one
        write("out/.u39.json.0fdec20b-0123456789ab.partial", "half")
    write("corpus/u00.txt", TEXT.replace("21", "twenty-one"))
    assert "kept" not in svmhtk(*ALIGN, *EVERY_FORMAT).err
    assert "twenty-one" in labels(tiers_of("out/u00.TextGrid")["words"])
    assert [path.name for path in Path("out").glob(".*")] == [".svmhtk-outputs"]
