"""Seeded damage to the bytes of a file."""

import re
from random import Random

_ODD_FIELDS = [
    b"", b"0", b"-1", b"1e999", b"nan", b"2147483648", b"99999999999999999999", b"1e-320", b"0.5",
    b'"', b"'", b"\\", b"\\777", b"\xff", b"\0", b"\n", b"<", b"[", b"(", b"=", b"$", b".", b"///",
    "\u0663\u00b2".encode(),
]  # fmt: skip
_ODD_WORDS = [
    bytes(4),
    b"\xff" * 4,
    b"\x7f\xff\xff\xff",
    b"\xff\xff\xff\x7f",
    b"\0\0\0\1",
    b"\x7f\xc0\0\0",
]
_HEADER_BYTES = 96


def mutated(data: bytes, rng: Random) -> bytes:
    """Return the bytes after one to three random edits."""
    for _ in range(rng.choice([1, 1, 2, 3])):
        data = rng.choice(_SLIPS)(data or b"\n", rng)
    return data


def _place(data: bytes, rng: Random) -> int:
    """Choose an offset. Half of them lie in the header."""
    return rng.randrange(len(data) if rng.random() < 0.5 else min(len(data), _HEADER_BYTES))


def _flip_a_bit(data: bytes, rng: Random) -> bytes:
    at = _place(data, rng)
    return data[:at] + bytes([data[at] ^ 1 << rng.randrange(8)]) + data[at + 1 :]


def _overwrite_a_word(data: bytes, rng: Random) -> bytes:
    at = _place(data, rng) // 2 * 2
    return data[:at] + rng.choice(_ODD_WORDS) + data[at + 4 :]


def _cut_short(data: bytes, rng: Random) -> bytes:
    return data[: _place(data, rng)]


def _drop_or_repeat_bytes(data: bytes, rng: Random) -> bytes:
    first = _place(data, rng)
    end = first + rng.randrange(1, 40)
    return data[:first] + data[first:end] * rng.choice([0, 2, 300]) + data[end:]


def _change_a_field(data: bytes, rng: Random) -> bytes:
    fields = list(re.finditer(rb"[^\s=:,]+", data[:20_000]))
    if not fields:
        return data
    field = rng.choice(fields)
    other = rng.choice(_ODD_FIELDS) if rng.random() < 0.7 else rng.choice(fields)[0]
    return data[: field.start()] + other + data[field.end() :]


def _move_a_line(data: bytes, rng: Random) -> bytes:
    lines = data.split(b"\n")
    line = lines.pop(rng.randrange(len(lines)))
    for _ in range(rng.randrange(3)):
        lines.insert(rng.randrange(len(lines) + 1), line)
    return b"\n".join(lines)


_SLIPS = [
    _flip_a_bit,
    _overwrite_a_word,
    _cut_short,
    _drop_or_repeat_bytes,
    _change_a_field,
    _change_a_field,
    _move_a_line,
]
