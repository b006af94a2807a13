"""Tables of labelled vectors: LIBSVM's ``label index:value ...`` rows, CSV or NumPy's arrays."""

import csv
import logging
import re
import zipfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import numpy as np

from svmhtk.errors import listing, mismatch
from svmhtk.formats.sparse_rows import parse_plain_rows, parse_rows
from svmhtk.formats.text import BLANKS, NUMBER, Line, lines_of, parse_float
from svmhtk.limits import require_within_limit
from svmhtk.storage.output import atomic_output

log = logging.getLogger(__name__)

_LIBSVM_ROW = re.compile(r"[^\s,;]+\s+[-+]?\d+:", re.ASCII)
_PLAIN_START = re.compile(rb"[-+.0-9]+[ \t]+[0-9]+:")
_NO_ROW = re.compile(r"#(?![,;\t])|sep=.?$")  # a comment, or Excel's note of the delimiter
_LARGEST_LABEL = 2**31 - 1  # LIBSVM's are C ints


@dataclass(frozen=True)
class Table:
    """The rows of a table, each a label and a vector."""

    path: str
    labels: list[str] | None  # whole numbers are respelt plainly: +1 and 1.0 become 1
    values: np.ndarray  # (rows, columns); for LIBSVM rows, column c holds index c
    indexed: bool = False  # LIBSVM rows
    uses_index_zero: bool = False
    feature_names: tuple[str, ...] = ()  # from a header, if it tells all the columns apart

    def frames(
        self,
        dimension: int,
        first_index: int,
        names: Sequence[str] = (),
        *,
        drops_others: bool = False,
    ) -> np.ndarray:
        """Return the rows for a model whose features LIBSVM numbers from ``first_index``.

        If both the table and the model have ``names`` for the features, those decide the order.
        ``drops_others`` passes over later indices, as svm-scale does with constant features.
        """
        if names and self.feature_names:
            column_of = {name.casefold(): n for n, name in enumerate(self.feature_names)}
            absent = [name for name in names if name.casefold() not in column_of]
            if not absent:
                return self.values[:, [column_of[name.casefold()] for name in names]]
            if len(absent) < len(names):
                raise mismatch(self.path, "the model's columns", f"no {listing(absent)}")
            message = "%s has none of the model's column names (%s), so their order counts"
            log.warning(message, self.path, listing(absent))
        width = self.values.shape[1]
        if not self.indexed:
            if width != dimension:
                unlabelled = self.labels is not None and width == dimension - 1
                advice = " (with no labels, give --label-column none)" if unlabelled else ""
                raise mismatch(self.path, f"{dimension} features", f"{width}{advice}")
            return self.values
        last_index = first_index + dimension - 1
        expected = f"indices from {first_index} to {last_index}"
        if width - 1 > last_index and not drops_others:
            raise mismatch(self.path, expected, f"index {width - 1}")
        if first_index > 0 and self.uses_index_zero:
            raise mismatch(self.path, expected, "index 0")
        padded = np.pad(self.values, ((0, 0), (0, max(0, last_index + 1 - width))))
        return padded[:, first_index : last_index + 1]

    def spellings(self, classes: Sequence[str], numbers: Sequence[int]) -> list[str]:
        """Return each class as this table writes it: by its name, or by its LIBSVM label."""
        labels = set(self.labels or ())
        numeric = bool(labels) and all(whole_number(label) is not None for label in labels)
        if numeric and (self.indexed or labels.isdisjoint(classes)):
            return [str(number) for number in numbers]
        return list(classes)


