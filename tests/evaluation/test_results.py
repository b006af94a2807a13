import random

import pytest

from svmhtk.evaluation.word_alignment import align


def plain_alignment(reference, recognised):
    """HResults' recursion, cell by cell; min keeps the first of equal options."""
    best = {(0, 0): (0, [])}
    for i in range(len(reference) + 1):
        for j in range(i == 0, len(recognised) + 1):
            said, heard = reference[i - 1 : i], recognised[j - 1 : j]
            moves = [
                ((i - 1, j - 1), 10 * (said != heard), (said, heard)),
                ((i - 1, j), 7, (said, None)),
                ((i, j - 1), 7, (None, heard)),
            ]
            options = [(best[c][0] + cost, [*best[c][1], p]) for c, cost, p in moves if c in best]
            best[i, j] = min(options, key=lambda option: option[0])
    return best[len(reference), len(recognised)][1]


def test_alignment_against_the_plain_recursion():
    assert align("AB", "BA") == [(None, "B"), ("A", "A"), ("B", None)]
    rng = random.Random(0)
    for _ in range(500):
        pair = ["".join(rng.choices("ABC", k=rng.randrange(8))) for _ in range(2)]
        assert align(*pair) == plain_alignment(*pair)


@pytest.fixture
def mlf(write):
    def mlf(name, **sentences):
        bodies = [[f'"*/{u}.{name}"', *words.split(), "."] for u, words in sentences.items()]
        return write(name, "\n".join(["#!MLF!#", *(line for body in bodies for line in body)]))

    return mlf


def test_empty_and_missing_hypotheses(svmhtk, mlf):
    arguments = ["-I", mlf("lab", a="A B", b="A B C", c="A B C D"), "/dev/null"]
    hypotheses = mlf("rec", a="A B", b="")
    result = svmhtk("results", *arguments, hypotheses)
    assert "Acc=40.00 [H=2, D=3, S=0, I=0, N=5]" in result.out
    assert "warning: no hypothesis for 1 " in result.err
    assert "c.lab" in result.err
    strict = svmhtk("results", "--strict", *arguments, hypotheses).out
    assert "[H=2, D=7, S=0, I=0, N=9]" in strict
    assert "[H=1, S=2, N=3]" in strict


def test_the_papers_interval(svmhtk, mlf):
    """Its Table 1 gives 90.65% of 6546 words the interval 89.94 to 91.36."""
    reference = mlf("lab", **{f"u{n}": "A" for n in range(6546)})
    hypotheses = mlf("rec", **{f"u{n}": "AB"[n >= 5934] for n in range(6546)})
    line = svmhtk("results", "-I", reference, "/dev/null", hypotheses).out.splitlines()[-1]
    assert line == "95% interval of word accuracy: 90.65 +/- 0.71 [89.95, 91.36]"


def test_negative_accuracy(svmhtk, mlf):
    out = svmhtk("results", "-I", mlf("lab", a="A"), "/dev/null", mlf("rec", a="B B B")).out
    assert "Acc=-200.00" in out
    assert "nan" not in out


def test_label_files_and_first_alternative(svmhtk, write):
    write("refs/u.txt", "A\nB\n")
    hypotheses = write("list", write("hyps/u.rec", "0 10 A -1\n10 20 C -2\n///\nA\nB\n"))
    out = svmhtk("results", "-L", "refs", "-X", "txt", "-S", hypotheses, "/dev/null").out
    assert "[H=1, D=0, S=1, I=0, N=2]" in out


def test_bad_input(refused, mlf, write):
    results = ["results", "-I", mlf("lab", a="A", e=""), write("words", "A\n")]
    refused([*results, mlf("rec", z="A")], "rec:2", "z.lab")
    refused([*results, mlf("rec", e="A")], "lab:5", "empty")
    refused([*results, mlf("rec")], "rec", "reference words")
    refused([*results, write("headless", '"*/a.rec"\nA\n.\n')], "headless:1", "#!MLF!#")
    refused([*results, "-p", mlf("rec", a="B")], "words", "no B")
