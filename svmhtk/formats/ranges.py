"""Range files, as ``svm-scale -s`` writes them."""

from dataclasses import dataclass

from svmhtk.errors import mismatch
from svmhtk.formats.sparse_rows import MAX_INDEX
from svmhtk.formats.text import Line, parse_float, parse_int, read_lines
from svmhtk.storage.output import write_lines


@dataclass(frozen=True)
class Ranges:
    """A scaling that maps each listed feature's [min, max] to [lower, upper].

    A feature that is not listed becomes 0.
    """

    lower: float
    upper: float
    extremes: dict[int, tuple[float, float]]  # index: (min, max)


def read_ranges(path: str) -> Ranges:
    """Read the feature ranges, and pass over any scaling of the labels."""
    lines = list(read_lines(path))
    if lines and lines[0].text == "y":  # label scaling, which classification ignores
        lines = lines[3:]
    if lines and lines[0].text != "x":
        raise mismatch(lines[0].place, "'x', as svm-scale -s writes", repr(lines[0].text[:60]))
    if len(lines) < 3:
        expected = "'x', 'lower upper' and 'index min max' lines"
        raise mismatch(f"{path}: end of file", expected, f"{len(lines)} lines (truncated?)")
    lower, upper = _numbers(lines[1], "lower upper")
    if lower >= upper:
        raise mismatch(lines[1].place, "lower < upper", lines[1].text)
    extremes: dict[int, tuple[float, float]] = {}
    for line in lines[2:]:
        _, low, high = _numbers(line, "index min max")
        index = parse_int(line.text.split()[0], line.place)
        if not 0 <= index <= MAX_INDEX or index in extremes or low > high:
            raise mismatch(line.place, f"a new index up to {MAX_INDEX} and min <= max", line.text)
        extremes[index] = (low, high)
    return Ranges(lower, upper, extremes)


def write_ranges(path: str, ranges: Ranges) -> None:
    """Write a file that ``svm-scale -r`` reads."""
    rows = (f"{index} {low!r} {high!r}" for index, (low, high) in ranges.extremes.items())
    write_lines(path, ["x", f"{ranges.lower:g} {ranges.upper:g}", *rows])


def _numbers(line: Line, form: str) -> list[float]:
    fields = line.text.split()
    if len(fields) != len(form.split()):
        raise mismatch(line.place, f"'{form}'", repr(line.text[:60]))
    return [parse_float(field, line.place) for field in fields]
