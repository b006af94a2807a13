"""Run four verbs beside HCopy, HParse, HVite and HResults, on small inputs from a seeded generator.

HTK's tools must be on PATH. Each difference is made as small as it can be, and then printed.
"""

import argparse
import base64
import gzip
import json
from collections import Counter
from dataclasses import asdict
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

import decoding
import features
import grammars
import word_errors
from cases import Answer, Case, Deliberate, Pair, answer_of_htk, our_answer, shrunk

PAIRS = {module.PAIR.verb: module.PAIR for module in (features, grammars, decoding, word_errors)}


def difference(pair: Pair, case: Case, theirs: Answer) -> str | None:
    """Return how our answer differs from HTK's, which is a usable one."""
    ours = our_answer(pair, case)
    if not ours.succeeded:
        return f"a refusal: {ours.messages.strip()}"
    return pair.compare(case, theirs, ours)


def _void_reason(pair: Pair, case: Case, theirs: Answer) -> str | None:
    return pair.is_void(case, theirs) if theirs.succeeded else "HTK refuses it"


def _show(pair: Pair, case: Case, number: int, found: str) -> None:
    def outcome(smaller: Case) -> str | None:
        theirs = answer_of_htk(pair, smaller)
        return None if _void_reason(pair, smaller, theirs) else difference(pair, smaller, theirs)

    def still_differs(smaller: Case) -> bool:
        other = outcome(smaller)
        is_like = other is not None and other.startswith("a refusal") == found.startswith(
            "a refusal"
        )
        return is_like and not isinstance(other, Deliberate)

    case = shrunk(case, still_differs)
    print(f"=== {pair.verb}, case {number}: {outcome(case)}\n{case}\n", flush=True)


def try_pair(pair: Pair, args: argparse.Namespace) -> tuple[int, list[tuple[Case, Answer]]]:
    """Go on until HTK has accepted enough. Return the count of differences, and the rest."""
    outcomes: Counter[str] = Counter()
    seen, covered = set(), set()
    agreed: list[tuple[Case, Answer]] = []
    for number in count():
        if len(agreed) + outcomes["unexplained"] == args.cases:
            break
        case = pair.generate(Random(f"{args.seed} {number}"))
        if repr(case) in seen:
            continue
        seen.add(repr(case))
        theirs = answer_of_htk(pair, case)
        if reason := _void_reason(pair, case, theirs):
            outcomes[f"passed over, as {reason}"] += 1
        elif isinstance(found := difference(pair, case, theirs), Deliberate):
            outcomes[f"on purpose, as {found}"] += 1
        elif found:
            outcomes["unexplained"] += 1
            if outcomes["unexplained"] <= args.show:
                _show(pair, case, number, found)
        else:
            agreed.append((case, theirs))
            covered |= {option[0] for option in case.options}
            covered |= {line.split()[0] for line in case.texts.get("conf", ())}
    print(f"{pair.verb}: {len(agreed)} the same, {outcomes.pop('unexplained', 0)} unexplained")
    for outcome, times in outcomes.most_common():
        print(f"  {times} {outcome}")
    print("  covered:", *sorted(covered), flush=True)
    return args.cases - len(agreed), agreed


def write_record(path: Path, agreed: dict[str, list[tuple[Case, Answer]]]) -> None:
    """Keep some cases with HTK's answers, for the tests."""
    record = {
        verb: [[asdict(case), answer.written, answer.printed] for case, answer in answers]
        for verb, answers in agreed.items()
    }
    text = json.dumps(record, default=lambda data: base64.b64encode(data).decode())
    path.write_bytes(gzip.compress(text.encode(), mtime=0))


def read_record(path: Path, verb: str) -> list[tuple[Case, Answer]]:
    """Return what ``write_record`` kept of one verb."""

    def restored(fields: dict[str, Any]) -> Case:
        binaries = {name: base64.b64decode(text) for name, text in fields.pop("binaries").items()}
        return Case(binaries=binaries, **fields)

    return [
        (restored(fields), Answer(True, base64.b64decode(written), printed))
        for fields, written, printed in json.loads(gzip.decompress(path.read_bytes()))[verb]
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--verb", action="append", choices=list(PAIRS), help="(all)")
    parser.add_argument("--cases", type=int, default=2000, help="that HTK accepts, for each (2000)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", type=int, default=3, help="differences for each verb (3)")
    parser.add_argument("--record", type=Path, metavar="FILE", help="keep the cases that agree")
    args = parser.parse_args()
    results = {verb: try_pair(PAIRS[verb], args) for verb in args.verb or PAIRS}
    if args.record:
        write_record(args.record, {verb: agreed for verb, (_, agreed) in results.items()})
    raise SystemExit(any(unexplained for unexplained, _ in results.values()))


if __name__ == "__main__":
    main()
