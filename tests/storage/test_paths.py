"""Names of files as Windows and macOS treat them, and outputs that are written in one piece."""

import ntpath
import os
from pathlib import Path

import pytest

from svmhtk.batch.jobs import Job, JobList
from svmhtk.corpus.label_finder import LabelFinder, LabelIndex
from svmhtk.errors import SvmhtkError
from svmhtk.formats import script
from svmhtk.formats.mlf import read_mlf
from svmhtk.formats.script import Entry
from svmhtk.storage import paths
from svmhtk.storage.output import write_bytes
from svmhtk.storage.run_files import RunFiles


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def as_on_windows(monkeypatch):
    """Call a function with paths spelt as on Windows."""

    def call(function, *arguments, **options):
        with monkeypatch.context() as patch:
            patch.setattr(paths, "IS_WINDOWS", True)
            patch.setattr(os, "path", ntpath)
            patch.setattr(os, "sep", "\\")
            return function(*arguments, **options)

    return call


def test_derived_names_have_slashes_and_stay_in_their_folder(as_on_windows):
    assert as_on_windows(script.derived_name, r"C:\speech\a.wav", "*", "rec") == "*/a.rec"
    assert as_on_windows(script.mirrored_name, r"D:\ana\a.wav", "out", "sco") == "out/ana/a.sco"
    assert as_on_windows(script.mirrored_name, r"\\host\share\a.wav", "out", "sco") == "out/a.sco"


def test_patterns_match_whichever_separator_is_used(as_on_windows, write):
    entries = read_mlf(write("x.mlf", '#!MLF!#\n"*/ana/a.lab"\nONE\n.\n"bo\\\\a.lab"\nTWO\n.\n'))
    finder = LabelFinder(as_on_windows(LabelIndex, entries))
    assert as_on_windows(finder.words, r"C:\speech\ana\a.wav").words == ["ONE"]
    assert as_on_windows(finder.words, "bo/a.wav").words == ["TWO"]


def test_a_corpus_may_be_on_another_drive(as_on_windows):
    assert as_on_windows(paths.way_to, r"D:\corpus", start=r"C:\out") == r"D:\corpus"
    assert as_on_windows(paths.way_to, r"C:\corpus", start=r"C:\out") == r"..\corpus"


@pytest.mark.parametrize("names", [("SA1", "sa1"), ("a\u00f1o", "an\u0303o")])
def test_outputs_that_the_disk_would_confuse_are_refused(monkeypatch, names):
    jobs = [Job(Entry(name, f"{n}/{name}.wav"), f"out/{name}.mfc") for n, name in enumerate(names)]
    monkeypatch.setattr(paths, "IGNORES_CASE", False)
    assert list(JobList(jobs)) == jobs
    monkeypatch.setattr(paths, "IGNORES_CASE", True)
    with pytest.raises(SvmhtkError, match="one input for this output"):
        JobList(jobs)


def test_a_drive_that_numbers_no_files_still_tells_them_apart(monkeypatch, write):
    def unnumbered(function):
        def status(*arguments, **options):
            mode, _, *others = function(*arguments, **options)
            return os.stat_result((mode, 0, *others))

        return status

    given, earlier_output = write("in", "x"), write("out", "y")
    for name in ("stat", "lstat"):
        monkeypatch.setattr(os, name, unnumbered(getattr(os, name)))
    files = RunFiles()
    files.reads(given)
    files.writes([earlier_output], role="-o")
    with pytest.raises(SvmhtkError, match="apart from the inputs"):
        files.writes(["in"], role="-o")


def test_a_list_of_many_records_keeps_its_order_and_fields():
    jobs = [
        Job(Entry(f"n{n}", f"\udcff{n}", (n, n + 1), channel=n % 2), f"{n}") for n in range(1300)
    ]
    assert list(JobList(iter(jobs))) == jobs


@pytest.mark.parametrize("path", ["a", "new/deep/a", "missing/../a"])
def test_bytes_are_written_whole_however_little_the_system_takes(monkeypatch, path):
    system_write = os.write
    with monkeypatch.context() as patch:
        patch.setattr(os, "write", lambda file, data: system_write(file, data[:3]))
        write_bytes(path, b"one\ntwo\r\n")
    (written,) = filter(Path.is_file, Path().rglob("*"))
    assert (written, written.read_bytes()) == (Path(os.path.normpath(path)), b"one\ntwo\r\n")
    assert not Path("missing").exists()


def test_a_failed_write_keeps_the_old_bytes(monkeypatch, write):
    def full(*_):
        raise OSError(28, "No space left on device")

    write("a", "old")
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space") as caught:
        patch.setattr(os, "write", full)
        write_bytes("a", b"new")
    assert caught.value.filename == "a"
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("a", "old")]
