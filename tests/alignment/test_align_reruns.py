"""A rerun of align does only what changed."""

import os
import shutil
from pathlib import Path

import pytest
import soundfile
from helpers.books import (
    ALIGN,
    BOOKS,
    DICTIONARY,
    FORMATS,
    OTHER_TEXT,
    TEXT,
    align_folder,
    contents,
)

import svmhtk as api
from svmhtk.alignment.corpus_aligner import CorpusAligner
from svmhtk.bundled import model_path
from svmhtk.errors import SvmhtkError
from svmhtk.jobs import alignment_model, alignments


@pytest.fixture
def redone(monkeypatch):
    """Returns the recordings that the last run prepared for, which must be all that it aligned."""
    runs = []

    class Watched(CorpusAligner):
        def __init__(self, *arguments, wanted, **options):
            super().__init__(*arguments, wanted=wanted, **options)
            runs.append(([recording.name for recording in wanted], []))

        def align(self, recording):
            runs[-1][1].append(recording.name)
            return super().align(recording)

    def redone():
        wanted, aligned = runs[-1]
        assert sorted(aligned) == wanted
        return "".join(Path(name).stem for name in wanted)

    monkeypatch.setattr(alignments, "CorpusAligner", Watched)
    return redone


def times_of_change():
    return {path: path.stat().st_mtime_ns for path in Path("out").iterdir()}


def keeping_size_and_time(path, contents):
    before = os.stat(path)
    Path(path).write_bytes(contents)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert os.path.getsize(path) == before.st_size


def test_an_unchanged_corpus_is_not_aligned_and_no_file_is_touched(add_books, redone):
    add_books("a", "b")
    first = align_folder()
    assert redone() == "ab"
    before = times_of_change()
    assert align_folder(os.path.abspath("corpus")) == first
    assert (redone(), times_of_change()) == ("", before)

    os.unlink("out/a.TextGrid")
    os.utime("corpus/b.flac")
    align_folder(formats=FORMATS)
    assert redone() == ""
    align_folder(out="fresh", formats=FORMATS)
    assert contents("out") == contents("fresh")


def test_a_change_is_seen_whatever_its_size_and_time(add_books, redone):
    add_books("a", "b", "c")
    samples, rate = soundfile.read(BOOKS)
    os.unlink("corpus/b.flac")
    soundfile.write("corpus/b.wav", samples, rate)
    soundfile.write("quieter.wav", samples / 2, rate)
    align_folder()
    size = os.path.getsize("out/.align.journal")
    keeping_size_and_time("corpus/a.txt", TEXT.replace("He", "he").encode())
    keeping_size_and_time("corpus/b.wav", Path("quieter.wav").read_bytes())
    assert align_folder()["a.flac"].words[0].text == "he"
    assert redone() == "ab"
    assert os.path.getsize("out/.align.journal") == pytest.approx(size, rel=0.1)


def test_an_added_word_redoes_the_recordings_that_have_it(add_books, redone, svmhtk, write):
    add_books("a", "b")
    write("corpus/b.txt", TEXT.replace("books", "bookz"))
    align_folder()
    table = Path("out/unknown_words.tsv")
    table.write_text(edited := table.read_text().replace("spn", "B UH1 K Z"))
    assert "2 aligned (1 files earlier)" in svmhtk(*ALIGN, "--add-words", table).err
    assert redone() == "b"
    assert '"Z"' in Path("out/b.TextGrid").read_text()
    align_folder(overwrite=True)
    assert table.read_text() == edited
    assert "bookz" in Path("out/unknown_words.new.tsv").read_text()


def test_a_word_list_that_was_not_edited_is_not_lost_either(add_books, write):
    add_books("a")
    write("corpus/a.txt", TEXT.replace("books", "bookz"))
    align_folder()
    listed = (table := Path("out/unknown_words.tsv")).read_text()
    api.load("english").aligner([DICTIONARY], add_words=table).align_folder("corpus", "out")
    write("corpus/a.txt", TEXT)
    align_folder()
    assert table.read_text() == listed
    table.unlink()
    align_folder()
    assert "bookz" not in table.read_text()


def test_settings_and_overwrite_redo_everything(add_books, redone, svmhtk):
    add_books("a")
    align_folder()
    svmhtk(*ALIGN, "--no-adapt")
    assert redone() == "a"
    svmhtk(*ALIGN, "--no-adapt", "--overwrite", "--resume")
    assert redone() == ""
    align_folder(adapt=False, overwrite=True)
    assert redone() == "a"


def test_corpora_that_share_a_folder_keep_their_results(add_books, redone):
    add_books("a")
    add_books("b", folder="more")
    for corpus in ("corpus", "more", "corpus"):
        align_folder(corpus)
    assert redone() == ""
    assert {"a.TextGrid", "b.TextGrid"} <= contents("out").keys()


@pytest.mark.parametrize(
    ("error", "again"), [(SvmhtkError("a.flac: no signal"), ""), (MemoryError(), "a")]
)
def test_only_a_failure_of_the_machine_is_tried_again(add_books, redone, monkeypatch, error, again):
    def fail(self, recording):
        raise error

    add_books("a")
    monkeypatch.setattr(CorpusAligner, "align", fail)
    first = align_folder()
    assert len(first["a.flac"].failures) == 1
    assert (align_folder(), redone()) == (first, again)


@pytest.mark.slow
def test_training_is_repeated_only_for_other_data(add_books, redone, svmhtk, write, monkeypatch):
    trainings = []

    def train(manifest, settings, path, resources, start):
        trainings.append(shutil.copy(model_path("english"), path))

    monkeypatch.setattr(alignment_model, "run_recipe", train)
    add_books("a")
    for text, count, wanted in ((TEXT, 1, "a"), (TEXT, 1, ""), (OTHER_TEXT, 2, "a")):
        write("corpus/a.txt", text)
        svmhtk(*ALIGN, "--train", "--language", "en")
        assert (len(trainings), redone()) == (count, wanted)


def test_python_refuses_a_model_whose_file_has_changed(add_books):
    add_books("a")
    aligner = api.load(shutil.copy(model_path("english"), "model")).aligner(DICTIONARY)
    os.utime("model", (0, 0))
    with pytest.raises(SvmhtkError, match="load it again"):
        aligner.align_folder("corpus", "out")
    with pytest.raises(SvmhtkError, match=r"formats: expected some of textgrid.*'xml'"):
        align_folder(formats="xml")
