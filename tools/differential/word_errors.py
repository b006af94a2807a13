"""Cases for HResults and results."""

import re
from random import Random

from cases import Answer, Case, Deliberate, Pair, as_config, as_options, some_of

WORDS = ["a", "A", "be", "sil", "sp", "x-a+y", "be+z", "LONGERWORD"]
FLAGS: dict[str, list[object]] = {
    "-s": [""],
    "-c": [""],
    "-f": [""],
    "-t": [""],
    "-p": [""],
    "-d": [2, 3],
    "-k": ["*/%%*", "*_%.*", "%%%%%%%%%%*"],
    "-z": ["sp", "none"],
    "-n": [""],
    "-h": [""],
    "-a": ["PHRASE"],
    "-b": ["PHONE"],
    "-m": [1, 3],
    "-u": [2.0],
    "-g": ["HTK"],
    "-G": ["HTK"],
    "-X": ["lab"],
    "-L": ["labels"],
}
KEYS: dict[str, list[object]] = {
    "STRIPCONTEXT": ["T", "F"],
    "IGNORECASE": ["T", "F"],
    "SPEAKERMASK": ["*/%%*"],
}


def generate(rng: Random) -> Case:
    words = rng.sample(WORDS, rng.randrange(2, 7))
    said, heard = ["#!MLF!#"], ["#!MLF!#"]
    for number in range(rng.randrange(1, 5)):
        name = f"s{rng.randrange(3)}_{number}"
        reference = rng.choices(words, k=rng.randrange(1, 9))
        said += [f'"*/{name}.lab"', *_lines(rng, reference), "."]
        heard.append(f'"folder/{name}.rec"')
        for alternative in range(rng.choice([1, 1, 1, 3])):
            heard += ["///"] * bool(alternative) + _lines(rng, _misheard(rng, reference, words))
        heard.append(".")
    options = as_options(some_of(rng, FLAGS, 0.2))
    for _ in range(rng.choice([0, 0, 1, 2, 3])):
        options.append(["-e", rng.choice(["???", *words]), rng.choice(words)])
    return Case(
        texts={
            "said": said,
            "heard": heard,
            "list": [*WORDS, "BE", "SIL", "SP", "X-A+Y", "BE+Z"],
            "conf": as_config(some_of(rng, KEYS, 0.1)),
        },
        options=[*options, ["-C", "conf"], ["-I", "said"]],
        arguments=["list", "heard"],
    )


def _misheard(rng: Random, reference: list[str], words: list[str]) -> list[str]:
    heard = []
    for word in reference:
        heard += rng.choice([[word]] * 4 + [[], [rng.choice(words)], [word, rng.choice(words)]])
    return heard or [rng.choice(words)]


def _lines(rng: Random, words: list[str]) -> list[str]:
    form = rng.choice(["{word}", "{start} {end} {word}", "{start} {end} {word} -1.5"])
    return [
        form.format(word=word, start=100 * n, end=100 * n + 100) for n, word in enumerate(words)
    ]


def _report(answer: Answer) -> list[str]:
    """Leave out the date, and the line that we add."""
    lines = [line.rstrip() for line in answer.printed.splitlines()]
    return [line for line in lines if not re.search("Date:|Analysis at|^95% interval", line)]


def compare(case: Case, theirs: Answer, ours: Answer) -> str | None:
    if re.search(r'rec"\n\.$', "\n".join(case.texts["heard"]), re.MULTILINE):
        return Deliberate("HResults does not count an empty hypothesis")
    for wanted, found in zip(
        [*_report(theirs), "the end"], [*_report(ours), "the end"], strict=False
    ):
        if wanted != found:
            return f"{found!r} for {wanted!r}"
    return None


def is_void(case: Case, theirs: Answer) -> str | None:
    return (
        "HResults divides by zero words"
        if "nan" in theirs.printed or "inf" in theirs.printed
        else None
    )


PAIR = Pair("HResults", "results", generate, compare, is_void)
