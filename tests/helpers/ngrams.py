"""Small random back-off models, as a dict from each n-gram to its two base-10 logarithms."""

import math
from itertools import product

from svmhtk.formats.arpa import ArpaFile

DIGITS = ["AÑO", "CERO", "CINCO", "CUATRO", "DOS", "NUEVE", "OCHO", "SEIS", "SIETE", "TRES", "UNO"]


def digit_bigram(words=DIGITS, marks=("<s>", "</s>")):
    """The text of an ARPA file for the reference task."""
    unigrams = [
        f"-99 {marks[0]} -0.1",
        f"-0.8 {marks[1]}",
        *(f"-1.1 {word} -0.2" for word in words),
    ]
    bigrams = [f"-0.6 {first} {second}" for first, second in zip(words, words[3:], strict=False)]
    header = ["\\data\\", f"ngram 1={len(unigrams)}", f"ngram 2={len(bigrams)}"]
    return "\n".join([*header, "\\1-grams:", *unigrams, "\\2-grams:", *bigrams, "\\end\\", ""])


def random_ngrams(rng, words, order, closed=False):
    """Unless they are ``closed``, an n-gram's prefix and suffix may be missing.

    The numbers are not normalised, so backing off is often better than the n-gram that forbids it.
    """
    ngrams = {}
    for length in range(1, order + 1):
        for ngram in product(["<s>", *words, "</s>"], repeat=length):
            if "<s>" in ngram[1:] or "</s>" in ngram[:-1]:
                continue
            if closed and length > 1 and not (ngram[:-1] in ngrams and ngram[1:] in ngrams):
                continue
            if length == 1 or rng.random() < 0.45:
                has_back_off = length < order and ngram[-1] != "</s>" and rng.random() < 0.7
                back_off = round(rng.uniform(-1, 0.3), 3) if has_back_off else None
                ngrams[ngram] = (round(rng.uniform(-1.5, -0.01), 3), back_off)
    return ngrams


def arpa_text(ngrams):
    orders = range(1, max(map(len, ngrams)) + 1)
    lines = ["\\data\\", *(f"ngram {n}={sum(len(g) == n for g in ngrams)}" for n in orders)]
    for order in orders:
        lines += ["", f"\\{order}-grams:"]
        for ngram, (log_probability, back_off) in ngrams.items():
            if len(ngram) == order:
                last = "" if back_off is None else f"\t{back_off}"
                lines.append(f"{log_probability}\t{' '.join(ngram)}{last}")
    return "\n".join([*lines, "", "\\end\\", ""])


def as_arpa(ngrams):
    return ArpaFile("lm", arpa_text(ngrams).encode())


def log_probability(ngrams, history, word):
    """ln P(word | history), by the format's definition."""
    history = tuple(history)
    if (*history, word) in ngrams:
        return ngrams[(*history, word)][0] * math.log(10)
    back_off = ngrams.get(history, (0, 0))[1] or 0
    if len(history) >= max(map(len, ngrams)):
        back_off = 0
    return back_off * math.log(10) + log_probability(ngrams, history[1:], word)


def sentence_logs(ngrams, words):
    """The log probability of each word, and then of the sentence's end."""
    marked = ["<s>", *words, "</s>"]
    return [log_probability(ngrams, marked[:n], marked[n]) for n in range(1, len(marked))]
