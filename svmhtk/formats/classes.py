"""Class lists, which name an SVM's labels, and class priors."""

from collections.abc import Collection

import numpy as np

from svmhtk.errors import listing, mismatch
from svmhtk.formats.text import parse_float, parse_int, quote, read_lines, split_fields, unquote
from svmhtk.storage.output import write_lines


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
    """Map each label to its name, in file order. Some may be of classes that had no frames.

    Bare names are numbered from 1, or from 0 when the model's lowest label is 0.
    """
    rows = _read_rows(path, "'name', or every line 'label name'")
    if len(rows) < len(model_labels) or not are_few(len(rows) - len(model_labels), len(rows)):
        raise mismatch(path, f"{len(model_labels)} classes, as in the model", len(rows))
    if len(rows[0][1]) == 2:
        labels = [parse_int(fields[0], place, "a numeric label") for place, fields in rows]
    else:
        labels = _labels_by_position(len(rows), model_labels)
    names: dict[int, str] = {}
    for label, (place, fields) in zip(labels, rows, strict=True):
        if label in names or fields[-1] in names.values():
            raise mismatch(place, "each label and name once", f"{' '.join(fields)!r}, a repeat")
        names[label] = fields[-1]
    if set(model_labels) - names.keys():
        place, label = next(
            (place, label)
            for label, (place, _) in zip(labels, rows, strict=True)
            if label not in model_labels
        )
        known = listing([str(label) for label in sorted(model_labels)])
        advice = "" if len(rows[0][1]) == 2 else " by position (write 'label name' lines)"
        raise mismatch(place, f"one of the model's labels ({known})", f"label {label}{advice}")
    return names


def read_class_names(path: str) -> dict[int, str]:
    """Read such a list where there is no model to check it against."""
    rows = _read_rows(path, "'name', or every line 'label name'")
    if len(rows) < 2:
        raise mismatch(path, "at least two classes", len(rows))
    if len(rows[0][1]) == 1:
        return read_classes(path, list(range(1, len(rows) + 1)))
    return read_classes(path, [parse_int(row[0], place, "a numeric label") for place, row in rows])


def are_few(untrained: int, classes: int) -> bool:
    """Tell whether so many classes may have had no frames. With more, the files do not match."""
    return 3 * untrained <= classes


def _labels_by_position(count: int, model_labels: list[int]) -> list[int]:
    """A list may leave out the few classes that had no frames, whose labels the model skips."""
    first = 0 if min(model_labels) == 0 else 1
    span = max(model_labels) + 1 - first
    if count == len(model_labels) and min(model_labels) >= 0 and are_few(span - count, span):
        return sorted(model_labels)
    return list(range(first, first + count))


def write_classes(path: str, names: dict[int, str]) -> None:
    """Write a ``label name`` line for each class."""
    write_lines(path, (f"{label} {quote(name, octal=False)}" for label, name in names.items()))


def read_priors(path: str, names: dict[int, str], model_labels: Collection[int]) -> np.ndarray:
    """Read counts or probabilities, and return probabilities in the order of ``names``.

    A class that is not among ``model_labels`` may have a count of 0, or no line.
    """
    rows = _read_rows(path, "'count', or every line 'class count'")
    trained = [column for column, label in enumerate(names) if label in model_labels]
    is_keyed = bool(rows) and len(rows[0][1]) == 2
    if len(rows) not in (len(trained), len(names)) and not (is_keyed and len(rows) > len(trained)):
        raise mismatch(path, f"{len(trained)} priors, one for each class", len(rows))
    by_position = trained if len(rows) == len(trained) else range(len(names))
    columns = {str(label): column for column, label in enumerate(names)}
    columns |= {name: column for column, name in enumerate(names.values())}
    counts: dict[int, float] = {}
    for number, (place, fields) in enumerate(rows):
        column = columns.get(fields[0]) if is_keyed else by_position[number]
        count = parse_float(fields[-1], place)
        if column is None and count == 0:
            continue
        if column is None or column in counts:
            raise mismatch(place, "each class's name or label once", repr(fields[0]))
        if count < 0 or (count == 0 and column in trained):
            raise mismatch(place, "a positive count or probability", fields[-1])
        counts[column] = count
    if missing := [
        name for at, name in enumerate(names.values()) if at in trained and at not in counts
    ]:
        raise mismatch(path, "a prior for each class", f"none for {listing(missing)}")
    priors = np.array([counts.get(column, 0.0) for column in range(len(names))])
    return np.asarray(priors / priors.sum())
