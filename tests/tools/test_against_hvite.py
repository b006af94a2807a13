"""Which differences between two decoders count as ties."""

import pytest
from oracles import TOOLS

from svmhtk.formats.dictionary import read_dictionary

DICTIONARY = """
A ah
A ey
EIGHT ey t
N eh n
TEN t eh n
O ow
OH ow
EIGHTEN ey t eh n
"""


@pytest.mark.parametrize(
    ("first", "second", "tie"),
    [
        ("EIGHT N", "A TEN", True),
        ("O EIGHT N O", "OH A TEN O", True),
        ("EIGHT N", "A N", False),
        ("EIGHT N", "N EIGHT", False),
        ("EIGHT", "EIGHTEN", False),
        ("EIGHT N", "EIGHTEN", False),  # the same phones, but one penalty fewer
    ],
)
def test_only_the_same_phones_tie(write, monkeypatch, first, second, tie):
    monkeypatch.syspath_prepend(TOOLS / "common")
    from against_hvite import sound_alike

    dictionary = read_dictionary(write("dict", DICTIONARY))
    assert sound_alike(first.split(), second.split(), dictionary) == tie
    assert sound_alike(second.split(), first.split(), dictionary) == tie
