"""The types of the flags' values."""

import argparse
import math
import os
import re
from collections.abc import Iterable

from svmhtk.errors import UsageError

PICTURE_FORMATS = ("png", "svg", "pdf")


def finite(text: str) -> float:
    """Read any number but NaN and infinity."""
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise argparse.ArgumentTypeError(f"expected a number, found {text!r}")
    return value


def positive_number(text: str) -> float:
    """Read a number that is above zero, and moderate enough for float32."""
    value = finite(text)
    if not 1e-12 <= value <= 1e12:
        raise argparse.ArgumentTypeError(f"expected a number from 1e-12 to 1e12, found {text!r}")
    return value


def not_negative(text: str) -> float:
    """Read zero or a positive number."""
    return 0.0 if finite(text) == 0 else positive_number(text)


def positive_int(text: str) -> int:
    """Read a whole number from 1."""
    if not re.fullmatch(r"0*[1-9][0-9]*", text):
        raise argparse.ArgumentTypeError(f"expected a whole number from 1, found {text!r}")
    return int(text)


def whole_number(text: str) -> int:
    """Read a whole number from 0."""
    if not re.fullmatch(r"[0-9]{1,18}", text):
        raise argparse.ArgumentTypeError(f"expected a whole number from 0, found {text!r}")
    return int(text)


def flag_name(destination: str) -> str:
    """Return the long flag that argparse stores under ``destination``."""
    return "--" + destination.replace("_", "-")


def given_flags(args: argparse.Namespace, destinations: Iterable[str]) -> list[str]:
    """Return the flags among these that the command line has."""
    values = {name: getattr(args, name) for name in destinations}
    return [
        flag_name(name)
        for name, value in values.items()
        if value is not None and value is not False and value != []  # 0 is a value
    ]


def refuse_given(args: argparse.Namespace, destinations: Iterable[str], reason: str) -> None:
    """Refuse the first of these flags that the command line has."""
    if given := given_flags(args, destinations):
        raise UsageError(f"{given[0]} {reason}")


# Every option that takes free text has one of these three types, and a test sees to that.


class InputFile(str):
    """The name of a file that the run reads."""


class OutputFile(str):
    """The name of a file that the run writes."""


def plain_text(value: str) -> str:
    """Take anything else: a word, a mask, an address, or a part of many files' names."""
    return value


def picture_format(path: str | None) -> str:
    """Return the format that a picture's name asks for."""
    file_format = os.path.splitext(path or "")[1].removeprefix(".").lower()
    if file_format not in PICTURE_FORMATS:
        raise UsageError(f"expected -o PICTURE, ending in {', '.join(PICTURE_FORMATS)}")
    return file_format