def read_table(path: str, label_column: str | None = None) -> Table:
    """Read a table in any of those forms.

    ``label_column`` is for CSV: a number from 1, ``last``, ``none`` or a header's name.
    """
    if is_npz(path):
        return _read_npz(path)
    with open(path, "rb") as file:
        data = file.read()
    if label_column in (None, "1") and (table := _plain_libsvm_table(data, path)):
        return table
    lines = [line for line in lines_of(data, path) if not _NO_ROW.match(line.text)]
    if not lines:
        raise mismatch(path, "at least one row", "an empty file")
    if not any(_LIBSVM_ROW.match(line.text) for line in islice(lines, 100)):
        return _read_csv(path, lines, label_column or "1")
    if label_column not in (None, "1"):
        raise mismatch(path, "CSV for --label-column", "LIBSVM rows, whose label comes first")
    labels, pairs = [], []
    for place, text in lines:
        label, *rest = text.split(None, 1)
        if ":" in label:
            raise mismatch(place, "a label before the index:value pairs", repr(label))
        labels.append(plain_label(label))
        pairs.append(Line(place, "".join(rest).partition("#")[0]))
    rows = parse_rows(pairs, coefficients=0, path=path)
    return Table(path, labels, rows.vectors, indexed=True, uses_index_zero=rows.uses_index_zero)


def _plain_libsvm_table(data: bytes, path: str) -> Table | None:
    """Read in one pass a file that is nothing but rows with whole labels, as programs write it."""
    if not _PLAIN_START.match(data):
        return None
    rows = parse_plain_rows(data, coefficients=1, path=path)
    if min(rows.lengths) < 0:
        return None
    labels = rows.coefficients[:, 0]
    if (labels != np.round(labels).clip(-_LARGEST_LABEL, _LARGEST_LABEL)).any():
        return None
    names = list(map(str, labels.astype(int).tolist()))
    return Table(path, names, rows.vectors, indexed=True, uses_index_zero=rows.uses_index_zero)


def is_npz(path: str) -> bool:
    """Tell whether a table's name asks for NumPy's arrays."""
    return path.lower().endswith(".npz")


def write_table(path: str, labels: np.ndarray, frames: np.ndarray, classes: Sequence[str]) -> None:
    """Write LIBSVM's rows, or arrays. Only those have room for the ``classes`` of the labels."""
    with atomic_output(path) as file:
        if is_npz(path):
            names = np.array(classes[: labels.max() + 1])
            np.savez(file, features=frames.astype(np.float32), labels=labels, classes=names)
        else:
            pairs = " ".join(f"{index}:%.6g" for index in range(1, frames.shape[1] + 1))
            np.savetxt(file, np.column_stack([labels, frames]), fmt=f"%d {pairs}")


