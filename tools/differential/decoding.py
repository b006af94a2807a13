"""Cases for HVite and decode: small Gaussian systems, with networks or transcripts."""

import re
import struct
from collections import Counter, defaultdict
from itertools import groupby, product
from random import Random

from cases import OUT, Answer, Case, Deliberate, Pair, as_config, as_options, some_of

PHONES = ["a", "b", "c"]
WORDS = ["ONE", "two", "O'CLOCK", "4TH", "AÑO"]
USER = 9
FLAGS: dict[str, list[object]] = {
    "-m": [""],
    "-f": [""],
    "-p": [-4.5, 1.0],
    "-s": [0.0, 3.0],
    "-r": [0.0, 2.0],
    "-t": [40.0, 1000.0],
    "-o": ["S", "T", "ST", "W", "N", "C", "X", "SW", "M"],
    "-l": ["*", "folder"],
    "-y": ["lab"],
    "-v": [6.0, 30.0],
    "-u": [1000],
}
HARMLESS: dict[str, list[object]] = {
    "-c": [5.0],
    "-B": [""],
    "-F": ["HTK"],
    "-G": ["HTK"],
    "-P": ["HTK"],
}
KEYS: dict[str, list[object]] = {
    "ALLOWCXTEXP": ["T", "F"],
    "FORCECXTEXP": ["T", "F"],
    "CFWORDBOUNDARY": ["T", "F"],
    "NONUMESCAPES": ["T", "F"],
    "FORCEOUT": ["T", "F"],
}


def generate(rng: Random) -> Case:
    contexts = rng.choice(["none", "none", "within words", "across words"])
    settings = some_of(rng, KEYS, 0.2)
    if contexts == "across words":
        settings |= {"FORCECXTEXP": "T", "ALLOWXWRDEXP": "T"}
    mmf, listed = _hmms(rng, contexts)
    words = rng.sample(WORDS, rng.randrange(2, 5))
    texts = {
        "mmf": mmf,
        "list": listed,
        "dict": _dictionary(rng, words),
        "conf": as_config(settings),
    }
    options = as_options(some_of(rng, FLAGS, 0.25) | some_of(rng, HARMLESS, 0.05))
    if rng.random() < 0.5:
        texts["net"] = _network(rng, words)
        options += [["-w", "net"], *as_options(some_of(rng, {"-n": [2, 4, "3 2", "4 3"]}, 0.2))]
    else:
        said = rng.choices(words, k=rng.randrange(1, 4))
        texts["said"] = ["#!MLF!#", '"*/u.lab"', *said, "."]
        options += [["-I", "said"], *as_options(some_of(rng, {"-a": [""]}, 0.8))]
        if contexts == "across words" or rng.random() < 0.3:
            options.append(["-b", "SIL"])
    count = rng.randrange(12, 45)
    features = struct.pack(f">iihH{2 * count}f", count, 100000, 8, USER, *_numbers(rng, 2 * count))
    return Case(
        texts=texts,
        binaries={"u.fea": features},
        options=[*options, ["-C", "conf"]],
        arguments=["-T", "1", "-H", "mmf", "-i", OUT, "dict", "list", "./u.fea"],
    )


def _numbers(rng: Random, count: int, low: float = -2, high: float = 2) -> list[float]:
    return [round(rng.uniform(low, high), 3) for _ in range(count)]


def _shares(rng: Random, weights: list[float]) -> list[str]:
    weights = [weight * rng.uniform(0.3, 1) for weight in weights]
    return [f"{weight / sum(weights):.6f}" for weight in weights]


def _state(rng: Random) -> str:
    def gaussian() -> str:
        return "<Mean> 2 {} {} <Variance> 2 {} {}".format(*_numbers(rng, 2), *_numbers(rng, 2, 0.5))

    if rng.random() < 0.7:
        return gaussian()
    weights = enumerate(_shares(rng, [1, 1]), start=1)
    return "<NumMixes> 2 " + " ".join(
        f"<Mixture> {n} {weight} {gaussian()}" for n, weight in weights
    )


