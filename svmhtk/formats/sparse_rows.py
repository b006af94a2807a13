"""LIBSVM's lines of numbers and then ``index:value`` pairs, which its models and tables share."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from svmhtk.errors import mismatch
from svmhtk.formats.text import Line, parse_float
from svmhtk.limits import MOST, require_within_limit

MAX_INDEX = MOST["features"]


class SparseRows(NamedTuple):
    """The numbers of some lines."""

    coefficients: np.ndarray
    vectors: np.ndarray  # column c holds index c
    lengths: list[int]  # how many pairs each line has
    uses_index_zero: bool


def parse_rows(lines: Sequence[Line], *, coefficients: int, path: str) -> SparseRows:
    """Parse lines that have ``coefficients`` plain numbers before their pairs."""
    lengths = [line.text.count(":") for line in lines]
    rows_by_length: dict[int, list[int]] = defaultdict(list)
    for row, length in enumerate(lengths):
        rows_by_length[length].append(row)
    try:
        groups = [
            (rows, _in_bulk([lines[row].text for row in rows], coefficients, length))
            for length, rows in rows_by_length.items()
        ]
    except ValueError:  # one at a time, so that the first bad line is named
        groups = [([row], _of_line(line, coefficients)[None]) for row, line in enumerate(lines)]

    indices = [numbers[:, coefficients::2] for _, numbers in groups]
    width = 1 + int(max((group.max() for group in indices if group.size), default=1))
    require_within_limit(len(lines) * width, "values in the vectors", path)
    leading, vectors = np.empty((len(lines), coefficients)), np.zeros((len(lines), width))
    for (rows, numbers), columns in zip(groups, indices, strict=True):
        leading[rows] = numbers[:, :coefficients]
        vectors[np.array(rows)[:, None], columns.astype(int)] = numbers[:, coefficients + 1 :: 2]
    return SparseRows(
        leading, vectors, lengths, any((columns[:, :1] == 0).any() for columns in indices)
    )


def _in_bulk(texts: list[str], coefficients: int, pairs: int) -> np.ndarray:
    """Return a row for each of some lines that have equally many pairs, or raise ``ValueError``."""
    # A number before each line keeps NumPy from passing over one that is empty.
    spaced = ("0 " + text.replace(":", " ") for text in texts)
    pair = [("index", int), ("value", float)]  # whole numbers are far quicker to parse
    layout = [("leading", float, (1 + coefficients,)), ("pairs", pair, (pairs,))]
    records = np.loadtxt(spaced, np.dtype(layout), comments=None, ndmin=1)
    numbers = np.empty((len(texts), coefficients + 2 * pairs))
    numbers[:, :coefficients] = records["leading"][:, 1:]
    numbers[:, coefficients::2] = records["pairs"]["index"]
    numbers[:, coefficients + 1 :: 2] = records["pairs"]["value"]
    if not (np.isfinite(numbers).all() and _are_indices(numbers[:, coefficients::2])):
        raise ValueError("some line is bad")
    return numbers


def _of_line(line: Line, coefficients: int) -> np.ndarray:
    fields = line.text.replace(":", " ").split()
    try:
        numbers = np.array(fields, np.float64)
    except ValueError:
        numbers = np.array([parse_float(field, line.place) for field in fields])
    colons = line.text.count(":")
    if len(numbers) != coefficients + 2 * colons:
        expected = "index:value pairs"
        if coefficients:
            expected = f"{coefficients} coefficients and then {expected}"
        raise mismatch(line.place, expected, f"{len(numbers)} numbers and {colons} colons")
    if not np.isfinite(numbers).all():
        raise mismatch(line.place, "finite numbers", "NaN or infinity")
    if not _are_indices(numbers[coefficients::2]):
        found = " ".join(fields[coefficients::2])[:60]
        raise mismatch(line.place, f"rising whole indices from 0 to {MAX_INDEX}", found)
    return numbers


def _are_indices(values: np.ndarray) -> bool:
    """Tell whether the values are whole, within range, and rising along the last axis."""
    are_whole = (values == np.floor(values).clip(0, MAX_INDEX)).all()
    return bool(are_whole and (values[..., 1:] > values[..., :-1]).all())
