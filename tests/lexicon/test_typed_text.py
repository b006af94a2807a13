"""From text as it is typed to pronunciations."""

import random
import re
from itertools import product

import pytest

from svmhtk.lexicon.guessing import Guesser
from svmhtk.lexicon.pronouncer import Origin, Pronouncer


def readings(word):
    return [" ".join(part.spelling for part in reading) for reading in word.readings]


def pronunciations(word):
    """Return every way to say a written word, without stress."""
    return {
        re.sub("[0-9]", "", " ".join(phone for variant in variants for phone in variant.phones))
        for reading in word.readings
        for variants in product(*(part.variants for part in reading))
    }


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
        (
            "it stopped\u2013nobody yes,no end.Next",
            ["it", "stopped", "nobody", "yes", "no", "end", "Next"],
        ),
        (
            "and/or 1990\u201395 3.5 1,000 U.S.A. a.b@c.org",
            ["and", "or", "1990\u201395", "3.5", "1,000", "U.S.A.", "a.b@c.org"],
        ),
        ("gar\u00adden\u00a0pa\u00ad\nth \u200eto\u200bthe\ufe0f", ["garden", "path", "to", "the"]),
        ("-Hello. +times *word ((not sure))", ["Hello", "times", "word", "not", "sure"]),
        (
            "the man (who laughs) left (yes) *loud*",
            ["the", "man", "who", "laughs", "left", "yes", "loud"],
        ),
        ("Sil said (see [noise] this)", ["Sil", "said", "see", "[noise]", "this"]),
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
        ("100", "a hundred"),
        ("2005", "twenty oh five"),
        ("$1.50", "a dollar fifty"),
        ("$1.50", "one dollar and fifty cents"),
        ("$5-10", "five to ten dollars"),
        ("£5m", "five million pounds"),
        ("50¢", "fifty cents"),
        ("8:00", "eight o'clock"),
        ("8:05pm", "eight oh five p m"),
        ("14:30", "half past two"),
        ("1,250.5", "one thousand two hundred and fifty point five"),
        (".5", "point five"),
        ("2.50", "two point five zero"),
        ("-8", "minus eight"),
        ("\u22128", "negative eight"),
        ("+3", "plus three"),
        ("20°C", "twenty degrees celsius"),
        ("#1", "number one"),
        ("5x", "five times"),
        ("2+2=4", "two plus two equals four"),
        ("3/4", "three quarters"),
        ("2½", "two and a half"),
        ("24/7", "twenty four seven"),
        ("1990\u201395", "nineteen ninety to ninety five"),
        ("555-1204", "five five five one two oh four"),
        ("3/4/2020", "march fourth twenty twenty"),
        ("60km/h", "sixty kilometers per hour"),
        ("\uff11\uff12", "twelve"),
    ],
)
def test_digits_signs_and_hyphens(english, text, reading):
    (word,) = english.read(f"{text}.")
    assert (word.text, word.origin) == (text, Origin.DICTIONARY)
    assert reading in readings(word)


@pytest.mark.parametrize(
    ("text", "likeliest"),
    [
        ("$7 million", ["seven", "million dollars"]),
        ("$7, million", ["seven dollars", "million"]),
        ("5 kg", ["five", "kilograms"]),
        ("5 in all", ["five", "in", "all"]),
        ("5 - 10", ["five", "to ten"]),
        ("May 4", ["may", "fourth"]),
        ("No. 5", ["number", "five"]),
        ("Mt. Hood", ["mount", "hood"]),
        ("Henry VIII", ["henry", "the eighth"]),
        ("War II", ["war", "two"]),
    ],
)
def test_neighbours_change_a_reading(english, text, likeliest):
    assert [readings(word)[0] for word in english.read(text)] == likeliest


def test_the_pronoun_is_a_numeral_only_after_a_monarch(english):
    assert readings(english.read("Then I")[1]) == ["i"]
    assert "the first" in readings(english.read("Elizabeth I")[1])


@pytest.mark.parametrize(
    ("text", "phones"),
    [
        ("don`t", "D OW N T"),
        ("it\u2032s", "IH T S"),
        ("pleas\u00adant", "P L EH Z AH N T"),
        ("\ufb01\u200dne", "F AY N"),
        ("\uff2e\uff4f", "N OW"),
        ("Zelda's", "Z EH L D AH Z"),
        ("Pickwick\u2019s", "P IH K W IH K S"),
        ("Fitch's", "F IH CH AH Z"),
        ("John'll", "JH AA N AH L"),
        ("'ll", "L"),
        ("+times", "T AY M Z"),
        ("pre- and post-war", "P R IY"),
    ],
)
def test_other_spellings_of_known_words(english, text, phones):
    word = english.read(text)[0]
    assert word.origin == Origin.DICTIONARY
    assert phones in pronunciations(word)