def _hmm(rng: Random, name: str) -> str:
    """Return a line. It may have skips, a way back and a tied state, and sp is a tee."""
    size = 3 if name == "sp" else rng.randrange(3, 6)
    text = f'~h "{name}" <BeginHMM> <NumStates> {size}'
    for state in range(2, size):
        text += f" <State> {state} " + ('~s "tied"' if rng.random() < 0.1 else _state(rng))
    text += f" <TransP> {size}"
    for row in range(size - 1):
        weights = [float(to == row + 1 or to == row > 0) for to in range(size)]
        if row + 2 < size and (name == "sp" or (size > 3 and rng.random() < 0.25)):
            weights[row + 2] = 1
        if row > 1 and rng.random() < 0.15:
            weights[1] = 1
        text += " " + " ".join(_shares(rng, weights))
    return text + " 0" * size + " <EndHMM>"


def _hmms(rng: Random, contexts: str) -> tuple[list[str], list[str]]:
    names = [*PHONES, "sil", "sp"]
    listed = list(names)
    sides = {"none": [], "within words": ["", *PHONES], "across words": ["sil", *PHONES]}[contexts]
    for left, phone, right in product(sides, PHONES, sides):
        name = (left and f"{left}-") + phone + (right and f"+{right}")
        if name != phone and rng.random() < 0.3:
            names.append(name)
            listed.append(name)
        elif name != phone:
            listed.append(f"{name} {rng.choice([other for other in names if other != 'sp'])}")
    mmf = ["~o <VecSize> 2 <USER>", f'~s "tied" {_state(rng)}']
    return mmf + [_hmm(rng, name) for name in names], listed


def _dictionary(rng: Random, words: list[str]) -> list[str]:
    lines = [rng.choice(["SIL [] sil", "SIL sil"])]
    for word in words:
        variants = {
            " ".join(rng.choices(PHONES, k=rng.randrange(1, 4)))
            for _ in range(rng.choice([1, 1, 2]))
        }
        for phones in sorted(variants):
            output = rng.choice(["", "", "", "[]", "[other]"])
            probability = rng.choice(["", "", "0.3", "1.0"])
            lines.append(f"{word} {output} {probability} {phones} {rng.choice(['', 'sp'])}")
    return lines


def _network(rng: Random, words: list[str]) -> list[str]:
    """Return SIL, then words that may follow each other through a null node or not, then SIL."""
    nodes = ["SIL", *words, "!NULL", "SIL"]
    junction, end = len(nodes) - 2, len(nodes) - 1
    links = {(junction, end)}
    for node in range(1, junction):
        links |= {(0, node), (node, junction)}
        links |= {
            link
            for link in [(junction, node), (node, rng.randrange(1, junction))]
            if rng.random() < 0.5
        }
    if rng.random() < 0.3:
        nodes.append("!NULL")
        links.add((end, end + 1))
    lines = [f"N={len(nodes)} L={len(links)}", *(f"I={n} W={word}" for n, word in enumerate(nodes))]
    for number, (start, stop) in enumerate(sorted(links)):
        lines.append(f"J={number} S={start} E={stop} l={rng.uniform(-2, 0):.3f}")
    return lines


def _difference(wanted: str, found: str, tolerance: float) -> str | None:
    """Compare the fields. HVite's sums are in float32, its times included."""
    for their_line, our_line in zip(
        [*wanted.splitlines(), "end"], [*found.splitlines(), "end"], strict=False
    ):
        pairs = zip(
            [*re.split(r"[\s=\]]+", their_line), ""],
            [*re.split(r"[\s=\]]+", our_line), ""],
            strict=False,
        )
        for theirs, ours in pairs:
            numbers = [re.fullmatch(r"-?\d+(\.\d+)?", side) for side in (theirs, ours)]
            allowed = tolerance if "." in theirs else 2 * (len(theirs) > 4)
            if abs(float(theirs) - float(ours)) > allowed if all(numbers) else theirs != ours:
                return f"{our_line!r} for {their_line!r}"
    return None


