"""Binary MMFs (HTK's -B), respelt as text so that one parser reads both.

Macro headers and some tags are text already. The others are a colon and a code byte, followed
by big-endian int16 counts and float32 values.
"""

import re
import struct

from svmhtk.errors import mismatch
from svmhtk.storage.encoding import from_bytes

# Each code's tag and values: h a count, f a number, and H, F or S as many counts or numbers as
# the first count says, or its square.
_TAGS = {
    0: ("BeginHMM", ""), 2: ("EndHMM", ""), 3: ("NumMixes", "h"), 4: ("NumStates", "h"),
    5: ("StreamInfo", "hH"), 6: ("VecSize", "h"), 7: ("NullD", ""), 12: ("DiagC", ""),
    15: ("State", "h"), 17: ("Mixture", "hf"), 18: ("Stream", "h"), 20: ("Mean", "hF"),
    21: ("Variance", "hF"), 24: ("GConst", "f"), 27: ("TransP", "hS"), 110: ("RClass", "h"),
    19: ("SWeights", "hF"), 119: ("HmmSetId", ""),
}  # fmt: skip
# The parser refuses these by name.
_REFUSED = {
    8: "PoissonD", 9: "GammaD", 11: "GenD", 13: "FullC", 14: "XformC", 16: "TMix",
    22: "InvCovar", 25: "Duration", 26: "InvDiagC", 28: "DProb", 29: "LLTC", 30: "LLTCovar",
}  # fmt: skip
_PIECE = re.compile(
    rb"""\s*(?P<piece>:(?P<code>.)|(?P<text>"(?:[^"\\\n]|\\[^\n])*"|[^\s:]+|:))""", re.DOTALL
)


def is_binary_mmf(data: bytes) -> bool:
    """Tell whether a file's contents are a binary MMF.

    Every count in one has a zero byte. So has UTF-16 text, but that starts otherwise.
    """
    return b"\0" in data and bool(re.match(rb"\s*(~[a-zA-Z]|:\0)", data))


def as_text(data: bytes, path: str) -> tuple[str, list[int]]:
    """Return the MMF as text, and the byte at which each of its lines starts in ``data``."""
    lines, starts, at = [], [], 0
    while piece := _PIECE.match(data, at):
        starts.append(piece.start("piece"))
        at = piece.end()
        if piece["text"]:
            lines.append(from_bytes(piece["text"]))
            continue
        code = piece["code"][0]
        if code not in _TAGS:
            lines.append(f"<{_REFUSED.get(code, f'code_{code}')}>")
            break
        tag, kinds = _TAGS[code]
        values: list[float] = []
        for kind in kinds:
            count = _value_count(kind, values)
            layout = struct.Struct(f">{count}{'h' if kind in 'hH' else 'f'}")
            if at + layout.size > len(data):
                found = f"{len(data) - at} (truncated file)"
                raise mismatch(f"{path}: byte {at}", f"{layout.size} bytes for <{tag}>", found)
            values += layout.unpack_from(data, at)
            at += layout.size
        lines.append(" ".join([f"<{tag}>", *map(repr, values)]))
    return "\n".join(lines), starts


def _value_count(kind: str, earlier_values: list[float]) -> int:
    """Return how many values one letter of ``_TAGS`` stands for."""
    if kind.islower():
        return 1
    size = max(0, int(earlier_values[0]))
    return size * size if kind == "S" else size
