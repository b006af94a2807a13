"""Class lists, which name an SVM's labels, and class priors."""

import numpy as np

from svmhtk.errors import listing, mismatch
from svmhtk.formats.output import write_lines
from svmhtk.formats.text import parse_float, parse_int, quote, read_lines, split_fields, unquote


def _read_rows(path: str, forms: str) -> list[tuple[str, list[str]]]:
    """Read lines that all have one field or all have two."""
    rows: list[tuple[str, list[str]]] = []
    for place, text in read_lines(path):
        fields = [unquote(field, place) for field in split_fields(text)]
        if len(fields) > 2 or (rows and len(fields) != len(rows[0][1])):
            raise mismatch(place, f"every line to be {forms}", repr(text[:60]))
        rows.append((place, fields))
    return rows


def read_classes(path: str, model_labels: list[int]) -> dict[int, str]:
    """Map each of ``model_labels`` to its name, in file order.

    Bare names are numbered from 1, or from 0 when the model's lowest label is 0.
    """
    rows = _read_rows(path, "'name', or every line 'label name'")
    if len(rows) != len(model_labels):
        raise mismatch(path, f"{len(model_labels)} classes, as in the model", len(rows))
    names: dict[int, str] = {}
    first_label = 0 if min(model_labels) == 0 else 1
    for number, (place, fields) in enumerate(rows, first_label):
        label = parse_int(fields[0], place, "a numeric label") if len(fields) == 2 else number
        if label not in model_labels:
            known = listing([str(label) for label in sorted(model_labels)])
            advice = "" if len(fields) == 2 else " by position (write 'label name' lines)"
            raise mismatch(place, f"one of the model's labels ({known})", f"label {label}{advice}")
        if label in names or fields[-1] in names.values():
            raise mismatch(place, "each label and name once", f"{' '.join(fields)!r}, a repeat")
        names[label] = fields[-1]
    return names


def write_classes(path: str, names: dict[int, str]) -> None:
    """Write a ``label name`` line for each class."""
    write_lines(path, (f"{label} {quote(name, octal=False)}" for label, name in names.items()))


def read_priors(path: str, names: dict[int, str]) -> np.ndarray:
    """Read counts or probabilities, and return probabilities in the order of ``names``."""
    rows = _read_rows(path, "'count', or every line 'class count'")
    if len(rows) != len(names):
        raise mismatch(path, f"{len(names)} priors, one for each class", len(rows))
    columns = {str(label): column for column, label in enumerate(names)}
    columns |= {name: column for column, name in enumerate(names.values())}
    counts = np.zeros(len(names))
    for number, (place, fields) in enumerate(rows):
        column = columns.get(fields[0]) if len(fields) == 2 else number
        if column is None or counts[column]:
            raise mismatch(place, "each class's name or label once", repr(fields[0]))
        counts[column] = parse_float(fields[-1], place)
        if counts[column] <= 0:
            raise mismatch(place, "a positive count or probability", fields[-1])
    return np.asarray(counts / counts.sum())
