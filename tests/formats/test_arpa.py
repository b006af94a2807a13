"""ARPA files as the toolkits write them, and their probabilities against KenLM's."""

import bz2
import gzip
import json
import lzma
import math
from pathlib import Path

import numpy as np
import pytest
from helpers.ngrams import arpa_text, random_ngrams, sentence_logs

from svmhtk import SvmhtkError
from svmhtk.decoding.ngram_tables import tabulate_ngrams
from svmhtk.formats.arpa import ArpaFile
from svmhtk.formats.mlf import read_mlf

KENLM = Path(__file__).parents[1] / "kenlm_answers"
CLEAN = """\\data\\
ngram 1=4
ngram 2=2

\\1-grams:
-99\t<s>\t-0.5
-1\t</s>
-0.5\tAÑO\t-0.25
-0.75\tNEW\u00a0YORK

\\2-grams:
-0.125\t<s> AÑO
-0.25\tAÑO </s>

\\end\\
"""


def parsed(text):
    model = ArpaFile("lm", text if isinstance(text, bytes) else text.encode()).parse()
    return model.vocabulary, [[part.tolist() for part in ngrams] for ngrams in model.orders]


def table_logs(model, sentences):
    """Walk the tables that the search reads, with each word at the position of its number."""
    number = {word: n for n, word in enumerate(model.vocabulary)}
    words = np.array([*number.values(), number["</s>"]])
    tables = tabulate_ngrams(model, words, start=number["<s>"])
    for sentence in sentences:
        state, logs = tables.start_state, []
        for position in [*(number[word] for word in sentence), len(words) - 1]:
            total = 0.0
            while True:
                first, end = tables.histories["first_successor"][state : state + 2]
                own = tables.successors[first:end]
                if len(found := own[own["position"] == position]):
                    break
                total += tables.histories["back_off"][state]
                state = tables.histories["shorter"][state]
            logs.append(total + found["log_probability"][0])
            state = found["state"][0]
        yield logs


def test_the_clean_file():
    vocabulary, (unigrams, bigrams) = parsed(CLEAN)
    assert vocabulary == ["<s>", "</s>", "AÑO", "NEW\u00a0YORK"]
    assert np.divide(unigrams[1], math.log(10)) == pytest.approx([-99, -1, -0.5, -0.75])
    assert np.divide(unigrams[2], math.log(10)) == pytest.approx([-0.5, 0, -0.25, 0])
    assert bigrams[0] == [[0, 2], [2, 1]]


@pytest.mark.parametrize(
    "text",
    [
        gzip.compress(CLEAN.encode()),
        bz2.compress(CLEAN.encode()),
        lzma.compress(CLEAN.encode()),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\t", "  ").replace("\n\n", "\n").rstrip(),
        "Made for a test\n\n" + CLEAN + "and a last remark\n",
        CLEAN.replace("ngram 1=4", "ngram  1=         4"),  # IRSTLM
        CLEAN.replace("\t</s>\n", "\t</s>\t0\n").replace("-0.125", "-1.25e-1"),  # KenLM
        CLEAN.replace("-99", "-inf"),
        CLEAN.replace("-99", "-99.9900"),  # HLM
    ],
)
def test_other_spellings_give_the_same_model(text):
    assert parsed(text) == parsed(CLEAN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has a line \\\\data"),
        (CLEAN.encode("utf-16"), "UTF-16"),
        ("iARPA\n" + CLEAN, "compile-lm"),
        (CLEAN[: CLEAN.index("-0.25\tAÑO </s>")], "truncated"),
        (gzip.compress(CLEAN.encode())[:-6], "a whole gzip file"),
        (bz2.compress(CLEAN.encode())[:20] + bytes(200), "a whole bzip2 file"),
        (lzma.compress(CLEAN.encode())[:-6], "a whole xz file"),
        (CLEAN.replace("2=2", "2=3"), "lm:12: expected the 3 2-grams of the header, found 2"),
        (CLEAN.replace("<s> AÑO", "<s> DIA"), "lm:12: .*unigrams, found 'DIA'"),
        (CLEAN.replace("-0.125", "-0,125"), "lm:12: expected a log probability, 2 words"),
        (CLEAN.replace("-0.125", "nan"), "lm:12: expected a log probability"),
        (CLEAN.replace("<s> AÑO", "<s>"), "lm:12: expected a log probability"),
        (CLEAN.replace("2=2", "2=99999999999"), "at most 500000000 n-grams"),
    ],
)
def test_bad_files(text, message):
    with pytest.raises(SvmhtkError, match=message):
        parsed(text)


def test_an_ngram_with_two_values_is_refused():
    model = ArpaFile("lm", CLEAN.replace("AÑO </s>", "<s> AÑO").encode()).parse()
    with pytest.raises(SvmhtkError, match="two values for '<s> AÑO'"):
        list(table_logs(model, [[]]))


@pytest.mark.parametrize("order", [1, 2, 3, 5])
def test_the_tables_follow_the_definition(order):
    rng = np.random.default_rng(order)
    ngrams = random_ngrams(rng, "ABC", order)
    sentences = [rng.choice(list("ABC"), rng.integers(9)).tolist() for _ in range(100)]
    model = ArpaFile("lm", arpa_text(ngrams).encode()).parse()
    for sentence, logs in zip(sentences, table_logs(model, sentences), strict=True):
        assert logs == pytest.approx(sentence_logs(ngrams, sentence), abs=1e-5)


def test_kenlms_recorded_answers():
    answers = json.loads((KENLM / "answers.json").read_text())
    model = ArpaFile.read(str(KENLM / "five.arpa")).parse()
    ours = table_logs(model, [sentence.split() for sentence in answers])
    for logs, wanted in zip(ours, answers.values(), strict=True):
        assert np.divide(logs, math.log(10)) == pytest.approx(wanted, abs=1e-5)


def test_kenlm_on_the_real_trigram(libri5):
    kenlm = pytest.importorskip("kenlm")
    path = str(libri5 / "trigram.arpa.gz")
    model, oracle = ArpaFile.read(path).parse(), kenlm.Model(path)
    known = set(model.vocabulary)
    sentences = [
        [label.name for label in entry.transcription[0] if label.name in known]
        for entry in read_mlf(str(libri5 / "dev.mlf"))
    ]
    for sentence, logs in zip(sentences, table_logs(model, sentences), strict=True):
        wanted = [score for score, _, _ in oracle.full_scores(" ".join(sentence))]
        assert np.divide(logs, math.log(10)) == pytest.approx(wanted, abs=1e-5)
