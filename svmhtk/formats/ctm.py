"""NIST's time-marked words, as sclite reads them: ``file channel start duration word``.

A sixth column, if there is one, is the confidence.
"""

import os
import re
from collections.abc import Sequence

from svmhtk.formats.labels import HtkLabel
from svmhtk.storage.encoding import to_bytes

NO_WORDS = ";; no words in "  # a comment, so that merge can tell this from a missing utterance


def ctm_name(name: str) -> str:
    """Return an utterance's name in a CTM file: its file name without folder or extension."""
    return _one_field(os.path.splitext(os.path.basename(name))[0])


def ctm_order(line: str) -> bytes:
    """Return the key of a line's utterance. sclite needs them in the order of their bytes."""
    return to_bytes(line.removeprefix(NO_WORDS).partition(" ")[0])


def format_ctm(
    name: str, words: Sequence[HtkLabel], confidences: Sequence[float | None]
) -> list[str]:
    """Return the lines of one utterance."""
    lines = []
    for word, confidence in zip(words, confidences, strict=True):
        start, end = (word.start or 0) / 1e7, (word.end or 0) / 1e7
        line = f"{ctm_name(name)} 1 {start:.3f} {end - start:.3f} {_one_field(word.name)}"
        lines.append(line if confidence is None else f"{line} {confidence:.4f}")
    return lines or [NO_WORDS + ctm_name(name)]


def _one_field(text: str) -> str:
    """Replace white space with underscores, since the format has no quoting."""
    return re.sub(r"\s", "_", text, flags=re.ASCII)
