"""The ways in which a number may be read aloud. The speech decides among them."""

import re
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache

from svmhtk.errors import SvmhtkError, how_to_install, mismatch

DIGITS = r"[0-9]+(?:[.,][0-9]+)*"
MOST_DIGITS = 12  # a longer number is read digit by digit
_WITH_THOUSANDS = re.compile(r"([1-9][0-9]{0,2}([.,])[0-9]{3}(?:\2[0-9]{3})*)((?!\2)[.,][0-9]+)?")


def is_english(language: str) -> bool:
    """Tell whether a code is that of English, with any region."""
    return re.split("[-_]", language.lower())[0] in ("en", "eng")


class Numerals:
    """The numbers of one language, which is named by a code of num2words such as en or es."""

    def __init__(self, language: str) -> None:
        self._language = language.replace("-", "_")
        self.is_english = is_english(language)
        self.spelt = lru_cache(maxsize=None, typed=True)(self._spelt)  # 1 equals Decimal("1.0")

    def require_support(self) -> None:
        """Find out early that numbers cannot be read in this language."""
        self.spelt(1)

    def is_supported(self) -> bool:
        """Tell whether numbers can be read in this language."""
        with suppress(SvmhtkError):
            return bool(self.spelt(1))
        return False

    def readings(self, digits: str) -> list[str]:
        """Return the readings of a match of ``DIGITS``, the likeliest first."""
        readings = []
        if match := _WITH_THOUSANDS.fullmatch(digits):
            digits = match[1].replace(match[2], "") + (match[3] or "")
        if len(digits) <= MOST_DIGITS and not re.match("0[0-9]", digits):
            if digits.isdigit():
                readings.append(self.spelt(int(digits)))
            elif re.fullmatch("[0-9]+[.,][0-9]+", digits):
                readings.append(self.spelt(Decimal(digits.replace(",", "."))))
        if not readings or len(digits) > 2:
            readings.append(self.digit_by_digit(digits))
        return readings

    def digit_by_digit(self, digits: str) -> str:
        """Return the names of the digits, without the signs among them."""
        return " ".join(self.spelt(int(digit)) for digit in digits if digit.isdigit())

    def _spelt(self, number: int | Decimal, form: str = "cardinal") -> str:
        """Return a number in words, with spaces between them. ``form`` may be ordinal or year."""
        try:
            from num2words import num2words
        except ImportError:
            raise SvmhtkError(
                f"reading digits needs num2words: {how_to_install('english')}"
            ) from None
        try:
            words = str(num2words(number, lang=self._language, to=form))
        except NotImplementedError:
            expected = "a code that num2words knows, such as en or es"
            raise mismatch("the language", expected, repr(self._language)) from None
        return " ".join(re.findall(r"[^\s,-]+", words))