def _read_npz(path: str) -> Table:
    try:
        with np.load(path, allow_pickle=False) as arrays:
            values, labels = arrays["features"].astype(float), arrays["labels"].tolist()
    except (KeyError, ValueError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise mismatch(path, "the arrays features and labels", error) from None
    if values.ndim != 2 or np.shape(labels) != (len(values),) or not np.isfinite(values).all():
        raise mismatch(path, "finite features, with a label for each row", values.shape)
    return Table(path, [plain_label(str(label)) for label in labels], values)


def whole_number(label: str) -> int | None:
    """Return a label as the whole number that LIBSVM would take it for, or else None."""
    if NUMBER.fullmatch(label) and abs(value := float(label)) <= _LARGEST_LABEL:
        return int(value) if value.is_integer() else None
    return None


@lru_cache(maxsize=4096)
def plain_label(label: str) -> str:
    """Respell a whole number plainly, so that +1 and 1.0 are one label."""
    number = whole_number(label)
    return label if number is None else str(number)


def _read_csv(path: str, lines: list[Line], label_column: str) -> Table:
    delimiter = _find_delimiter(lines)
    rows = [(line.place, _cells(line, delimiter)) for line in lines]
    rows = [(place, cells) for place, cells in rows if any(cells)]
    if not rows:
        raise mismatch(path, "at least one row", "only empty cells")
    while all(cells and not cells[-1] for _, cells in rows):  # a delimiter ends every line
        rows = [(place, cells[:-1]) for place, cells in rows]
    first_place, first = rows[0]
    if not first[0] and len(first) > 2 and all(first[1:]) and not NUMBER.fullmatch(first[-1]):
        found = "none for the first (if it holds row numbers, save the table without them)"
        raise mismatch(first_place, "a name for each column", found)
    column = _find_column(label_column, first, first_place)
    features = [number for number in range(len(first)) if number != column]
    if not features:
        expected = "a label and values, as CSV or as LIBSVM's index:value pairs"
        raise mismatch(first_place, expected, repr(lines[0].text[:60]))
    names: tuple[str, ...] = ()
    if len(rows) > 1 and _is_header(rows, column, features):
        del rows[0]
        if len({first[number].casefold() for number in features}) == len(features):
            names = tuple(first[number] for number in features)

    require_within_limit(len(features), "features", first_place)
    labels = []
    for place, cells in rows:
        if len(cells) != len(first):
            raise mismatch(place, f"{len(first)} columns, as in the first row", len(cells))
        if column is not None:
            if not cells[column]:
                raise mismatch(place, f"a label in column {column + 1}", "an empty cell")
            labels.append(plain_label(cells[column]))
    values = _numbers(rows, features, delimiter)
    return Table(path, None if column is None else labels, values, feature_names=names)


def _numbers(rows: list[tuple[str, list[str]]], features: list[int], delimiter: str) -> np.ndarray:
    """Read the features in bulk. Only if that fails is each cell looked at, to name the bad one."""
    texts: Iterable[str] = ("\0".join(cells) for _, cells in rows)  # no text has that character
    if delimiter != ",":
        texts = (text.replace(",", ".") for text in texts)  # decimal commas
    with suppress(ValueError):
        values = np.loadtxt(texts, delimiter="\0", usecols=features, comments=None, ndmin=2)
        if np.isfinite(values).all():
            return values
    return np.array(
        [[_number(cells[n], delimiter, place, n) for n in features] for place, cells in rows]
    )


def _find_delimiter(lines: list[Line]) -> str:
    """Return the first delimiter that most of the early lines have outside their quotes."""
    sample = [re.sub(r'"[^"]*"', "", line.text) for line in lines[:100]]
    # The comma comes last, since beside either of the others it is a decimal comma.
    for delimiter in (";", "\t", ","):
        if sum(delimiter in text for text in sample) > len(sample) / 2:
            return delimiter
    return " "


def _cells(line: Line, delimiter: str) -> list[str]:
    try:
        reader = csv.reader([line.text], delimiter=delimiter, skipinitialspace=True)
        return [cell.strip(BLANKS) for cell in next(reader)]
    except csv.Error as error:
        raise mismatch(line.place, "a row of CSV", error) from None


def _number(cell: str, delimiter: str, place: str, column: int) -> float:
    if delimiter != "," and "." not in cell:
        cell = cell.replace(",", ".")  # a decimal comma
    return parse_float(cell, place, f"a number in column {column + 1} (or --label-column)")


def _find_column(wanted: str, first: list[str], place: str) -> int | None:
    if wanted == "none":
        return None
    if wanted in ("last", "-1"):
        return len(first) - 1
    if re.fullmatch(r"[0-9]{1,9}", wanted) and 1 <= int(wanted) <= len(first):
        return int(wanted) - 1
    if not NUMBER.fullmatch(wanted) and wanted in first:
        return first.index(wanted)
    expected = f"--label-column from 1 to {len(first)}, 'last', or a header's name"
    raise mismatch(place, expected, f"{wanted!r} (the row starts {listing(first, most=4)})")


def _is_header(rows: list[tuple[str, list[str]]], column: int | None, features: list[int]) -> bool:
    """Tell whether the first row is a header.

    A header's names are words, or they count the columns beside a label that never comes again.
    """
    first = rows[0][1]
    names = [first[number] for number in features]
    if not any(NUMBER.fullmatch(name.replace(",", ".")) for name in names):
        return not any(name.lower() in ("nan", "inf", "?") for name in names)
    counted = any(names == [str(n + start) for n in range(len(names))] for start in (0, 1))
    if column is None or not counted or NUMBER.fullmatch(first[column]):
        return False
    return all(cells[column : column + 1] != [first[column]] for _, cells in rows[1:])
