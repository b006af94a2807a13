"""A dictionary in HTK's, CMU's or the Montreal Forced Aligner's form, for looking up typed words.

    HTK  WORD [output] probability phone ...
    CMU  WORD(2)  phone ... # comment
    MFA  word  probability [three more numbers]  phone ...

A line is parsed only when its word is asked for, since a job needs few of 130,000.
"""

import re
import unicodedata
from typing import NamedTuple

from svmhtk.errors import mismatch
from svmhtk.formats.text import read_text, split_fields, unescape, unquote

_APOSTROPHES = str.maketrans(dict.fromkeys("\u2018\u2019\u02bc\u00b4`", "'"))
_VARIANT_NUMBER = re.compile(r"(?<=.)\(\d+\)$")
_COMMENT = re.compile(r"(?<=\S)\s+#\s+\S.*")
_OUTPUT_SYMBOL = re.compile(r"""(["']?)\[.*?\]\1(?!\S)""")
# Other whole numbers are phones in SAMPA.
_PROBABILITY = re.compile(r"1|\d*\.\d+(?:[eE][-+]?\d+)?|\d[eE]-\d+")
_MOST_NUMBERS = 4


class Variant(NamedTuple):
    """One way to say a word."""

    phones: tuple[str, ...]
    probability: float = 1.0


def normalised(word: str) -> str:
    """Return one spelling for those that look alike: composed accents and plain apostrophes."""
    if word.isascii():
        return word
    return unicodedata.normalize("NFC", word).translate(_APOSTROPHES)


def folded(word: str) -> str:
    """Return a word's normalised spelling in small letters."""
    return normalised(word).lower()


class PronunciationList:
    """The lines of one file, by their words' folded spellings."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._lines = read_text(path).split("\n")
        self._numbers: dict[str, list[int]] = {}
        for number, line in enumerate(self._lines):
            if line and not line.isspace() and not line.startswith(";;;"):
                word = line.split(None, 1)[0]
                is_plain = word.isascii() and word.isalpha()  # as most are, which is quicker
                key = word.lower() if is_plain else folded(_word_and_rest(line)[0])
                self._numbers.setdefault(key, []).append(number)
        if not self._numbers:
            raise mismatch(path, "at least one word", "an empty file")

    def __contains__(self, word: str) -> bool:
        return folded(word) in self._numbers

    def words(self) -> list[str]:
        """Return every folded spelling."""
        return list(self._numbers)

    def variants(self, word: str) -> list[Variant]:
        """Return a word's pronunciations. If the file has its very capitals, only those."""
        numbers = self._numbers.get(folded(word), [])
        exact = [n for n in numbers if _word_and_rest(self._lines[n])[0] == normalised(word)]
        return [variant for variant in map(self._variant, exact or numbers) if variant.phones]

    def _variant(self, number: int) -> Variant:
        place = f"{self.path}:{number + 1}"
        _, rest = _word_and_rest(self._lines[number])
        rest = _COMMENT.sub("", rest.strip())
        if output := _OUTPUT_SYMBOL.match(rest):
            rest = rest[output.end() :]
        fields = rest.split()
        numbers: list[float] = []
        while (
            len(fields) > 1 and len(numbers) < _MOST_NUMBERS and _PROBABILITY.fullmatch(fields[0])
        ):
            numbers.append(float(fields.pop(0)))
        probability = numbers[0] if numbers else 1.0
        if not 0 < probability <= 1:
            raise mismatch(place, "a pronunciation probability in (0, 1]", probability)
        # A backslash at the end of a phone is X-SAMPA's, and elsewhere it is HTK's escape.
        phones = (field if field.endswith("\\") else unescape(field) for field in fields)
        return Variant(tuple(phones), probability)


def _word_and_rest(line: str) -> tuple[str, str]:
    word, *rest = line.split(None, 1)
    if word[0] in "\"'" or "\\" in word:  # it may be in HTK's syntax
        line = line.lstrip()
        word = split_fields(line)[0]
        rest = [line[len(word) :]]
        is_open_quote = word.startswith('"') and not word.endswith('"', 1)
        word = word if is_open_quote else unquote(word, place="")
    if word.endswith(")"):
        word = _VARIANT_NUMBER.sub("", word)
    return normalised(word), rest[0] if rest else ""
