import itertools
import math
import random
import re

import pytest
from helpers.random_systems import build_network
from oracles import accepted_sequences

from svmhtk.decoding.grammar_compiler import compile_grammar
from svmhtk.formats.dictionary import Dictionary, Pronunciation
from svmhtk.formats.grammar import read_grammar
from svmhtk.formats.slf import read_slf
from svmhtk.hmm.topology import left_to_right


def random_expression(rng, depth):
    """The same language in HParse's notation and as a regular expression."""
    if depth == 0 or rng.random() < 0.15:
        return (rng.choice("abc"),) * 2
    texts, patterns = zip(
        *(random_expression(rng, depth - 1) for _ in range(rng.randint(1, 3))), strict=True
    )
    joint = rng.choice(["", "|"])
    opening, closing, suffix = rng.choice(["() ", "() ", "[]?", "{}*", "<>+"])
    text = f"{opening} {f' {joint} '.join(texts)} {closing}"
    return text, f"(?:{joint.join(patterns)}){suffix.strip()}"


def test_random_grammars_against_regular_expressions(write):
    candidates = [words for n in range(5) for words in itertools.product("abc", repeat=n)]
    dictionary = Dictionary("", {w: [Pronunciation(w, w, 1.0, (w,), "")] for w in "abc"})
    for seed in range(200):
        text, pattern = random_expression(random.Random(seed), 3)
        lattice = compile_grammar(read_grammar(write("gram", f"( {text} )")))
        wanted = {words for words in candidates if re.fullmatch(pattern, "".join(words))}
        assert accepted_sequences(lattice, 4) == wanted, text
        build_network(lattice, dictionary, left_to_right("abc", ""))  # refuses empty cycles


@pytest.mark.parametrize(
    ("text", "sequences"),
    [
        ("(A B|C)", ["A B", "C"]),
        ("$x=A;$y=$x $x;$x=B;($y $x)", ["A A B"]),
        ("/* a\n( comment */ (A%out B%% C/D)", ["A B C /D"]),
        (r"(it's \(x\) #1 U$S 'em 5)", ["it's (x) #1 U$S 'em 5"]),
        ("([A])", ["", "A"]),
    ],
)
def test_notation(svmhtk, write, text, sequences):
    svmhtk("grammar", write("gram", text), "net")
    assert accepted_sequences(read_slf("net"), 9) == {tuple(s.split()) for s in sequences}


def test_a_large_loop_stays_linear_and_can_have_probabilities(svmhtk, write):
    words = "|".join(f"w{number}" for number in range(2000))
    svmhtk("grammar", "-l", write("gram", f"$w = {words}; ( < $w > )"), "net")
    links = read_slf("net").links
    assert len(links) < 3 * 2000 + 10
    assert sum(math.exp(k.language) for k in links if k.start == 0) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(
    ("text", "phrases"),
    [
        ("$a = A;\n( $b )", ["gram:2", "defined earlier", "'$b'"]),
        ("$a = A $a;\n( $a )", ["gram:1", "defined earlier"]),
        ("$a = A\n$b = B;\n( $a )", ["gram:2"]),
        ("( A | )", ["gram:1", "found ')'"]),
        ("( A [ B )", ["expected ']'"]),
        ("( A", ["expected ')'", "end of the file"]),
        ("( A );", ["found ';'"]),
        ("( A /* B )", ["never closed"]),
        ("( << A >> )", ["context-dependent"]),
        ("(" * 999 + "A" + ")" * 999, ["nesting"]),
        ("$a = A;" + "$a = [ $a ];" * 999 + "( $a )", ["nesting"]),
        ("$a = A;" + "$a = $a $a;" * 60 + "( $a )", ["words once expanded"]),
    ],
    ids=range(12),
)
def test_bad_grammars(refused, write, text, phrases):
    refused(["grammar", write("gram", text), "net"], *phrases)