def _results_in(printed: str) -> str:
    """Return the lines of -T 1 that scripts read, without the count of HTK's own active nodes."""
    lines = re.findall(r"^(?:(?:Aligning )?File: .*|.* frames\] .*\])", printed, re.MULTILINE)
    return "\n".join(lines)


def _names_in(labels: str) -> list[str]:
    """Return the words and models, without their times, scores and states."""
    fields = re.sub(r"\[\d\]", "", labels).split()
    return [
        name
        for name, _ in groupby(field for field in fields if not re.fullmatch(r"[-s\d.]+", field))
    ]


def _has_a_lone_right_context(case: Case) -> bool:
    """Tell whether some phone's model is the same for all its right contexts but one."""
    models: dict[str, list[str]] = defaultdict(list)
    for logical, *physical in map(str.split, case.texts["list"]):
        models[logical.partition("+")[0]] += physical or [logical]
    return any(sorted(Counter(phones).values()) == [1, len(PHONES)] for phones in models.values())


def _has_homophones(case: Case) -> bool:
    sounds = [
        tuple(field for field in line.split()[1:] if field in PHONES) for line in case.texts["dict"]
    ]
    return len(set(sounds)) < len(sounds)


def _without_later_scores(answer: Answer) -> Answer:
    """Drop the models' scores after the first alternative. All else there must still agree."""
    best, mark, later = answer.written.partition(b"\n///\n")
    model_score = rb"(?m)^((?:\d+ \d+ )?(?:s\d+ \S+ )?\S+) -?\d+\.\d+"
    return answer._replace(written=best + mark + re.sub(model_score, rb"\1", later))


def compare(case: Case, theirs: Answer, ours: Answer) -> str | None:
    found = _any_difference(theirs, ours)
    # With -s 0, nothing but HVite's order of work chooses between words that sound alike.
    scores = {re.sub(r".* == ", "", _results_in(side.printed)) for side in (theirs, ours)}
    if found and ["-s", "0.0"] in case.options and len(scores) == 1 and _has_homophones(case):
        return Deliberate("two paths tie")
    crosses_words = "ALLOWXWRDEXP = T" in case.texts["conf"]
    if found and crosses_words and _has_a_lone_right_context(case):
        return Deliberate("HVite overlooks the one right context that has a model of its own")
    traces_models = ["-m"] in case.options or ["-f"] in case.options
    if found and traces_models and not _any_difference(*map(_without_later_scores, (theirs, ours))):
        return Deliberate("HVite ends a later alternative's model with the best token's score")
    return found


def _any_difference(theirs: Answer, ours: Answer) -> str | None:
    if in_trace := _difference(_results_in(theirs.printed), _results_in(ours.printed), 0.11):
        return in_trace
    wanted, found = (side.written.decode(errors="replace") for side in (theirs, ours))
    in_labels = _difference(wanted, found, 0.01)
    # A state that comes twice in a row can share out its frames in any way, at the same score.
    times = [re.findall(r"^(\d+)\d\d ", text, re.MULTILINE) for text in (wanted, found)]
    totals = [float(re.findall(r"frames\] (\S+)", side.printed)[0]) for side in (theirs, ours)]
    is_tie = abs(totals[0] - totals[1]) < 0.00021 and _names_in(wanted) == _names_in(found)
    sums = [sum(map(float, re.findall(r"-?\d+\.\d+", text))) for text in (wanted, found)]
    has_moved = times[0] != times[1] or (
        abs(sums[0] - sums[1]) < 0.01 and wanted.count("[") == found.count("[")
    )
    if in_labels and is_tie and has_moved:
        return Deliberate("two paths tie")
    return in_labels


def is_void(case: Case, theirs: Answer) -> str | None:
    return None if b'"' in theirs.written else "no path survives"


PAIR = Pair("HVite", "decode", generate, compare, is_void)
