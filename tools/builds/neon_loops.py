"""Check that the hot loops of an AArch64 build are NEON's fused multiply-adds, on registers.

A loop that kept a sum in memory would have to store it, so none may store a vector on the stack.
"""

import argparse
import re
import subprocess
from collections.abc import Iterator
from typing import NamedTuple

# The functions into which compilers put each loop, and the sums that it has by simd.h.
HOT_LOOPS = {
    "Kernel values": ("sum_tile|evaluate_tile", 16),
    "Margins": ("sum_tile|evaluate_tile", 8),
    "Cholesky factorisation": ("factorise|apply_rule|couple_lanes", 16),
    "Projection": (r"\dproject$", 12),
    "Low-rank scores": ("LowRankBlock_fill", 12),
    "Kernel rows of SMO": ("compute_rows", 8),
}
_LEAST_FUSED = 4  # of any other loop that is checked for spills

_FUNCTION = re.compile(r"^[0-9a-f]+ <(.+)>:$", re.MULTILINE)
_INSTRUCTION = re.compile(r"^ +([0-9a-f]+):\t(.*)$", re.MULTILINE)
_BRANCH = re.compile(r"(?:b|b\.\w+|cbn?z|tbn?z)\t(?:.*, )?([0-9a-f]+) <")
_FUSED = re.compile(r"fml[as]\tv\d+\.(4s|2d)")
_SPILL = re.compile(r"st(r|p|ur)\tq.*\[(sp|x29)")
_PREFETCH = "prfm"  # which marks Winograd's loop in margins.pxi. Only AMD's processors run that.


class Loop(NamedTuple):
    """The counts of one innermost loop."""

    function: str
    instructions: int
    fused: int
    spills: int


def loops_of(function: str, listing: str) -> Iterator[Loop]:
    """Yield each stretch whose only branch leads back to its start."""
    since_branch: list[tuple[int, str]] = []
    for address, text in _INSTRUCTION.findall(listing):
        since_branch.append((int(address, 16), text))
        if branch := _BRANCH.match(text):
            start = int(branch[1], 16)
            body = [text for address, text in since_branch if address >= start]
            is_loop = since_branch[0][0] <= start <= since_branch[-1][0]
            if is_loop and not any(text.startswith(_PREFETCH) for text in body):
                fused, spills = (len(list(filter(form.match, body))) for form in (_FUSED, _SPILL))
                yield Loop(function, len(body), fused, spills)
            since_branch = []


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module", help="simd_baseline's .so file, with its symbols")
    command = ["aarch64-linux-gnu-objdump", "-d", "--no-show-raw-insn", parser.parse_args().module]
    _, *parts = _FUNCTION.split(subprocess.check_output(command, text=True))
    functions = zip(parts[::2], parts[1::2], strict=True)
    loops = [loop for name, listing in functions for loop in loops_of(name, listing)]

    print("| Loop | Instructions | Fused multiply-adds | Spills |\n" + "|---" * 4 + "|")
    for title, (names, sums) in HOT_LOOPS.items():
        found = [loop for loop in loops if re.search(names, loop.function) and loop.fused == sums]
        if not found:
            raise SystemExit(f"{title}: no loop has {sums} fused multiply-adds")
        loop = min(found, key=lambda loop: loop.instructions)
        print(f"| {title} | {loop.instructions} | {loop.fused} | {loop.spills} |")
    checked = [loop for loop in loops if loop.fused >= _LEAST_FUSED]
    if spilling := [loop for loop in checked if loop.spills]:
        raise SystemExit("\n".join(f"spills: {loop}" for loop in spilling))
    print(f"None of the {len(checked)} loops with {_LEAST_FUSED} or more of them spills.")


if __name__ == "__main__":
    main()
