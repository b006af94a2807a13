"""svmhtk align with the bundled model, and phones that are not its own."""

from pathlib import Path

import numpy as np
import pytest
from helpers.textgrids import labels, tiers_of
from oracles import ROOT

import svmhtk as api

BOOKS = ROOT / "tests/english/books.flac"
IN_IPA = {
    "he": "h iː", "said": "s ɛ d", "don't": "d ow n t", "stop": "s t ɑ p", "now": "n aw ˥˩",
    "and": "æ nd", "bought": "b ɒ t", "twenty": "tʰ w ɛ n t i", "one": "w ɐ n", "well": "w ɛ ɫ",
    "known": "n ow n", "books": "b ʊ k s",
}  # fmt: skip
TEXT = " ".join(IN_IPA)


@pytest.fixture
def corpus(write):
    write("corpus/u.flac", BOOKS.read_bytes())
    write("corpus/u.txt", TEXT)
    lines = (f"{word}\t0.99\t0.2\t1.0\t1.0\t{phones}\n" for word, phones in IN_IPA.items())
    write("ipa.dict", "<unk>\tspn\n" + "".join(lines))


def times(intervals):
    return np.array([interval[:2] for interval in intervals])


def test_the_tier_has_the_dictionarys_symbols(svmhtk, corpus):
    svmhtk("align", "corpus", "own")
    svmhtk("align", "corpus", "out", "--dict", "ipa.dict")
    own, found = tiers_of("own/u.TextGrid"), tiers_of("out/u.TextGrid")
    assert labels(found["phones"]) == " ".join(IN_IPA.values()).replace(" ˥˩", "").split()
    assert np.abs(times(found["words"]) - times(own["words"])).mean() < 0.01
    table = Path("out/phone_map.tsv").read_text()
    assert all(row in table for row in ("\nɛ\t3\teh\n", "\nnd\t1\tn d\n", "\n˥˩\t1\tnone\n"))
    assert not Path("own/phone_map.tsv").exists()


def test_a_map_that_is_edited_in_place_is_used_and_kept(svmhtk, corpus):
    command = ["align", "corpus", "out", "--dict", "ipa.dict"]
    svmhtk(*command)
    path = Path("out/phone_map.tsv")
    edited = path.read_text().replace("h\t1\thh", "h\t1\tnone")
    path.write_text(edited)
    for _ in range(2):
        assert "has been edited, and is used" in svmhtk(*command).err
        assert labels(tiers_of("out/u.TextGrid")["phones"])[0] == "iː"
        assert path.read_text() == edited
    svmhtk(*command, "--overwrite")
    assert labels(tiers_of("out/u.TextGrid")["phones"])[0] == "h"


def test_a_phone_that_no_rule_reads_is_left_to_the_map(svmhtk, corpus, write):
    write("added", "he ₡ iː\n")
    command = ["align", "corpus", "out", "--dict", "ipa.dict", "--add-words", "added"]
    assert "'₡' in 'he' (--phone-map" in svmhtk(*command, status=1).err
    assert "\n₡\t1\t\n" in Path("out/phone_map.tsv").read_text()
    svmhtk(*command, "--phone-map", write("map", "₡ hh\n"))
    assert labels(tiers_of("out/u.TextGrid")["phones"])[0] == "₡"


def test_a_transcript_of_phones(svmhtk, corpus, write):
    text = " | ".join(IN_IPA.values())
    write("corpus/u.txt", text)
    svmhtk("align", "corpus", "out", "--phones")
    words = tiers_of("out/u.TextGrid")["words"]
    assert labels(words) == list(IN_IPA.values())
    in_python = api.Model("english").aligner(phones=True).align(BOOKS, text).words
    assert [word.start for word in in_python] == [word.start for word in words]


@pytest.mark.posix("the extra languages")
def test_another_script_fails_and_names_the_flag(svmhtk, corpus, write):
    write("corpus/u.txt", "Хи сэд доунт стап нау энд бот твэнти уан уэл ноун букс")
    assert "--language CODE" in svmhtk("align", "corpus", "out", status=1).err
    assert "rules of Italian" in svmhtk("align", "corpus", "out", "--language", "it", status=1).err
    svmhtk("align", "corpus", "out", "--language", "ru")
    svmhtk("align", "corpus", "own", "--dict", "ipa.dict", status=1)
    words = tiers_of("out/u.TextGrid")["words"]
    expected = api.Model("english").aligner().align(BOOKS, TEXT).words
    assert np.abs(times(words)[:, 0] - [word.start for word in expected]).mean() < 0.03


def test_a_few_words_in_another_script_are_noise(svmhtk, corpus, write):
    write("corpus/u.txt", TEXT.replace("books", "книги"))
    svmhtk("align", "corpus", "out")
    assert labels(tiers_of("out/u.TextGrid")["phones"])[-1] == "spn"


@pytest.mark.slow
def test_training_on_seconds_starts_from_english_and_does_no_harm(svmhtk, corpus):
    svmhtk("align", "corpus", "before", "--dict", "ipa.dict")
    assert (
        "from nothing" not in svmhtk("align", "corpus", "out", "--dict", "ipa.dict", "--train").err
    )
    before, after = (tiers_of(f"{out}/u.TextGrid")["phones"] for out in ("before", "out"))
    assert labels(after) == labels(before)
    assert np.abs(times(after) - times(before)).mean() < 0.005
    svmhtk("align", "corpus", "again", "--dict", "ipa.dict", "--model", "out/model.svmhtk")
    assert tiers_of("again/u.TextGrid")["phones"] == after
