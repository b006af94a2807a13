"""From text as it is typed to pronunciations."""

import random

import pytest

from svmhtk.bundled import english_dictionary_path
from svmhtk.lexicon.guessing import Guesser
from svmhtk.lexicon.pronouncer import Origin, Pronouncer


@pytest.fixture(scope="module")
def english():
    return Pronouncer(english_dictionary_path(), language="en")


def readings(word):
    return [" ".join(part.spelling for part in reading) for reading in word.readings]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('"Well," he said, "no."', ["Well", "he", "said", "no"]),
        ("\u201cDon\u2019t!\u201d \u2018Yes\u2019", ["Don\u2019t", "Yes"]),
        ("wait\u2014no--yes...so - then", ["wait", "no", "yes", "so", "then"]),
        (
            "the students' (own) well-known\n\tbooks",
            ["the", "students'", "own", "well-known", "books"],
        ),
        ("oh[door slams]my <unk>", ["oh", "[door slams]", "my", "<unk>"]),
        ("\ufeff¿Qué? ... !", ["Qué"]),
    ],
)
def test_words_keep_their_spelling_and_lose_their_punctuation(english, text, words):
    assert [word.text for word in english.read(text)] == words


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ("21", "twenty one"),
        ("1984", "nineteen eighty four"),
        ("1984", "one nine eight four"),
        ("105", "one hundred five"),
        ("007", "oh oh seven"),
        ("3rd", "third"),
        ("1990s", "nineteen nineties"),
        ("12,000", "twelve thousand"),
        ("2.5", "two point five"),
        ("$5", "five dollars"),
        ("50%", "fifty percent"),
        ("10:30", "ten thirty"),
        ("B12", "b twelve"),
        ("cat-shaped", "cat shaped"),
        ("naïve", "naive"),
    ],
)
def test_digits_signs_and_hyphens(english, text, reading):
    (word,) = english.read(f"{text}.")
    assert (word.text, word.origin) == (text, Origin.DICTIONARY)
    assert reading in readings(word)


def test_digits_in_another_language_or_in_none(write):
    words = write("dict", "veintiuno b e i n t i u n o\n7 s j e t e\n")
    assert readings(Pronouncer(words, language="es").read("21")[0]) == ["veintiuno"]
    assert [word.origin for word in Pronouncer(words).read("21 7")] == [
        Origin.NOISE,
        Origin.DICTIONARY,
    ]


@pytest.mark.slow
def test_unknown_words(english):
    guessed, foreign = english.read("Snarfing 你好")
    assert (guessed.origin, foreign.origin) == (Origin.GUESSED, Origin.NOISE)
    assert guessed.readings[0][0].variants[0].phones == ("S", "N", "AA1", "R", "F", "IH0", "NG")
    assert "because" in english.near_matches("Becuase")
    assert (
        Pronouncer(english.dictionary.path, guesses=False).read("snarfing")[0].origin
        == Origin.NOISE
    )


@pytest.mark.slow
def test_most_guesses_of_held_out_words_are_right(english):
    """With -s, this prints the figure that docs/align.md quotes."""

    def without_stress(phones):
        return [phone.rstrip("012") for phone in phones]

    variants = english.dictionary.words.__getitem__
    words = list(filter(str.isalpha, english.dictionary.words))
    random.Random(0).shuffle(words)
    guesser = Guesser(words[300:], lambda word: variants(word)[0].phones)
    right = sum(
        without_stress(guesser.guess(word))
        in [without_stress(one.phones) for one in variants(word)]
        for word in words[:300]
    )
    print(f"\n{right} of 300 guesses have every phone right")
    assert right >= 180
