"""The results of live recognition, each of which ``listen`` writes as one line of JSON."""

import json
from typing import NamedTuple

from svmhtk.formats.text import legible


class Result(NamedTuple):
    """What was heard. Times are in seconds from the start of the stream."""

    text: str  # empty if the speech was rejected
    final: bool  # otherwise the next result replaces this one
    start: float
    end: float
    confidence: float  # from 0 to 1


def format_result(result: Result) -> str:
    """Return the line of one result."""
    shown = result._replace(text=legible(result.text), confidence=round(result.confidence, 4))
    return json.dumps(shown._asdict(), ensure_ascii=False)
