"""The ways in which digits and signs may be read aloud. The speech decides among them."""

import re
from decimal import Decimal

from svmhtk.errors import SvmhtkError, mismatch

NUMERAL = re.compile(r"[0-9]+(?:[.,][0-9]+)*(?:(?:st|nd|rd|th|'?s)\b)?", re.IGNORECASE)
_WITH_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}(?:,[0-9]{3})+|[1-9][0-9]{0,2}(?:\.[0-9]{3})+")
_MOST_DIGITS = 12  # a longer number is read digit by digit
_ENGLISH_SIGNS = {
    "%": ["percent"],
    "&": ["and"],
    "@": ["at"],
    "+": ["plus"],
    "$": ["dollars", "dollar"],
    "\u00a3": ["pounds", "pound"],
    "\u20ac": ["euros", "euro"],
}
_MONEY = re.compile(r"([$\u00a3\u20ac])([0-9][0-9,]*)(?:\.([0-9]{2})\b)?(?!\.?[0-9])")


class Numerals:
    """The numbers of one language, which is named by a code of num2words such as en or es."""

    def __init__(self, language: str) -> None:
        self._language = language
        self._is_english = language.partition("_")[0] == "en"

    def require_support(self) -> None:
        """Find out early that numbers cannot be read in this language."""
        self._spelt(1)

    def in_spoken_order(self, word: str) -> str:
        """Put a currency's sign after its amount, where it is said."""
        if not self._is_english:
            return word
        return _MONEY.sub(lambda money: f"{money[2]}{money[1]}{money[3] or ''}", word)

    def sign_readings(self, sign: str) -> list[str]:
        """Return the names of a sign, or nothing for one that is only punctuation."""
        return _ENGLISH_SIGNS.get(sign, []) if self._is_english else []

    def readings(self, numeral: str) -> list[str]:
        """Return the readings of a match of ``NUMERAL``, the likeliest first."""
        digits = numeral.lower().rstrip("'stndrh")
        suffix = numeral.lower().removeprefix(digits)
        readings = []
        if _WITH_THOUSANDS.fullmatch(digits) and not (self._is_english and "." in digits):
            digits = re.sub("[.,]", "", digits)
        if len(digits) <= _MOST_DIGITS and not re.match("0[0-9]", digits):
            if digits.isdigit():
                readings += self._whole_number(int(digits), suffix)
            elif re.fullmatch("[0-9]+[.,][0-9]+", digits):
                readings.append(self._spelt(Decimal(digits.replace(",", "."))))
        if not readings or (len(digits) > 2 and not suffix):
            readings.append(" ".join(self._spelt(int(one)) for one in digits if one.isdigit()))
        if self._is_english:
            readings += [reading.replace(" and ", " ") for reading in readings]
            readings += [reading.replace("zero", "oh") for reading in readings]
        return list(dict.fromkeys(readings))

    def _whole_number(self, number: int, suffix: str) -> list[str]:
        if not self._is_english:
            return [self._spelt(number)]
        if suffix in ("st", "nd", "rd", "th"):
            return [self._spelt(number, form="ordinal")]
        readings = [self._spelt(number)]
        if 1000 < number < 10_000:
            readings.insert(0, self._spelt(number, form="year"))
        if suffix:  # the 1980s
            return [re.sub("y$", "ie", reading) + "s" for reading in readings]
        return readings

    def _spelt(self, number: int | Decimal, form: str = "cardinal") -> str:
        try:
            from num2words import num2words
        except ImportError:
            raise SvmhtkError("reading digits needs num2words: pip install '.[english]'") from None
        try:
            return str(num2words(number, lang=self._language, to=form))
        except NotImplementedError:
            expected = "a code that num2words knows, such as en or es"
            raise mismatch("the language", expected, repr(self._language)) from None
