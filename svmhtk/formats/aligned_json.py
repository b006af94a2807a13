"""An alignment as JSON, with every word of the transcript."""

import json
import re
from collections.abc import Iterable

from svmhtk.formats.alignments import AlignedRecording
from svmhtk.formats.doubts import find_doubts
from svmhtk.formats.text import legible

_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_encode = json.JSONEncoder(ensure_ascii=False).encode


def json_lines(recording: AlignedRecording) -> list[str]:
    """Return one object, with all the speakers' words in the order of their times.

    Each word is encoded alone, on its own line, since ``indent`` would rule out the fast encoder.
    """
    words = (
        word._asdict()
        | {"phones": [phone._asdict() for phone in word.phones], "speaker": turn.tier}
        for word, _, turn in recording.in_order
    )
    lines = [
        "{",
        f' "recording": {_encode(recording.name)},',
        f' "seconds": {_encode(recording.seconds)},',
        f' "words": {_array(words)},',
        f' "doubts": {_array(doubt._asdict() for doubt in find_doubts(recording))}',
        "}",
    ]
    # A byte that is not UTF-8 is shown as \xff, whose backslash JSON needs doubled.
    return [_STRAY_BYTE.sub(lambda byte: "\\" + legible(byte[0]), line) for line in lines]


def _array(objects: Iterable[object]) -> str:
    lines = ",\n".join(f"  {_encode(value)}" for value in objects)
    return f"[\n{lines}\n ]" if lines else "[]"
