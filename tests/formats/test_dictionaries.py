"""One dictionary in the forms of HTK, CMU and MFA."""

import pytest

from svmhtk.errors import SvmhtkError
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
