"""The reader of TextGrids, on files that praatio wrote."""

import pytest
from helpers.textgrids import short_textgrid
from praatio import textgrid

from svmhtk import SvmhtkError
from svmhtk.formats.textgrid import Interval, Tier, read_textgrid

LABELS = ['say "a"', "item [1]: 2 ! <exists>", "año\n7"]


def written(path, form):
    grid = textgrid.Textgrid()
    grid.addTier(textgrid.PointTier("tones", [(0.5, "H")], 0, 9))
    grid.addTier(textgrid.IntervalTier("A", [(n, n + 0.5, own) for n, own in enumerate(LABELS)]))
    grid.save(str(path), form, includeBlankSpaces=True, reportingMode="silence")
    return path.read_text(encoding="utf-8")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
def test_both_forms_with_labels_that_look_like_syntax(tmp_path, form, encoding):
    path = tmp_path / "grid"
    path.write_text(written(path, form), encoding=encoding)
    wanted = [Interval(own, n, n + 0.5) for n, own in enumerate(LABELS)]
    assert read_textgrid(str(path)) == [Tier("A", wanted)]


@pytest.mark.parametrize(
    ("old", "new", "phrase"),
    [("size = 6", "size = 7", "truncated"), ("size = 6", "size = 5", "as the sizes say")],
)
def test_a_wrong_count_loses_no_interval_in_silence(tmp_path, old, new, phrase):
    path = tmp_path / "grid"
    path.write_text(written(path, "long_textgrid").replace(old, new), encoding="utf-8")
    with pytest.raises(SvmhtkError, match=phrase):
        read_textgrid(str(path))


def test_an_overlap_that_is_rounding_is_mended(write):
    def read(end):
        return read_textgrid(write("grid", short_textgrid(2, {"A": [(0, end, "a"), (1, 2, "b")]})))

    assert read(1.0000001) == [Tier("A", [Interval("a", 0, 1), Interval("b", 1, 2)])]
    with pytest.raises(SvmhtkError, match="do not overlap"):
        read(1.5)
