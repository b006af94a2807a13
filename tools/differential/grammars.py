"""Cases for HParse and grammar. Two networks are the same if they accept the same words."""

import re
import tempfile
from pathlib import Path
from random import Random

from cases import OUT, Answer, Case, Deliberate, Pair

from svmhtk.errors import SvmhtkError
from svmhtk.formats.slf import read_slf

WORDS = ["A", "b", "CEE", "d2", "e-f", "don't", "SENT_END", "g.h"]
BRACKETS = [("(", ")"), ("(", ")"), ("[", "]"), ("{", "}"), ("<", ">")]
LONGEST = 5  # words in the sequences that are compared


def generate(rng: Random) -> Case:
    names, lines = list(rng.sample(WORDS, 4)), []
    for number in range(rng.randrange(3)):
        lines.append(f"$v{number} = {_expression(rng, names, depth=2)};")
        names.append(f"$v{number}")
    if rng.random() < 0.2:
        lines.append("/* a comment */")
    lines.append(f"({_expression(rng, names, depth=3)})")
    return Case(texts={"grammar": lines}, options=[], arguments=["grammar", OUT])


def _expression(rng: Random, names: list[str], depth: int) -> str:
    def factor() -> str:
        if depth == 0 or rng.random() < 0.6:
            return rng.choice(names)
        opening, closing = rng.choice(BRACKETS)
        return f"{opening} {_expression(rng, names, depth - 1)} {closing}"

    sequences = (
        " ".join(factor() for _ in range(rng.choice([1, 1, 2, 3])))
        for _ in range(rng.choice([1, 1, 2, 3]))
    )
    return rng.choice([" | ", "|"]).join(sequences)


def _sequences(network: bytes) -> set[tuple[str, ...]]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, OUT).write_bytes(network)
        lattice = read_slf(f"{folder}/{OUT}")
    start, end = lattice.terminals()
    following: list[list[int]] = [[] for _ in lattice.nodes]
    for link in lattice.links:
        following[link.start].append(link.end)
    seen: set[tuple[int, tuple[str, ...]]] = set()
    waiting: list[tuple[int, tuple[str, ...]]] = [(start, ())]
    while waiting:
        node, words = waiting.pop()
        if word := lattice.nodes[node].word:
            words = (*words, word)
        if len(words) <= LONGEST and (node, words) not in seen:
            seen.add((node, words))
            waiting += [(target, words) for target in following[node]]
    return {words for node, words in seen if node == end}


def _as_pattern(lines: list[str]) -> re.Pattern[str]:
    """Return the grammar as a regular expression, to judge between the two networks."""
    marks = {"(": "(?:", "[": "(?:", "{": "(?:", "<": "(?:", "|": "|"}
    marks |= {")": ")", "]": ")?", "}": ")*", ">": ")+"}
    for line in lines:
        name, _, body = line.removeprefix("/* a comment */").rpartition(" = ")
        tokens = re.findall(r"[][(){}<>|]|[^][(){}<>|; ]+", body)
        marks[name] = (
            "(?:" + "".join(marks.get(token) or re.escape(f"{token} ") for token in tokens) + ")"
        )
    return re.compile(marks[""])


def compare(case: Case, theirs: Answer, ours: Answer) -> str | None:
    wanted, found = _sequences(theirs.written), _sequences(ours.written)
    if wanted == found:
        return None
    pattern = _as_pattern(case.texts["grammar"])
    for words in sorted(wanted ^ found, key=len):
        if bool(pattern.fullmatch("".join(f"{word} " for word in words))) == (words in wanted):
            return f"only {'HParse' if words in wanted else 'we'} accept {' '.join(words)!r}"
    return Deliberate("HParse's network is not that of the grammar")


def is_void(case: Case, theirs: Answer) -> str | None:
    try:
        _sequences(theirs.written)
    except SvmhtkError:
        return "HParse's network has no single start and end"
    return None


PAIR = Pair("HParse", "grammar", generate, compare, is_void)
