"""LIBSVM model files for C-SVC and nu-SVC."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from svmhtk.errors import mismatch
from svmhtk.formats.sparse_rows import parse_rows
from svmhtk.formats.text import Line, parse_float, parse_int, read_lines
from svmhtk.limits import require_within_limit
from svmhtk.storage.output import write_lines

# The header fields that each kernel needs.
KERNEL_FIELDS = {
    "linear": (),
    "polynomial": ("degree", "gamma", "coef0"),
    "rbf": ("gamma",),
    "sigmoid": ("gamma", "coef0"),
}
_FIELDS = (
    "svm_type", "kernel_type", "degree", "gamma", "coef0", "nr_class",
    "total_sv", "rho", "label", "probA", "probB", "prob_density_marks", "nr_sv",
)  # fmt: skip


@dataclass(frozen=True)
class LibsvmModel:
    """The contents of a model file.

    Classes are numbered by position in ``labels``. Pairs run (0,1), (0,2) ... (k-2,k-1).
    """

    kernel: str
    kernel_parameters: dict[str, float]  # those in KERNEL_FIELDS
    labels: list[int]
    class_sizes: np.ndarray  # (k,) vectors of each class, which are consecutive
    vectors: np.ndarray  # (n, highest index + 1): column c holds index c
    coefficients: np.ndarray  # (n, k-1): a vector's weight against each other class
    rho: np.ndarray  # (pairs,)
    sigmoids: np.ndarray | None  # (2, pairs): probA and probB
    uses_index_zero: bool


class _Header:
    """The ``name values`` lines that come before ``SV``."""

    def __init__(self, lines: Iterator[Line], path: str) -> None:
        self.fields: dict[str, tuple[str, list[str]]] = {}
        for place, text in lines:
            name, *values = text.split()
            if name == "SV":
                self.end = place
                return
            if name not in _FIELDS:
                raise mismatch(place, "a LIBSVM model header such as 'svm_type'", repr(name[:60]))
            self.fields[name] = (place, values)
        raise mismatch(
            f"{path}: end of file", "a LIBSVM header ending in 'SV'", "none (truncated?)"
        )

    def values(self, name: str, count: int) -> tuple[str, list[str]]:
        if name not in self.fields:
            raise mismatch(self.end, f"a '{name}' line before 'SV'", "none")
        place, values = self.fields[name]
        if len(values) != count:
            raise mismatch(place, f"{count} values for '{name}'", len(values))
        return place, values

    def choice(self, name: str, choices: tuple[str, ...]) -> str:
        place, (value,) = self.values(name, count=1)
        if value not in choices:
            raise mismatch(place, f"{name} {' or '.join(choices)}", value)
        return value

    def floats(self, name: str, count: int) -> np.ndarray:
        place, values = self.values(name, count)
        return np.array([parse_float(value, place, f"numbers for '{name}'") for value in values])

    def ints(self, name: str, count: int, low: int | None = None) -> list[int]:
        place, values = self.values(name, count)
        numbers = [parse_int(value, place, f"whole numbers for '{name}'") for value in values]
        if low is not None and min(numbers) < low:
            raise mismatch(place, f"'{name}' of at least {low}", min(numbers))
        return numbers


def read_libsvm_model(path: str) -> LibsvmModel:
    """Read a model file, and check that its parts agree."""
    lines = read_lines(path)
    header = _Header(lines, path)
    header.choice("svm_type", ("c_svc", "nu_svc"))
    kernel = header.choice("kernel_type", tuple(KERNEL_FIELDS))
    parameters: dict[str, float] = {}
    for name in KERNEL_FIELDS[kernel]:
        if name == "degree":
            parameters[name] = header.ints(name, count=1, low=0)[0]
        else:
            parameters[name] = float(header.floats(name, count=1)[0])
    if parameters.get("gamma", 0) < 0:
        raise mismatch(header.fields["gamma"][0], "gamma of at least 0", parameters["gamma"])
    (classes,) = header.ints("nr_class", count=1, low=2)
    (total,) = header.ints("total_sv", count=1, low=1)
    require_within_limit(classes, "classes for one-vs-one", header.fields["nr_class"][0])
    require_within_limit(total, "vectors", header.fields["total_sv"][0])
    pairs = classes * (classes - 1) // 2
    labels = header.ints("label", count=classes)
    sizes = header.ints("nr_sv", count=classes, low=0)
    if len(set(labels)) != classes:
        raise mismatch(header.fields["label"][0], f"{classes} distinct labels", len(set(labels)))
    if sum(sizes) != total:
        raise mismatch(header.fields["nr_sv"][0], f"counts that sum to {total}", sum(sizes))
    rho, sigmoids = header.floats("rho", pairs), None
    if "probA" in header.fields or "probB" in header.fields:
        sigmoids = np.array([header.floats("probA", pairs), header.floats("probB", pairs)])

    rows = parse_rows(list(lines), coefficients=classes - 1, path=path)
    if (count := len(rows.vectors)) != total:
        found = f"{count} (truncated file)" if count < total else count
        raise mismatch(f"{path}: end of file", f"{total} support vectors", found)
    _require_whole_last_vector(path, rows.lengths)
    return LibsvmModel(
        kernel=kernel,
        kernel_parameters=parameters,
        labels=labels,
        class_sizes=np.array(sizes),
        vectors=rows.vectors,
        coefficients=rows.coefficients,
        rho=rho,
        sigmoids=sigmoids,
        uses_index_zero=rows.uses_index_zero,
    )


def write_libsvm_model(path: str, model: LibsvmModel) -> None:
    """Write a model file in which numbers keep every digit.

    Zeros are left out, except at index 0, whose presence shows that indices start there.
    """
    header: dict[str, Iterable[object]] = {
        "svm_type": ["c_svc"],
        "kernel_type": [model.kernel],
        **{name: [value] for name, value in model.kernel_parameters.items()},
        "nr_class": [len(model.labels)],
        "total_sv": [len(model.vectors)],
        "rho": model.rho.tolist(),
        "label": model.labels,
    }
    if model.sigmoids is not None:
        header["probA"], header["probB"] = model.sigmoids.tolist()
    header |= {"nr_sv": model.class_sizes.tolist(), "SV": []}

    def lines() -> Iterator[str]:
        yield from (" ".join([name, *map(str, values)]) for name, values in header.items())
        for weights, vector in zip(model.coefficients, model.vectors, strict=True):
            fields = [repr(weight) if weight else "0" for weight in weights.tolist()]
            for index, value in enumerate(vector.tolist()):
                if value or (index == 0 and model.uses_index_zero):
                    fields.append(f"{index}:{value!r}")
            yield " ".join(fields)

    write_lines(path, lines())


def _require_whole_last_vector(path: str, lengths: list[int]) -> None:
    """Refuse a file cut inside its last line, which would parse as a sparse row."""
    if lengths[-1] < min(lengths[:-1], default=0) and os.path.isfile(path):
        with open(path, "rb") as file:
            file.seek(-1, os.SEEK_END)
            if file.read(1) not in b"\r\n":
                expected = f"{min(lengths[:-1])} or more values in the last vector, or a newline"
                raise mismatch(f"{path}: end of file", expected, f"{lengths[-1]} (truncated file)")
