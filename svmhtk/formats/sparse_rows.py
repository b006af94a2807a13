"""LIBSVM's lines of numbers and then ``index:value`` pairs, which its models and tables share."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from svmhtk_kernels.sparse_rows import parse, scatter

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


def parse_rows(
    texts: list[str], place_of: Callable[[int], str], *, coefficients: int, path: str
) -> SparseRows:
    """Parse lines that have ``coefficients`` plain numbers before their pairs.

    ``place_of`` names a line, by its position in ``texts``, for a message.
    """
    lengths = [text.count(":") for text in texts]
    starts = np.cumsum([0, *lengths], dtype=np.int64)
    leading = np.empty((len(texts), coefficients))
    indices, values = np.empty(starts[-1], np.int32), np.empty(starts[-1])
    for row in parse(texts, starts, MAX_INDEX, leading, indices, values):
        numbers = _of_line(Line(place_of(row), texts[row]), coefficients)
        pairs = slice(starts[row], starts[row + 1])
        leading[row] = numbers[:coefficients]
        indices[pairs], values[pairs] = numbers[coefficients:].reshape(-1, 2).T

    width = 1 + int(indices.max(initial=0 if len(indices) else 1))
    require_within_limit(len(texts) * width, "values in the vectors", path)
    vectors = np.zeros((len(texts), width))
    scatter(starts, indices, values, vectors)
    return SparseRows(leading, vectors, lengths, uses_index_zero=not indices.all())


def _of_line(line: Line, coefficients: int) -> np.ndarray:
    """Read a line that is oddly written, or say what is wrong with it."""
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
