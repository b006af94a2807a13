"""Read English numbers aloud: sums, times of day, dates, decimals, fractions, signs and units."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from svmhtk.lexicon import english_tables as tables
from svmhtk.lexicon.numerals import DIGITS, MOST_DIGITS, Numerals

Phrases = list[str]  # the readings of one thing, the likeliest first; one may have no words

CURRENCIES = "$\u00a3\u00a5\u20ac\u20b9"
_NUMBER = rf"(?:{DIGITS}|(?<!\w)\.[0-9]+)"


def _any_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True)))


MONEY = re.compile(
    rf"(?P<currency>[{CURRENCIES}])(?P<amount>{_NUMBER})"
    rf"(?:[-\u2013](?P=currency)?(?P<upper>{_NUMBER}))?(?:-?(?P<scale>{_any_of(tables.SCALES)})\b)?",
    re.IGNORECASE,
)
_EXPRESSION = re.compile(
    rf"""
      (?P<money>{MONEY.pattern})
    | (?P<date> [0-9]{{1,2}}/[0-9]{{1,2}}/(?:[0-9]{{2}}){{1,2}} | [0-9]{{4}}-[01][0-9]-[0-3][0-9] )
      (?![0-9])
    | (?P<telephone> (?:1-)?(?:[0-9]{{3}}-){{1,2}}[0-9]{{3}}(?:[1-9]|(?<!00)0) )(?![0-9])
    | (?P<clock> (?:[01]?[0-9]|2[0-4]) (?: (?::[0-5][0-9]){{1,2}} | \.[0-5][0-9](?=[ap]\.?m) ) )
      (?![0-9])
    | (?P<fraction> [1-9][0-9]?[/\u2044][1-9][0-9]?(?![0-9/]) | [{tables.VULGAR_FRACTIONS}] )
    | (?P<number>{_NUMBER}) (?P<suffix>(?:st|nd|rd|th|'?s)\b)?
    | (?P<unit> (?<=[0-9])(?:{_any_of(tables.UNITS)})(?![^\W_]|\.\w) | \u00b0[cf]\b )
    """,
    re.IGNORECASE | re.VERBOSE,
)
_WITH_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}(?:,[0-9]{3})+")


class EnglishNumbers:
    """Readings of the digits and signs in a typed word."""

    def __init__(self, numerals: Numerals) -> None:
        self._numerals, self._spelt = numerals, numerals.spelt

    def parts(self, word: str) -> Iterator[str | Phrases]:
        """Yield the readings of each number in a normalised word, and the text around them."""
        position = 0
        for match in _EXPRESSION.finditer(word):
            between = word[position : match.start()]
            signs = tables.SIGNS_BETWEEN_NUMBERS if position else tables.SIGNS_BEFORE_NUMBERS
            if position and between[:1] in tables.SIGNS and between[1:] in signs:  # 5%-10%
                yield between[0]
                between = between[1:]
            yield signs.get(between, between)
            yield from self._expression(match, follows_number=bool(position) and not between)
            position = match.end()
        yield word[position:]

    def number(self, digits: str, *, may_be_year: bool = True) -> Phrases:
        """Return the readings of digits that may have commas and points among them."""
        whole, *decimals = digits.split(".")
        if _WITH_THOUSANDS.fullmatch(whole):
            whole, may_be_year = whole.replace(",", ""), False
        if "," in whole + "".join(decimals) or len(decimals) > 1:  # a list, or a version
            groups = [self._whole(group)[0] for group in re.split("[.,]", digits) if group]
            return [" point ".join(groups), " ".join(groups), " dot ".join(groups)]
        if decimals:
            return self._decimal(whole, decimals[0])
        return self._whole(whole, may_be_year=may_be_year)

    def amount(self, money: re.Match[str]) -> list[Phrases]:
        """Return the parts of a match of ``MONEY`` that come before its scale and its currency."""
        lower = self.number(money["amount"], may_be_year=False)
        if money["upper"]:
            return [lower, ["to", "and"], self.number(money["upper"], may_be_year=False)]
        return [[*lower, "a"] if money["amount"] == "1" else lower]

    def ordinal(self, number: int) -> str:
        """Turn 21 into twenty first."""
        return self._spelt(number, "ordinal")

    def cardinal(self, number: int) -> str:
        """Turn 21 into twenty one."""
        return self._spelt(number)

    def _expression(self, match: re.Match[str], *, follows_number: bool) -> list[Phrases]:
        text = match[0].lower()
        if match["money"]:
            return self._money(match)
        if match["date"]:
            return self._date(text)
        if match["telephone"]:
            digits = self._numerals.digit_by_digit(text)
            as_range = " to ".join(self._whole(group)[0] for group in text.split("-"))
            return [_with_oh([digits]) + [as_range] * (text.count("-") == 1)]
        if match["clock"]:
            return [self._clock(*map(int, re.split("[:.]", text)))]
        if match["fraction"]:
            return [["and"]] * follows_number + [self._fraction(text)]
        if match["unit"]:
            return [unit_readings(text)]
        return [self._with_suffix(match["number"], (match["suffix"] or "").lower())]

    def _whole(self, digits: str, *, may_be_year: bool = True) -> Phrases:
        one_by_one = _with_oh([self._numerals.digit_by_digit(digits)])
        if len(digits) > MOST_DIGITS or re.match("0[0-9]", digits):
            return one_by_one + ([self._spelt(int(digits))] if len(digits) == 2 else [])
        number = int(digits)
        readings = _colloquial(self._spelt(number))
        if number <= 100:
            return _with_oh(readings) + one_by_one * (number == 100)
        hundreds, rest = divmod(number, 100)
        if number < 10_000 and rest:
            in_pairs = f"{self._spelt(hundreds)} {self._two_digits(rest)}"
            is_year = may_be_year and number > 1000 and not 2000 < number < 2010
            readings.insert(0 if is_year else len(readings), in_pairs)
        elif 1000 < number < 10_000 and hundreds % 10:
            readings.insert(0, f"{self._spelt(hundreds)} hundred")
        return _distinct(readings + one_by_one)

    def _two_digits(self, number: int) -> str:
        return f"oh {self._spelt(number)}" if number < 10 else self._spelt(number)

    def _decimal(self, whole: str, decimals: str) -> Phrases:
        tails = _with_oh([self._numerals.digit_by_digit(decimals)])
        if len(decimals) == 2 and decimals[0] != "0":
            tails.append(self._spelt(int(decimals)))
        if whole in ("", "0"):
            heads = ["zero", "", "oh"] if whole else ["", "zero"]
        else:  # a quantity, so neither a year nor a string of digits
            heads = _colloquial(self._whole(whole, may_be_year=False)[0])[:3]
        readings = [f"{head} point {tail}".strip() for head in heads for tail in tails]
        if whole.strip("0") and len(decimals) == 2:  # a price or a time of day
            readings.append(
                f"{heads[0]} {self._two_digits(int(decimals))}".removesuffix(" oh zero")
            )
        if whole.strip("0") and decimals == "5":
            readings.append(f"{heads[0]} and a half")
        return readings

    def _with_suffix(self, digits: str, suffix: str) -> Phrases:
        plain = digits.replace(",", "")
        if not suffix:
            return self.number(digits)
        if suffix in ("s", "'s"):  # the 1980s, or seconds
            readings = self.number(digits)
            plurals = list(map(_plural, readings[:2]))
            seconds = [f"{readings[0]} seconds"] * (suffix == "s" and len(digits) != 4)
            return plurals + seconds if plain.isdigit() else seconds or plurals
        if plain.isdigit() and len(plain) <= MOST_DIGITS:
            return _colloquial(self.ordinal(int(plain)))
        return self.number(digits)

    def _money(self, money: re.Match[str]) -> list[Phrases]:
        currency, names = money["currency"], tables.SIGNS[money["currency"]]
        if money["scale"]:
            scale = tables.SCALES[money["scale"].lower()]
            return [*self.amount(money), scale, [*names, ""]]
        whole, _, cents = money["amount"].partition(".")
        if money["upper"] or not (re.fullmatch("[0-9]{2}", cents) and currency in tables.CENTS):
            return [*self.amount(money), names[::-1] if money["amount"] == "1" else [*names, ""]]
        cent = tables.CENTS[currency][cents == "01"]
        small = f"{self._spelt(int(cents))} {cent}"
        if not whole.strip("0"):
            return [[small, self._spelt(int(cents))] if int(cents) else [f"zero {names[0]}"]]
        amounts = [*self.number(whole, may_be_year=False), *["a"] * (whole == "1")]
        name, pair = names[-1 if whole == "1" else 0], self._two_digits(int(cents))
        if not int(cents):
            return [amounts, [name, ""]]
        endings = [f"{name} {pair}", f"{name} and {small}", pair, f"{name} {small}"]
        return [amounts, endings + [f"{names[-1]} {pair}"] * (whole != "1")]

    def _clock(self, hour: int, minute: int, second: int | None = None) -> Phrases:
        if second is not None:
            hours, minutes, seconds = map(self._spelt, (hour, minute, second))
            return [
                *(f"{time} {self._two_digits(second)}" for time in self._clock(hour, minute)[:1]),
                f"{hours} hours {minutes} minutes {seconds} seconds",
                *self._clock(hour, minute)[:2],
            ]
        typed, on_dial = self._spelt(hour), self._spelt(hour % 12 or 12)
        afternoon = ["p m"] * (hour > 12)
        if not minute:
            readings = [f"{on_dial} o'clock", on_dial, f"{typed} hundred"]
            readings += [f"{on_dial} {half}" for half in afternoon] + [f"{typed} o'clock"]
            readings += [f"oh {typed} hundred"] * (hour < 10)
            return _distinct(
                readings + {0: ["midnight"], 12: ["noon"], 24: ["midnight"]}.get(hour, [])
            )
        minutes = self._two_digits(minute)
        readings = [f"{typed} {minutes}", f"{on_dial} {minutes}"]
        readings += [f"{on_dial} {minutes} {half}" for half in afternoon]
        if minute % 5 == 0:
            distance = min(minute, 60 - minute)
            names = {15: ["quarter", "a quarter"], 30: ["half"]}.get(
                distance, [self._spelt(distance)]
            )
            relation = f"past {on_dial}" if minute <= 30 else f"to {self._spelt(hour % 12 + 1)}"
            readings += [f"{name} {relation}" for name in names]
        return _distinct(readings)

    def _date(self, text: str) -> list[Phrases]:
        first, second, year = re.split("[-/]", text)
        orders = [(int(first), int(second)), (int(second), int(first))]  # of month and day
        if "-" in text:
            orders, year = [(int(second), int(year))], first
        days = []
        for month, day in orders:
            if 1 <= month <= 12 and 1 <= day <= 31:
                name, ordinal = tables.MONTHS[month - 1], self.ordinal(day)
                days += [f"{name} {ordinal}", f"the {ordinal} of {name}"]
        days.append(" ".join(map(self._spelt, orders[0])))
        return [_distinct(days), self._whole(year)[:2]]

    def _fraction(self, text: str) -> Phrases:
        top, bottom = map(int, re.split("[/\u2044]", unicodedata.normalize("NFKC", text)))
        above, below = self._spelt(top), self._spelt(bottom)
        plain = [above + link + below for link in (" ", " over ", " out of ", " slash ")]
        if top >= bottom:  # 24/7 and 50/50
            return plain
        names = {2: ["half"], 4: ["quarter", "fourth"]}.get(bottom, [self.ordinal(bottom)])
        if top == 1:
            named = [f"{one} {name}" for name in names for one in ("one", "a")] + names[:1]
        else:
            named = [f"{above} {name}s" for name in names]
        if len(text) == 1:
            return named
        is_common = bottom <= 10 or bottom in (16, 32)
        return named + plain[:3] if is_common else plain + named[:1]


def unit_readings(unit: str) -> Phrases:
    """Return the names of a unit in lower case, and then its letters."""
    return _distinct(tables.UNITS[unit] + [" ".join(unit)] * unit.isalpha())


def _colloquial(reading: str) -> Phrases:
    """Add the readings without "and", and those with "a hundred" for "one hundred"."""
    readings = [reading, reading.replace(" and ", " ")]
    with_a = [re.sub(r"^one (?=hundred|thousand|\w+illion)", "a ", one) for one in readings]
    return _distinct(readings + with_a)


def _plural(reading: str) -> str:
    return re.sub("x$", "xe", re.sub("y$", "ie", reading)) + "s"


def _with_oh(readings: Phrases) -> Phrases:
    return _distinct(readings + [reading.replace("zero", "oh") for reading in readings])


def _distinct(readings: Phrases) -> Phrases:
    return list(dict.fromkeys(readings))
