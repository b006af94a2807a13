"""plot and report, and the statistics behind them."""

import itertools
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from matplotlib import rc_context
from oracles import REFERENCE, TASK
from scipy import stats

from svmhtk.evaluation.reliability import Reliability
from svmhtk.evaluation.significance import paired_p_value

MARKUP = "<script>$\\frac$&amp;"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.sources = set(), [], []
        self.feed(Path(path).read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)

    def row(self, first, length, after=""):
        at = self.texts.index(first, self.texts.index(after) if after else 0)
        return self.texts[at + 1 : at + 1 + length]


def test_the_paired_test_against_enumeration_and_the_sign_test():
    rng = np.random.default_rng(0)
    for _ in range(50):
        changes = rng.integers(-2, 4, rng.integers(9))
        sums = [np.dot(signs, changes) for signs in itertools.product((-1, 1), repeat=len(changes))]
        wanted = np.mean(np.abs(sums) >= abs(changes.sum()))
        assert paired_p_value(changes.tolist()) == pytest.approx(wanted)
    wanted = stats.binomtest(5200, 10_000).pvalue
    assert paired_p_value([1] * 5200 + [-1] * 4800) == pytest.approx(wanted)


def test_true_posteriors_are_reliable_and_sharpened_ones_are_not():
    rng = np.random.default_rng(0)
    posteriors = rng.dirichlet([0.5] * 4, 20_000)
    truth = rng.multinomial(1, posteriors).argmax(axis=1)
    halves = [Reliability.of(posteriors[start::2], truth[start::2]) for start in (0, 1)]
    assert (halves[0] + halves[1]).calibration_error < 0.015
    certain = Reliability.of(np.eye(4)[posteriors.argmax(axis=1)], truth)
    assert certain.calibration_error == pytest.approx(np.mean(posteriors.argmax(axis=1) != truth))


def test_plot_draws_users_words_as_text(svmhtk, refused, digits, write):
    entries = (line.replace("UNO", "UNO [$\\\\frac$\\321]", 1) for line in (TASK / "dict").open())
    write("dict", "".join(entries))
    command = ["plot", "model", "one.fea", "-w", REFERENCE / "expected/loop.slf", "--dict", "dict"]
    with rc_context({"svg.fonttype": "none"}):
        svmhtk(*command, "-o", "one.svg")
    assert {"$\\frac$\\xd1", "DOS", "sil", "one.fea"} <= set(Page("one.svg").texts)
    svmhtk(*command[:3], "--states", "--seconds", 0.1, 0.3, "-o", "one.png")
    assert Path("one.png").read_bytes().startswith(b"\x89PNG")
    refused([*command, "--seconds", 5, 6, "-o", "late.png"], "within its 0.72 s")


@pytest.mark.posix("< and > in names")
def test_report(svmhtk, write):
    def mlf(name, words, count=8):
        spelt = MARKUP.replace("\\", "\\\\")
        bodies = (f'"*/s{n % 2}_{n}.lab"\n{words.format(spelt)}\n.\n' for n in range(count))
        return Path(write(name, "#!MLF!#\n" + "".join(bodies))).name

    systems = mlf("<b>", "A\nB"), mlf("new", "A\n{}", 7)
    options = ("-k", "*/s%_*", "--title", MARKUP, "-o", "page.html")
    result = svmhtk("report", "-I", mlf("ref", "A\n{}", 9), *options, *systems)
    assert "no system has them: 1 references" in result.err
    page = Page("page.html")
    assert not page.tags & {"script", "b"}
    assert [source[:22] for source in page.sources] == ["data:image/png;base64,"]
    assert page.row("<b>", 5) == ["50.00 ± 24.50", "8", "0", "0", "16"]
    assert page.row("new", 5) == ["87.50 ± 16.21", "0", "2", "0", "16"]
    p = f"{paired_p_value([-1] * 7 + [1]):.2g}"
    assert page.row("new", 5, "Against <b>") == ["-6", "7", "1", p, "could be chance"]
    assert page.row("1", 3, "Worst speakers") == ["8", "50.0", "75.0"]
    assert page.row(MARKUP, 2, "Errors of <b>") == ["B", "8"]


def test_report_with_a_reliability_diagram(svmhtk, digits, write):
    write("ref", '#!MLF!#\n"*/one.lab"\nUNO\nDOS\n.\n"*/two.lab"\nOCHO\nTRES\n.\n')
    model = ("--model", "model", "--dict", TASK / "dict", "-S", "digits.scp")
    svmhtk("report", "-I", "ref", "-o", "page.html", *model, "ref")
    page = Page("page.html")
    assert len(page.sources) == 2
    assert any("on 162 frames" in text for text in page.texts)