@pytest.mark.parametrize(
    ("text", "label", "phones"),
    [
        ("w- I", "w-", "W"),
        ("th- the", "th-", "DH"),
        ("th- and", "th-", "TH"),
        ("wa- water", "wa-", "W AO"),
        ("-ing", "-ing", "IH NG"),
        ("wi[th]- it", "wi[th]-", "W IH"),
        ("wh-- what", "wh", "W"),
        ("colonel- next", "colonel-", "K ER N AH L"),
    ],
)
def test_a_fragment_is_a_guess_at_part_of_a_word(english, text, label, phones):
    word = english.read(text)[0]
    assert (word.text, word.origin) == (label, Origin.GUESSED)
    assert phones in pronunciations(word)
    assert not pronunciations(word) & {"D AH B AH L Y UW", "T IY EY CH"}


def test_the_word_that_a_false_start_meant_need_not_be_spoken(english):
    fragment, meant, spoken = english.read("ti- +times +times")
    assert "T" in pronunciations(fragment)
    assert (pronunciations(meant), meant.is_annotation) == ({"T AY M Z"}, True)
    assert not spoken.is_annotation


@pytest.mark.parametrize(
    "mark",
    [
        "(laughs)",
        "(Inaudible)",
        "*laughs*",
        "[crosstalk 00:01:02]",
        "♪",
        "(( ))",
        "{LG}",
        "(clears his throat)",
    ],
)
def test_a_comment_is_spoken_noise(english, mark):
    _, word, _ = english.read(f"so {mark}, then")
    assert (word.text, word.is_annotation, pronunciations(word)) == (mark, True, {"spn"})
    assert word.unknown_parts == []


def test_a_comment_that_may_be_prose_has_both_readings(english):
    assert pronunciations(english.read("(music)")[0]) == {"spn", "M Y UW Z IH K"}


def test_marks_for_silence_are_left_out(english):
    marks = "sil SIL sp <sil> </s> !SIL [silence] [pause] {SL} (.) (0.5) # h# pau <p:> SENT-START"
    assert [word.typed for word in english.read(f"<s>a {marks}\nb (long pause)")] == ["a\n", "b"]


def test_the_dictionary_has_a_say_in_what_is_silence(write):
    words = Pronouncer(write("dict", "pau p a w\nhush sil\n{LG} lg\nsil s i l\n"), language="tr")
    said = [pronunciations(word) for word in words.read("pau hush {LG} sil sp")]
    assert said == [{"p a w"}, {"lg"}, {"s i l"}]


def test_the_typed_words_join_to_give_the_text(english):
    text = ' "Well,"  he said \u2014 (really!) \r\n\r\n- yes,no [cough]. « Oh » \n'
    assert [word.typed for word in english.read(text)] == [
        *('"Well," ', "he ", "said \u2014 ", "(really!)\n"),
        *("- yes,", "no ", "[cough]. ", "« Oh »"),
    ]


def test_clitics_of_any_dictionary(write):
    lines = "l' l\nqu' k\nami a m i\nest-ce E s\ndis d i\n-le l @\n's z\n"
    said = Pronouncer(write("dict", lines)).read("L\u2019ami qu'est-ce dis-le l'ami's")
    assert list(map(pronunciations, said)) == [{"l a m i"}, {"k E s"}, {"d i l @"}, {"l a m i z"}]


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ("我们研究生命。「起源」", ["我们", "研究", "生命。", "「起源」"]),
        ("研究生\uff0c龘靐T恤OK", ["研究生\uff0c", "龘靐", "T恤", "OK"]),
        ("ฉันกินข้าว", ["ฉัน", "กิน", "ข้าว"]),
    ],
)
def test_the_dictionary_divides_scripts_without_spaces(write, text, typed):
    known = ["我", "们", "我们", "研究", "研究生", "生命", "起源", "T恤", "OK", "ฉัน", "กิน", "ข้าว"]
    words = Pronouncer(write("dict", "".join(f"{word} a\n" for word in known))).read(text)
    assert [word.typed for word in words] == typed
    assert [word.text for word in words if word.origin == Origin.NOISE] in ([], ["龘靐"])
    assert all(word.text in known for word in words if word.origin != Origin.NOISE)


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
    assert Pronouncer(english.paths, guesses=False).read("snarfing")[0].origin == Origin.NOISE


@pytest.mark.slow
def test_most_guesses_of_held_out_words_are_right(english):
    """With -s, this prints the figure that docs/text.md quotes."""

    def without_stress(phones):
        return [phone.rstrip("012") for phone in phones]

    variants = english.variants
    words = list(filter(str.isalpha, english.spellings))
    random.Random(0).shuffle(words)
    guesser = Guesser(words[300:], lambda word: variants(word)[0].phones)
    right = sum(
        without_stress(guesser.guess(word))
        in [without_stress(one.phones) for one in variants(word)]
        for word in words[:300]
    )
    print(f"\n{right} of 300 guesses have every phone right")
    assert right >= 180
