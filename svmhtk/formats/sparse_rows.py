"""LIBSVM's lines of numbers and then ``index:value`` pairs, which its models and tables share."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from svmhtk_kernels.sparse_rows import measure, parse

from svmhtk.errors import mismatch
from svmhtk.formats.text import Line, parse_float
from svmhtk.limits import MOST, require_within_limit
from svmhtk.storage.encoding import to_bytes

MAX_INDEX = MOST["features"]


class SparseRows(NamedTuple):
    """The numbers of some lines."""

    coefficients: np.ndarray
    vectors: np.ndarray  # column c holds index c
    lengths: list[int]  # how many pairs each line has
    uses_index_zero: bool


def parse_rows(lines: Sequence[Line], *, coefficients: int, path: str) -> SparseRows:
    """Parse lines that have ``coefficients`` plain numbers before their pairs."""
    text = to_bytes("".join(f"{line.text}\n" for line in lines))
    rows = parse_plain_rows(text, coefficients=coefficients, path=path)
    if all(length >= 0 for length in rows.lengths):
        return rows
    respelt = [
        line if length >= 0 else _respelt(line, coefficients)
        for line, length in zip(lines, rows.lengths, strict=True)
    ]
    return parse_rows(respelt, coefficients=coefficients, path=path)


def parse_plain_rows(text: bytes, *, coefficients: int, path: str) -> SparseRows:
    """Parse every line. One that is wrong, or not plainly written, gets the length -1."""
    if text and not text.endswith(b"\n"):
        text += b"\n"
    count, highest_index = measure(text, MAX_INDEX)
    width = 1 + (highest_index if b":" in text else 1)
    require_within_limit(count * width, "values in the vectors", path)
    leading, vectors = np.empty((count, coefficients)), np.zeros((count, width))
    lengths = np.empty(count, np.int64)
    uses_index_zero = parse(text, leading, vectors, lengths)
    return SparseRows(leading, vectors, lengths.tolist(), uses_index_zero)


def _respelt(line: Line, coefficients: int) -> Line:
    """Write a line plainly, or say what is wrong with it."""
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
    leading, pairs = numbers[:coefficients].tolist(), numbers[coefficients:].reshape(-1, 2).tolist()
    plain = [*map(repr, leading), *(f"{int(index)}:{value!r}" for index, value in pairs)]
    return Line(line.place, " ".join(plain))


def _are_indices(values: np.ndarray) -> bool:
    """Tell whether the values are whole, within range, and rising along the last axis."""
    are_whole = (values == np.floor(values).clip(0, MAX_INDEX)).all()
    return bool(are_whole and (values[..., 1:] > values[..., :-1]).all())
