"""Other alphabets' phones, and the model's phones that align them."""

import re
import unicodedata

import pytest

from svmhtk.errors import SvmhtkError
from svmhtk.lexicon.ipa import split_phones
from svmhtk.lexicon.text_options import TextOptions

ENGLISH = re.findall(
    r"\w+",
    "aa ae ah ao aw ay b ch d dh eh er ey f g hh ih iy jh k l m n ng ow oy p r s sh t th uh uw v w "
    "y z zh sil",
)


def mappings(text, model=ENGLISH, **options):
    words = TextOptions(**options).pronouncer(model).read(text)
    variants = (spoken.variants[0] for word in words for spoken in word.readings[0])
    return [(phone, " ".join(names)) for one in variants for phone, names in one.mapping]


def mapped(write, phones, model=ENGLISH, **options):
    path = write("dict", f"word\t{phones}\n")
    return ", ".join(names for _, names in mappings("word", model, dictionaries=[path], **options))


@pytest.mark.parametrize(
    ("phones", "expected"),
    [
        ("i ɪ ɛ æ ɑ ɔ ʊ u ə ɚ ɐ č", "iy, ih, eh, ae, aa, ao, uh, uw, ah, er, ah, ch"),
        ("aj aw ej ow ɔj aɪ̯ oʊ", "ay, aw, ey, ow, oy, ay, ow"),  # MFA's, and others'
        ("y j ø r x ʁ ɲ", "iy, y, ey, r, hh, hh, n y"),
        ("t͡ʃ tʃ ʧ dʒ t͡s tɕʰ k͡p", "ch, ch, ch, jh, t s, ch, k p"),
        ("kʷʰ pʼ p' ɓ t̪ ⁿd ɡ g ç", "k, p, p, b, t, d, g, g, hh"),
        ("aː ã e˥˩ n̩ l̥ u̥", "aa, aa, ey, n, hh, hh"),
        ("m a ˧˥ ²¹⁴ ˈ ‿", "m, aa, , , , "),  # WikiPron's tones and links
        ('S T N @ { tS "a: aI r\\ 3` t_h 9~ y', "sh, th, ng, ah, ae, ch, aa, ay, r, er, t, eh, iy"),
        ("S T N AH0 Y K L M P AX", "s, t, n, ah, y, k, l, m, p, ah"),
    ],
)
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_the_nearest_phones(write, phones, expected, form):
    assert mapped(write, unicodedata.normalize(form, phones)) == expected


def test_the_whole_dictionary_tells_the_alphabet(write):
    path = write("dict", "du\td y\nchat\tʃ a\nbeau\tb o\n")
    assert mappings("du", dictionaries=[path]) == [("d", "d"), ("y", "iy")]


def test_a_phrase_of_wikiprons_is_no_pronunciation_of_its_first_word(write):
    path = write("dict", "a priori\ta p ɾ j o ɾ i\na\ta\n")
    assert mappings("a", dictionaries=[path]) == [("a", "aa")]


def test_an_added_word_may_be_in_another_alphabet(write):
    added = write("added", "Siobhan ʃ ɪ v ɔː n\n")
    names = [names for _, names in mappings("you Siobhan", additions=[added])]
    assert names == ["Y", "UW1", "sh", "ih", "v", "ao", "n"]


def test_a_model_in_ipa_keeps_the_phones_that_it_has(write):
    model = ["a", "i", "y", "ɲ", "s", "ʃ", "t", "sil"]
    assert mapped(write, "y ɲ ɕ ɑ tʰ", model) == "y, ɲ, ʃ, a, t"


def test_letters_that_are_no_phone_are_not_guessed_at(write):
    assert mapped(write, "a ny ch o a1") == "aa, ny, ch, ow, a1"


@pytest.mark.parametrize(
    "table",
    [
        "phone\tcount\tmodel_phones\nʔ\t3\tT\nɲ\t1\tnone\na\t1\t\n",
        'phone;count;model_phones\r\n"ʔ";3;t\r\nɲ;1;none\r\n'.encode("utf-16"),
        "\ufeffʔ t\n\nɲ\tnone",
    ],
)
def test_a_table_comes_before_the_rules(write, table):
    assert mapped(write, "ʔ a ɲ", phone_map=write("map", table)) == "t, aa, "


@pytest.mark.parametrize(("table", "phrase"), [("ʔ q\n", "found 'q'"), ("ʔ\n", "then the model's")])
def test_a_wrong_table(write, table, phrase):
    with pytest.raises(SvmhtkError, match=f"map:1: .*{phrase}"):
        mapped(write, "ʔ a", phone_map=write("map", table))


def test_a_word_in_ipa_is_divided_into_phones():
    assert split_phones("ˈtʃaː.kʷʰẽ˥˩ˌt͡ɬat.s") == ["tʃ", "aː", "kʷʰ", "ẽ˥˩", "t͡ɬ", "a", "t", "s"]


@pytest.mark.parametrize(
    ("text", "words", "phones"),
    [
        ("/ʃiː ˈsɛd/", ["ʃiː", "ˈsɛd"], "ʃ iː s ɛ d"),
        ("ʃ iː | s aɪ d", ["ʃ iː", "s aɪ d"], "ʃ iː s aɪ d"),
        ("sil SH IY1 sp S", ["SH", "IY1", "S"], "SH IY1 S"),
        ('Si: "sEd', ["Si:", '"sEd'], "S i: s E d"),
    ],
)
def test_transcripts_in_phones(text, words, phones):
    read = TextOptions(is_phonetic=True).pronouncer(ENGLISH).read(text)
    assert [word.text for word in read] == words
    pairs = mappings(text, is_phonetic=True)
    assert " ".join(phone for phone, _ in pairs) == phones
    assert pairs[0][1].lower() == "sh"


@pytest.mark.parametrize(
    ("language", "text", "phones"),
    [
        ("es", "¿Ocho, 8?", "o tʃ o o tʃ o"),
        ("fr", "Les mots à l’eau", "l e m o a l o"),
        ("it", "Ciao", "tʃ a o"),
        ("ru", "Да, 3", "d a t rʲ i"),
    ],
)
@pytest.mark.posix("the extra languages")
def test_a_language_needs_no_dictionary(language, text, phones):
    assert " ".join(phone for phone, _ in mappings(text, language=language)) == phones


@pytest.mark.posix("the extra languages")
def test_only_another_script_is_unreadable():
    spanish, japanese = (TextOptions(language=code).pronouncer(ENGLISH) for code in ("es", "ja"))
    spanish.require_readable([spanish.read("h")], "a letter that has no sound")
    with pytest.raises(SvmhtkError, match="rules of Japanese"):
        japanese.require_readable([japanese.read("私は学生です")], "Chinese characters")


@pytest.mark.posix("the extra languages")
def test_an_unknown_language():
    with pytest.raises(SvmhtkError, match="the code of a language"):
        mappings("hola", language="Spanish!")
