"""The phonetic questions in a script for HHEd: ``QS name { pattern, ... }``.

Its other commands are passed over, so the user's own tree.hed or trees file will do.
"""

import re
from typing import NamedTuple

from svmhtk.errors import mismatch
from svmhtk.formats.text import place_in, read_text, unescape

_COMMAND = re.compile(r"^[ \t]*QS\b", re.MULTILINE | re.IGNORECASE)
_QUESTION = re.compile(r"""\s*("[^"\n]*"|'[^'\n]*'|[^\s{]+)\s*\{([^{}]*)\}""")
_PATTERN = re.compile(r""""([^"\n]*)"|'([^'\n]*)'|([^\s,()]+)""")


class Question(NamedTuple):
    """It is true of a model whose name matches any of the patterns, with HTK's * and ?."""

    name: str
    patterns: tuple[str, ...]


def read_questions(path: str) -> list[Question]:
    """Read the QS commands, of which there must be some."""
    text, questions = read_text(path), []
    for command in _COMMAND.finditer(text):
        question = _QUESTION.match(text, command.end())
        patterns = _PATTERN.findall(question[2]) if question else []
        if not question or not patterns:
            found = repr(text[command.start() :].partition("\n")[0].strip())
            raise mismatch(place_in(path, text, command.start()), "QS name { pattern, ... }", found)
        spelt = tuple(unescape("".join(forms)) for forms in patterns)
        questions.append(Question(question[1].strip("\"'"), spelt))
    if not questions:
        raise mismatch(path, "QS commands, as for HHEd", "none")
    return questions
