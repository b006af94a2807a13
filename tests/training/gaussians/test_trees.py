"""Moments, contexts, questions and the trees that are grown from them."""

import numpy as np
import pytest
from scipy.special import softmax
from svmhtk_kernels.moments import add_mixture_moments, add_moments

from svmhtk.errors import SvmhtkError
from svmhtk.formats.dictionary import read_dictionary
from svmhtk.formats.questions import read_questions
from svmhtk.hmm.mixtures import Mixtures
from svmhtk.hmm.phone_set import PhoneSet
from svmhtk.hmm.tying import InContext, Tying
from svmhtk.training.gaussians import trees
from svmhtk.training.gaussians.estimation import Mixture

A, B, C, D, SIL = range(5)


@pytest.fixture
def phone_set(write):
    return PhoneSet.from_dictionary(read_dictionary(write("dict", "W a b c d sp\nSIL [] sil\n")))


def rows_of(frames):
    return np.column_stack([np.ones(len(frames)), frames, np.float64(frames) ** 2])


def test_the_compiled_moments_are_those_of_plain_float64():
    rng = np.random.default_rng(0)
    frames, states = np.float32(rng.normal(size=(200, 3))), np.int32(rng.integers(2, size=200))
    plain = np.zeros((2, 7))
    add_moments(frames, states, plain)
    np.testing.assert_allclose(plain, np.eye(2)[states].T @ rows_of(frames))

    mixtures = [
        Mixture(rng.dirichlet(np.ones(n)), rng.normal(size=(n, 3)), rng.uniform(0.5, 2, (n, 3)))
        for n in (2, 3)
    ]
    laid_out, found = Mixtures.of([each.as_state() for each in mixtures]), np.zeros((5, 7))
    add_mixture_moments(frames, states, laid_out.starts, laid_out.constants, laid_out.terms, found)
    wanted = []
    for state, (weights, means, variances) in enumerate(mixtures):
        own = frames[states == state]
        logs = -((own[:, None] - means) ** 2 / variances + np.log(variances)).sum(axis=2) / 2
        wanted.append(softmax(np.log(weights) + logs, axis=1).T @ rows_of(own))
    np.testing.assert_allclose(found, np.vstack(wanted), atol=1e-3)


def test_contexts_cross_a_short_pause_and_end_in_silence(phone_set):
    a, b, sil = (list(phone_set.columns[phone]) for phone in ("a", "b", "sil"))
    states = np.repeat([*a, *a, sil[1], *b, *sil, *a], 2)
    found = Tying.of_monophones(phone_set).in_context(states)
    firsts = [0, 6, 14, 26]  # of each spoken phone
    assert found.lefts[firsts].tolist() == [SIL, A, A, SIL]
    assert found.rights[firsts].tolist() == [A, B, SIL, SIL]


def seen_moments(phone_set):
    """Phones a and b sound alike, as do c and d. The first state of c hears the pair before."""
    rng = np.random.default_rng(1)
    cells = [
        (state, left, right)
        for state in range(len(phone_set.classes))
        for left in (A, C, D, SIL)  # b is never seen on the left
        for right in (A, C)
    ]
    moments = []
    for state, left, _ in cells:
        centre = [0, 0.3, 5, 5.3, -6][state // 3] + 3 * (state == 3 * C and left == A)
        moments.append(rows_of(rng.normal(centre, 1, size=(300, 2))).sum(axis=0))
    return InContext(*np.array(cells).T), np.array(moments)


def test_an_unseen_triphone_gets_the_state_of_one_that_sounds_like_it(phone_set, write):
    seen, moments = seen_moments(phone_set)
    path = write("tree.hed", "RO 100 stats\nQS 'L_ab' { a-*,b-* }\nQS 'R_a' {*+a}\nTB 350 x {y}\n")
    questions = trees.given_questions(phone_set, read_questions(path), path)
    tying = Tying(phone_set, trees.grow_trees(phone_set, seen, moments, questions, leaves=16))
    topology = tying.topology(np.full(16, 30), np.full(16, 10))
    names = topology.physical_of
    assert names["b-c+d"] == names["a-c+a"] != names["d-c+a"] == names["c"] == names["sil-c+b"]
    assert len(names) == 4 * 6 * 6 + 2
    assert len(topology.hmms) == 7
    assert topology.hmms["sp"].columns == topology.hmms["sil"].columns[1:2]
    assert tying.classes[6:9] == ("c_s2_1", "c_s2_2", "c_s3_1")


def test_questions_from_the_data_group_the_phones_that_sound_alike(phone_set):
    questions = trees.questions_from_data(phone_set, *seen_moments(phone_set))
    lefts = {tuple(np.flatnonzero(table.all(axis=1))) for table in questions}
    rights = {tuple(np.flatnonzero(table.all(axis=0))) for table in questions}
    assert {(A, B), (C, D), (SIL,)} <= lefts & rights
    assert (A, C) not in lefts | rights


@pytest.mark.parametrize(
    "text",
    [
        'QS "L_ab" { "a-*","b-*" }\n',
        "\ufeff  QS\tL_ab\t{a-*,b-*}\r\n\r\n",
        "TR 2\nQS 'L_ab' {\n  a-*,\n  b-*\n}",
        "qs L_ab { (a-*, b-*) }",
    ],
)
def test_the_ways_to_write_a_question(write, text):
    assert read_questions(write("qs", text)) == [("L_ab", ("a-*", "b-*"))]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("TR 2\n", "expected QS commands"),
        ("\nQS L_a { a-*\nQS L_b { b-* }\n", "qs:2: expected QS name"),
        ("QS L_a { }", "qs:1"),
        ("QS L_A { A-* }", "such as a-"),
    ],
)
def test_bad_questions_are_refused(write, phone_set, text, complaint):
    with pytest.raises(SvmhtkError, match=complaint):
        trees.given_questions(phone_set, read_questions(write("qs", text)), "qs")
