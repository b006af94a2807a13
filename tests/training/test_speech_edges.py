"""The pauses of a training alignment get back what the phones beside them took."""

import numpy as np
import pytest

from svmhtk.formats.kinds import Kind
from svmhtk.training.speech_edges import level_column, with_wider_pauses

IS_SILENT = np.arange(7) == 0
STARTS_PHONE = np.isin(np.arange(7), [0, 1, 4])


def test_phones_are_cut_to_where_they_are_heard():
    states = np.repeat([0, 1, 2, 3, 4, 5, 6, 0], [8, 5, 4, 3, 3, 3, 6, 8])
    levels = np.repeat([0, 1, 9, 8, 2, 0], [8, 6, 6, 8, 4, 8])
    expected = np.repeat([0, 1, 2, 3, 4, 5, 6, 0], [14, 1, 2, 3, 3, 3, 2, 12])
    assert with_wider_pauses(states, levels, IS_SILENT, STARTS_PHONE).tolist() == expected.tolist()


@pytest.mark.parametrize("seed", range(10))
def test_every_state_keeps_a_frame_and_its_order(seed):
    rng = np.random.default_rng(seed)
    visits = [0, 1, 2, 3, 0, 4, 5, 6, 1, 2, 3, 0]
    states = np.repeat(visits, rng.integers(1, 9, len(visits)))
    cut = with_wider_pauses(states, rng.normal(size=len(states)), IS_SILENT, STARTS_PHONE)
    assert cut[np.diff(cut, prepend=-1) != 0].tolist() == visits
    assert not cut[states == 0].any()


@pytest.mark.parametrize(
    ("kind", "dimension", "column"),
    [("MFCC_0_D_Z", 40, 19), ("MFCC_E_D_A", 39, 12), ("MFCC_0_E", 14, 12), ("USER", 5, None)],
)
def test_the_level_among_the_features(kind, dimension, column):
    assert level_column(Kind.parse(kind, "test"), dimension) == column
