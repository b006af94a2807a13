"""Typed text and edited word lists, through the command line."""

import json
import shutil
from pathlib import Path

from oracles import ROOT

DICTIONARIES = {
    "one": "他 HH IY\n说 S EH D\ndon't D OW N T\nstop S T AA P\nnow N AW\nand AE N D\n",
    "two": "买了 B AA T\n买 B\n二十一 T W EH N T IY W AH N\n有名的 W EH L N OW N\n",
}


def test_two_dictionaries_chinese_text_and_an_edited_table_of_unknown_words(svmhtk, write):
    write("corpus/a.txt", "<s>他说\uff1aDon`t stop\u2013now! (0.5) and 买了二十一有名的书。")
    shutil.copy(ROOT / "tests/english/books.flac", "corpus/a.flac")
    command = ["align", "corpus", "out", "--format", "json", "--threads", 1]
    for name, lines in DICTIONARIES.items():
        command += ["--dict", write(name, lines)]
    svmhtk(*command)
    table = Path("out/unknown_words.tsv").read_text("utf-8")
    assert [line.split("\t")[0] for line in table.splitlines()] == ["word", "书"]

    svmhtk(*command, "--add-words", write("mine.tsv", table.replace("spn", "B UH K S")))
    words = json.loads(Path("out/a.json").read_text("utf-8"))["words"]
    expected = ["他", "说", "Don`t", "stop", "now", "and", "买了", "二十一", "有名的", "书"]
    assert [word["text"] for word in words] == expected
    assert {word["pronunciation"] for word in words} == {"dictionary"}
    assert [phone["text"] for phone in words[-1]["phones"]] == ["B", "UH", "K", "S"]
