"""Corpora of one recorded sentence, with a dictionary of only its words, which is quick to read."""

import shutil
from functools import cache
from pathlib import Path

import pytest
from oracles import ROOT

import svmhtk as api

BOOKS = ROOT / "tests/english/books.flac"
DICTIONARY = ROOT / "tests/english/books.dict"
TEXT = "He said don't stop now and bought 21 well-known books"
OTHER_TEXT = TEXT.replace("21", "twenty-one")
FORMATS = ["textgrid", "json", "csv", "srt", "vtt", "ctm", "mlf"]
EVERY_FORMAT = [part for form in FORMATS for part in ("--format", form)]
ALIGN = ("align", "corpus", "out", "--dict", DICTIONARY)


@pytest.fixture
def add_books(write, tmp_path, monkeypatch):
    """Put the sentence in a folder under some names, each with its transcript."""
    monkeypatch.chdir(tmp_path)

    def add(*names, folder="corpus"):
        for name in names:
            write(f"{folder}/{name}.txt", TEXT)
            shutil.copy(BOOKS, f"{folder}/{name}.flac")

    return add


@cache
def shared_aligner():
    """Loading the model takes longer than aligning a sentence."""
    return api.load("english").aligner(DICTIONARY)


def align_folder(corpus="corpus", out="out", **options):
    return shared_aligner().align_folder(corpus, out, threads=1, **options)


def contents(folder):
    """All but the hidden files."""
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.name[0] != ".")
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}
