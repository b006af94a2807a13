"""One dictionary in the forms of HTK, CMU and MFA."""

import pytest

from svmhtk.errors import SvmhtkError
from svmhtk.formats.dictionary import read_dictionary, read_pooled_dictionaries
from svmhtk.lexicon.pronouncer import Pronouncer, Variant

FORMS = {
    "HTK": "READ [read] R IY1 D\nREAD 1.0 R EH1 D\n"
    "\\'EM AH0 M\nCAF\\303\\211 K AE1 F\n\"#1\" W AH1 N\n",
    "CMU 0.7": ";;; # CMUdict\nREAD  R IY1 D\nREAD(1)  R EH1 D\n"
    "'EM  AH0 M\nCAFÉ  K AE1 F\n#1  W AH1 N",
    "CMU": "read R IY1 D\nread(2) R EH1 D # past\n'em AH0 M\ncafe\u0301 K AE1 F\n#1 W AH1 N\n",
    "MFA": "read\t1\t0.2\t1.3\t0.9\tR IY1 D\nread\t1.0\tR EH1 D\n\u2019em\tAH0 M\ncafé\tK AE1 F\n"
    "#1\tW AH1 N\n",
}  # fmt: skip


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("mark", "line_end"), [("", "\n"), ("\ufeff", " \r\n\r\n"), ("", "\r")])
def test_every_form_gives_the_same_words(write, form, mark, line_end):
    words = Pronouncer(write("dict", mark + FORMS[form].replace("\n", line_end)))
    assert list(words.spellings) == ["read", "'em", "café", "#1"]
    assert words.variants("Read") == [Variant(("R", "IY1", "D")), Variant(("R", "EH1", "D"))]
    assert words.variants("\u2019Em") == [Variant(("AH0", "M"))]
    assert words.variants("CAFE\u0301") == [Variant(("K", "AE1", "F"))]
    assert words.variants("absent") == []


def test_capitals_count_where_the_file_has_both(write):
    words = Pronouncer(write("dict", "US j u E s\nus V s\n"))
    assert [len(words.variants(word)) for word in ("US", "us", "Us")] == [1, 1, 2]
    assert words.variants("us") == [Variant(("V", "s"))]


def test_symbols_that_look_like_syntax(write):
    lines = '"QUOTE k w\n"END"X e\n# <p:>\nneuf 0.5 n 9 f\nrat r\\ { t\nx 2: #\n'
    words = Pronouncer(write("dict", lines))
    assert words.variants('"quote') == [Variant(("k", "w"))]
    assert words.variants("#") == [Variant(("<p:>",))]
    assert words.variants("neuf") == [Variant(("n", "9", "f"), 0.5)]
    assert words.variants("rat") == [Variant(("r\\", "{", "t"))]
    assert words.variants("x") == [Variant(("2:", "#"))]


def test_bad_files(write):
    with pytest.raises(SvmhtkError, match="an empty file"):
        Pronouncer(write("dict", ";;; nothing\n"))
    with pytest.raises(SvmhtkError, match="dict:2: expected a pronunciation probability"):
        Pronouncer(write("dict", "a a\nb 1.5 b\n")).variants("b")


def phones_of(words, text):
    return [
        [" ".join(variant.phones) for variant in word.readings[0][0].variants]
        for word in words.read(text)
    ]


def test_words_spelt_in_sampa(write):
    lines = "r\\Ed r\\ E d\nkAr\\ k A r\\\nt`a t` a\nt'a t a\nNEW\\ YORK n j\n"
    words = Pronouncer(write("dict", lines))
    expected = [["r\\ E d"], ["k A r\\"], ["t` a"]]
    assert phones_of(words, "r\\Ed kAr\\, t`a.") == expected
    assert words.variants("new york") == [Variant(("n", "j"))]


@pytest.mark.parametrize(
    ("lines", "phones", "expected"),
    [
        ("in\t1 n\n", ["1", "n"], ("1", "n")),
        ("in\t1 n\n", ["n"], ("n",)),
        ("in\t1\t1 n\n", ["1", "n"], ("1", "n")),
        ("in 1 n\nan 0.5 a n\n", ["1", "n", "a"], ("n",)),
        ("in 1 n\nsin s 1 n\n", None, ("1", "n")),
        ("in 1 n\nsin s i n\n", None, ("n",)),
    ],
)
def test_a_first_1_is_a_phone_or_a_probability(write, lines, phones, expected):
    assert Pronouncer(write("dict", lines), phones=phones).variants("in") == [Variant(expected)]


def test_several_dictionaries_are_pooled(write):
    paths = [write("one", "red r e d\ncard k a d\n"), write("two", "card k a r d\ncard k a d\nx y")]
    assert phones_of(Pronouncer(paths), "red card x") == [["r e d"], ["k a d", "k a r d"], ["y"]]
    pooled = read_pooled_dictionaries(paths).words
    assert [(entry.variant, len(entry.phones)) for entry in pooled["card"]] == [(1, 3), (2, 4)]
    assert list(pooled) == ["red", "card", "x"]


def test_added_words_replace_the_dictionarys(write):
    base, added = write("one", "red r e d\nnice n ai s\nit i t"), write("two", "RED r\nNice n i s")
    words = Pronouncer([base], additions=[added])
    assert phones_of(words, "red Nice nice it") == [["r"], ["n i s"], ["n ai s", "n i s"], ["i t"]]
    assert words.paths == [base, added]


def test_a_verb_that_takes_one_dictionary_refuses_two(svmhtk):
    assert "takes one --dict" in svmhtk("tune", "m", "--dict", "a", "--dict", "b", status=2).err


TABLE = [
    ["word", "count", "aligned_as", "phones", "near_matches"],
    ["café", "3", "guessed", "K AE F", "cafe cave"],
    [" -ing", "2", "guessed", " @ N", ""],
    ["止", "1", "noise", "spn", ""],
    ["later", "1", "guessed", "", ""],
]


def table(separator="\t", form="{}", columns=range(5), rows=TABLE):
    return "".join(separator.join(form.format(row[n]) for n in columns) + "\r\n" for row in rows)


@pytest.mark.parametrize(
    "contents",
    [
        table(),
        "\ufeff" + table(",", '"{}"'),
        table(";", columns=[3, 0]),
        table().encode("utf-16"),
        table(rows=TABLE[1:]),
        "café,K AE F\n-ing,@ N\n",
        '"café"\t"K AE F"\n"-ing"\t"@ N"\n',
        "My words\t\t\n\n" + table().replace("word\t", "Word \t"),
    ],
)
def test_the_table_of_unknown_words_is_a_dictionary(write, contents):
    words = read_dictionary(write("unknown_words.tsv", contents)).pronunciations()
    assert [(one.word, one.phones) for one in words] == [
        ("café", ("K", "AE", "F")),
        ("-ing", ("@", "N")),
    ]


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (table(rows=TABLE[:2]).encode("cp1252"), "saved as UTF-8"),
        (table() + "typed T AY P T\n", "table:6: expected cells parted by"),
        (table(columns=[0, 1, 2]), "the columns word and phones"),
        (table(rows=TABLE[:1]), "at least one word with phones"),
    ],
)
def test_bad_tables(write, contents, message):
    with pytest.raises(SvmhtkError, match=message):
        Pronouncer(write("table", contents))
