"""English words whose reading depends on their neighbours: $7 million, 5 kg, May 4, Henry VIII."""

import re
from itertools import pairwise

from svmhtk.lexicon import english_tables as tables
from svmhtk.lexicon.characters import folded, normalised
from svmhtk.lexicon.english_numbers import MONEY, EnglishNumbers, Phrases, unit_readings
from svmhtk.lexicon.tokens import Token

AS_ALONE = "(as alone)"  # stands, among phrases, for the readings that a word has by itself

_ROMAN = re.compile("(?=.)(?:XL|L?X{0,3})(?:IX|IV|V?I{0,3})")
_ROMAN_VALUES = {"I": 1, "V": 5, "X": 10, "L": 50}
_COUNTED = re.compile(
    "act|appendix|book|bowl|chapter|class|level|part|phase|scene|section|stage|type|vol|volume|war"
)
_MONARCHS = re.compile(
    "alexander|catherine|charles|edward|elizabeth|francis|frederick|george|henry|james|louis|mary"
    "|napoleon|nicholas|paul|peter|philip|richard|william"
)
_DAY = re.compile("([1-9]|[12][0-9]|3[01])(?:st|nd|rd|th)?")
_FRACTION = re.compile(f"[1-7]/[2-8]|[{tables.VULGAR_FRACTIONS}]")
_WORDS_IN_TABLES = {
    *tables.SCALES,
    *tables.UNITS,
    *tables.ABBREVIATIONS,
    *tables.ABBREVIATIONS_BEFORE_NUMBERS,
} - {"in"}


def may_depend_on_context(token: Token) -> bool:
    """Tell whether ``readings_in_context`` is worth asking."""
    word = folded(token.text)
    return (
        word in _WORDS_IN_TABLES
        or any(map(str.isnumeric, word))
        or bool(_ROMAN.fullmatch(word.upper()))
    )


def readings_in_context(
    numbers: EnglishNumbers, before: Token, token: Token, after: Token, *, follows_dash: bool
) -> list[Phrases]:
    """Return the readings of each of a word's parts, or nothing if its neighbours do not matter."""
    word = folded(token.text)
    previous = "" if before.closing.strip(".") or token.opening else normalised(before.text)
    following = "" if token.closing.strip(".") or after.opening else folded(after.text)
    if before.closing and previous.lower() not in tables.ABBREVIATIONS:  # a sentence has ended
        previous = ""
    follows_number = previous[-1:].isnumeric()

    if not token.closing and following in tables.SCALES and (money := _bare_sum(word)):
        return numbers.amount(money)
    if word in tables.SCALES and (money := _bare_sum(previous)):
        return [tables.SCALES[word], [*tables.SIGNS[money["currency"]], ""]]
    if follows_number and follows_dash and word[0].isdigit():
        return [["to", ""], [AS_ALONE]]
    if follows_number and _FRACTION.fullmatch(word):
        return [["and", ""], [AS_ALONE]]
    if follows_number and word in tables.UNITS:
        return [unit_readings(word)]
    if day := _DAY.fullmatch(word):
        return _day(
            numbers.ordinal(int(day[1])), previous.lower(), "" if token.closing else following
        )
    if word in tables.ABBREVIATIONS_BEFORE_NUMBERS and token.closing and following[:1].isdigit():
        return [[*tables.ABBREVIATIONS_BEFORE_NUMBERS[word], AS_ALONE]]
    if word in tables.ABBREVIATIONS:
        expansions = tables.ABBREVIATIONS[word]
        return [
            [*expansions, AS_ALONE] if token.closing.startswith(".") else [AS_ALONE, *expansions]
        ]
    if _ROMAN.fullmatch(word.upper()):
        return _roman(numbers, normalised(token.text), previous)
    return []


def _bare_sum(word: str) -> re.Match[str] | None:
    money = MONEY.fullmatch(word)
    return money if money and not money["scale"] else None


def _day(ordinal: str, previous: str, following: str) -> list[Phrases]:
    if _is_month(previous):
        return [[ordinal, f"the {ordinal}", AS_ALONE]]
    if _is_month(following):
        return [[AS_ALONE, f"{ordinal} of", f"the {ordinal} of", ordinal]]
    return []


def _is_month(word: str) -> bool:
    return tables.ABBREVIATIONS.get(word, [word])[0] in tables.MONTHS


def _roman(numbers: EnglishNumbers, numeral: str, previous: str) -> list[Phrases]:
    is_counted = bool(_COUNTED.fullmatch(previous.lower()))
    is_named = previous[:1].isupper() and numeral.isupper()
    if numeral == "I":  # which is nearly always the pronoun
        is_counted &= previous[:1].isupper()
        is_named &= bool(_MONARCHS.fullmatch(previous.lower()))
    if not (is_counted or is_named or (len(numeral) > 1 and numeral.isupper())):
        return []
    values = [_ROMAN_VALUES[letter] for letter in numeral.upper()]
    number = sum(-one if one < later else one for one, later in pairwise([*values, 0]))
    readings = [numbers.cardinal(number)]
    if is_named and not is_counted:
        readings = [f"the {numbers.ordinal(number)}", *readings, numbers.ordinal(number)]
    if len(numeral) == 1:
        return [[AS_ALONE, *readings]]
    return [[*readings, AS_ALONE]]
