"""align loses no one's work, and leaves nothing of an earlier run that looks current."""

import csv
import json
import os
from pathlib import Path

import pytest
import soundfile
from helpers.books import (
    ALIGN,
    EVERY_FORMAT,
    FORMATS,
    OTHER_TEXT,
    align_folder,
)
from helpers.textgrids import labels, tiers_of

import svmhtk as api
from svmhtk.alignment.corpus_aligner import CorpusAligner
from svmhtk.storage.locks import sole_writer


def edit(path):
    Path(path).write_text(edited := Path(path).read_text() + "\nmy own\n")
    return edited


def visible(folder="out"):
    return sorted(path.name for path in Path(folder).iterdir() if path.name[0] != ".")


def table(path, delimiter="\t"):
    with open(path, newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def test_doubts_are_counted_in_the_table_and_in_the_closing_line(svmhtk, add_books, monkeypatch):
    align = CorpusAligner.align

    def with_faults(self, recording):
        result = align(self, recording)
        (turn,) = result.turns
        first, second, third, *rest = (word._replace(confidence=1.0) for word in turn.outcome.words)
        words = [word._replace(start=None, end=None, phones=[]) for word in (first, second)]
        words += [third._replace(confidence=0.1), *rest]
        turn = turn._replace(outcome=turn.outcome._replace(words=words))
        return result._replace(turns=[turn], untranscribed=[(0.0, 0.25)])

    monkeypatch.setattr(CorpusAligner, "align", with_faults)
    add_books("a", "b")
    counts = "2 doubtful words, 4 unspoken words, 2 untranscribed stretches (0.5 s)"
    assert f"{counts}, listed in out/doubts.tsv" in svmhtk(*ALIGN, *EVERY_FORMAT).err
    assert list(table("out/fit.tsv")[0].items())[7:] == [
        ("failure", ""),
        ("doubtful_words", "1"),
        ("unspoken_words", "2"),
        ("untranscribed_stretches", "1"),
        ("untranscribed_seconds", "0.25"),
    ]
    wanted = [("untranscribed", ""), ("unspoken", "He said"), ("doubtful", "don't")]
    assert [(row["kind"], row["text"]) for row in table("out/doubts.tsv")] == 2 * wanted
    assert [(doubt.kind, doubt.text) for doubt in align_folder()["b.flac"].doubts] == wanted


def test_corrections_survive_until_overwrite(svmhtk, add_books, write):
    add_books("a", "b")
    align_folder(formats=FORMATS)
    names = ["a.TextGrid", "a.srt", "words.ctm", "phones.csv", "fit.tsv", "unknown_words.tsv"]
    edited = {name: edit(f"out/{name}") for name in names}
    for name in "ab":
        write(f"corpus/{name}.txt", OTHER_TEXT)
    align_folder(formats=FORMATS)
    messages = svmhtk(*ALIGN, *EVERY_FORMAT).err
    for name, text in edited.items():
        assert Path("out", name).read_text() == text
        assert f"kept out/{name}" in messages
    assert "twenty-one" in labels(tiers_of("out/b.TextGrid")["words"])
    assert "twenty-one" in Path("out/words.new.ctm").read_text()
    assert "first in out/fit.new.tsv" in messages
    align_folder(formats=FORMATS, overwrite=True)
    assert "twenty-one" in labels(tiers_of("out/a.TextGrid")["words"])
    assert not Path("out/words.new.ctm").exists()


def test_another_programs_files_are_kept(refused, add_books, write):
    add_books("a", "b")
    write("out/a.TextGrid", "from another aligner")
    align_folder()
    assert Path("out/a.TextGrid").read_text() == "from another aligner"
    os.unlink("out/.svmhtk-outputs")
    align_folder()  # what is the same as the new file is no one's work
    write("corpus/b.txt", OTHER_TEXT)
    align_folder()
    assert "twenty-one" in Path("out/b.TextGrid").read_text()
    write("out/model.svmhtk", "mine")
    refused([*ALIGN, "--train"], "model.svmhtk", "--overwrite")


def test_a_failure_leaves_no_old_result_looking_current(add_books, write):
    add_books("a", "b", "c", "d")
    align_folder(formats=["textgrid", "json"])
    corrected, old = edit("out/c.TextGrid"), Path("out/a.TextGrid").read_text()
    write("corpus/a.flac", "no audio")
    write("corpus/c.txt", "")
    os.unlink("corpus/d.flac")
    write("corpus/b.txt", OTHER_TEXT)
    failed = {name: bool(result.failures) for name, result in align_folder().items()}
    assert failed == {"a.flac": True, "b.flac": False, "c.flac": True}
    current = [name for name in visible() if not name.endswith((".stale", ".tsv"))]
    assert current == ["b.TextGrid", "b.json", "c.TextGrid"]
    assert "twenty-one" in Path("out/b.json").read_text()
    assert Path("out/a.TextGrid.stale").read_text() == old
    assert Path("out/c.TextGrid").read_text() == corrected


def test_a_transcript_is_never_replaced_or_set_aside(add_books, write):
    add_books("a", "b", "c")
    os.unlink("corpus/b.txt")
    write("corpus/c.flac", "no audio")
    own = ["a.srt", "a.vtt", "a.json", "b.TextGrid", "c.srt"]
    for name in own:
        write(f"corpus/{name}", "the user's")
    align_folder("corpus", "corpus", formats=FORMATS, overwrite=True)
    assert {Path("corpus", name).read_text() for name in own} == {"the user's"}


def test_ctm_files_are_sorted(add_books):
    add_books("z", "a/b", "A")
    align_folder(formats="ctm")
    names = [line.split()[0] for line in Path("out/words.ctm").read_text().splitlines()]
    assert names == sorted(names)
    assert len(set(names)) == 3


@pytest.mark.parametrize("letter", ["x", "\U0001d465"], ids=["ascii", "four bytes"])
@pytest.mark.posix("pathconf")
def test_a_name_that_is_too_long_for_its_output_is_one_failure(add_books, write, letter):
    most = os.pathconf(".", "PC_NAME_MAX") - len(".TextGrid")
    longest = letter * (most // len(letter.encode())) + "x" * (most % len(letter.encode()))
    add_books(longest, f"{longest}y", "z")
    results = align_folder(formats=["textgrid", "json"])
    failures = [message for result in results.values() for message in result.failures]
    assert failures == [f"out/{longest}y.TextGrid: File name too long"]
    assert {f"{longest}.TextGrid", f"{longest}y.json", "z.TextGrid"} <= set(visible())

    old = Path(f"out/{longest}.TextGrid").read_text()
    write(f"corpus/{longest}.flac", "no audio")
    align_folder(formats="json")
    assert f"{longest}.TextGrid" not in visible()
    assert old in [path.read_text() for path in Path("out").glob("*.stale")]
    with sole_writer(f"out/{longest}.TextGrid"):
        assert len(list(Path("out").glob(".*.lock"))) == 1


@pytest.mark.posix("newlines in names")
def test_a_newline_in_a_name_breaks_no_listing(svmhtk, add_books, write):
    add_books("a\nb", "c\nd")
    write("corpus/c\nd.flac", "no audio")
    svmhtk(*ALIGN, *EVERY_FORMAT, "--failed", "failed", status=1)
    assert list(api.read_mlf("out/aligned.mlf")) == ["*/a\nb.lab"]
    assert {line.split()[0] for line in Path("out/words.ctm").read_text().splitlines()} == {"a_b"}
    assert [row["file"] for row in table("out/fit.tsv")] == ["c d.flac", "a b.flac"]
    assert {row["file"] for row in table("out/phones.csv", ",")} == {"a\nb.flac"}
    assert json.loads(Path("out/a\nb.json").read_text())["recording"] == "a\nb.flac"
    assert Path("failed").read_text() == '"corpus/c\\012d.flac"\n'


def test_subtitles_are_retimed_beside_their_recording_but_never_in_place(add_books, write):
    add_books("a")
    os.unlink("corpus/a.txt")
    write("corpus/a.srt", own := f"1\n00:00:00,000 --> 00:00:03,400\n{OTHER_TEXT}.\n")
    with pytest.raises(api.SvmhtkError, match=r"a\.srt: expected an output apart from the inputs"):
        align_folder("corpus", "corpus", formats="srt", overwrite=True)
    for _ in range(2):
        words = align_folder("corpus", "corpus", formats=["vtt", "json"])["a.flac"].words
    start, end = (round(1000 * time) / 1000 for time in (words[0].start, words[-1].end))
    timing = f"00:00:{start:06.3f} --> 00:00:{end:06.3f}"
    assert Path("corpus/a.vtt").read_text() == f"WEBVTT\n\n{timing}\n{OTHER_TEXT}.\n\n"
    assert Path("corpus/a.srt").read_text() == own


def test_a_namesakes_failure_leaves_the_other_recordings_file(svmhtk, add_books, write):
    add_books("a")
    samples, rate = soundfile.read("corpus/a.flac")
    soundfile.write("corpus/a.ogg", samples[:rate], rate)
    messages = svmhtk(*ALIGN, status=1).err
    assert "1 aligned, 1 failed" in messages and "kept" not in messages
    assert "a.TextGrid" in visible()
