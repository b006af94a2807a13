"""The compiled parser of LIBSVM's rows, against Python's own reading of numbers."""

import numpy as np
import pytest

from svmhtk.errors import SvmhtkError
from svmhtk.formats.sparse_rows import parse_rows
from svmhtk.formats.tables import read_table
from svmhtk.formats.text import Line


def parsed(*texts, coefficients=0):
    lines = [Line(f"rows:{number}", text) for number, text in enumerate(texts, start=1)]
    return parse_rows(lines, coefficients=coefficients, path="rows")


@pytest.mark.parametrize("form", ["%.3f", "%+.7g", "%.15g", "%.17g", "%.12f", "%.6E", "%.25f"])
def test_every_number_has_the_bits_that_python_gives_it(form):
    rng = np.random.default_rng(len(form))
    values = rng.normal(size=(40, 50)) * 10.0 ** rng.integers(-12, 18, (40, 50))
    spelt = [[form % value for value in row] for row in values]
    texts = [
        f"{row[0]}\t{row[1]}  " + " ".join(f"{n}:{text}" for n, text in enumerate(row[2:]))
        for row in spelt
    ]
    rows = parsed(*texts, coefficients=2)
    wanted = np.array([list(map(float, row)) for row in spelt])
    assert np.hstack([rows.coefficients, rows.vectors]).tobytes() == wanted.tobytes()
    assert rows.uses_index_zero


def test_rows_may_be_ragged_empty_or_oddly_written():
    rows = parsed("2:.5 4:5.", "", "1 : 2\v3.0:-1e0", "04:1 ")
    wanted = [[0, 0, 0.5, 0, 5], [0, 0, 0, 0, 0], [0, 2, 0, -1, 0], [0, 0, 0, 0, 1]]
    assert rows.vectors.tolist() == wanted
    assert (rows.lengths, rows.uses_index_zero) == ([2, 0, 2, 1], False)


@pytest.mark.parametrize(
    "text",
    [
        *("1:", "1:.", "1:-", "1:1e", "1:1e999", "1:nan", "1:1,5", "1:2x", "1:2é", "1:2 3"),
        *(":1", "-1:1", "1.5:1", "2:1 2:1", "2:1 1:1", "8192:1", f"{2**64 + 1}:1", "1:2:3"),
    ],
)
def test_a_bad_line_is_named(text):
    with pytest.raises(SvmhtkError, match=r"^rows:2: expected"):
        parsed("1:1", text, "1:x")


@pytest.mark.parametrize(
    "text",
    [
        "+1 1:.5 3:2\n-2.0 2:1\n7\n",
        "+1 1:.5 3:2\r\n-2.0 2:1 \r\n7",
        "+1 1:.5 3:2\r-2.0 2:1\r7\r",
        "1 1:.5 3:2 # 9:9\n\n-2 2:1\n7\n",
        "\ufeff# rows\n1 1:.5 3:2\n-2 2:1\n7\n",
    ],
)
def test_a_table_is_the_same_whether_or_not_it_is_plain(write, text):
    table = read_table(write("rows", text))
    assert table.labels == ["1", "-2", "7"]
    assert table.values.tolist() == [[0, 0.5, 0, 2], [0, 0, 1, 0], [0, 0, 0, 0]]


@pytest.mark.parametrize("label", ["1.50", "3000000000", "sil"])
def test_a_label_that_is_no_whole_number_keeps_its_spelling(write, label):
    assert read_table(write("rows", f"1 1:1\n{label} 1:2\n")).labels == ["1", label]
