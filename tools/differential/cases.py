"""One generated input: how it is run by either tool set, and how it is made smaller."""

import io
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random
from typing import NamedTuple

from svmhtk.cli.main import main

OUT = "out"  # the file that a case writes, unless its result is what it prints
_SECONDS = 10  # HTK can loop for ever


@dataclass(frozen=True, kw_only=True)
class Case:
    """Some files, and a command line for them."""

    texts: dict[str, list[str]]  # the lines of each
    options: list[list[str]]  # each a flag with its values
    arguments: list[str]
    binaries: dict[str, bytes] = field(default_factory=dict)

    @property
    def command(self) -> list[str]:
        """All that follows the tool's name."""
        return [part for option in self.options for part in option] + self.arguments

    def __str__(self) -> str:
        files = "".join(
            f"--- {name}\n" + "\n".join(lines) + "\n" for name, lines in self.texts.items()
        )
        return f"{files}--- {' '.join(self.command)}"


class Answer(NamedTuple):
    """What a tool made of a case."""

    succeeded: bool
    written: bytes
    printed: str
    messages: str = ""


class Pair(NamedTuple):
    """One of HTK's tools and our verb, with a way to make cases and to compare the answers."""

    tool: str
    verb: str
    generate: Callable[[Random], Case]
    # Given the case, HTK's answer and ours, return None, a difference, or a ``Deliberate`` one.
    compare: Callable[[Case, Answer, Answer], str | None]
    # Say why HTK's own answer to a case is no use, if it is not.
    is_void: Callable[[Case, Answer], str | None] = lambda case, answer: None


class Deliberate(str):
    """A difference that docs/htk.md lists."""


@contextmanager
def _laid_out(case: Case) -> Iterator[None]:
    origin, folder = os.getcwd(), tempfile.mkdtemp()
    os.chdir(folder)
    try:
        for name, lines in case.texts.items():
            Path(name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        for name, data in case.binaries.items():
            Path(name).write_bytes(data)
        yield
    finally:
        os.chdir(origin)
        shutil.rmtree(folder)


def _written() -> bytes:
    return Path(OUT).read_bytes() if os.path.exists(OUT) else b""


def answer_of_htk(pair: Pair, case: Case) -> Answer:
    """Run the real tool, which must be on PATH."""
    with _laid_out(case):
        try:
            done = subprocess.run([pair.tool, *case.command], capture_output=True, timeout=_SECONDS)
        except subprocess.TimeoutExpired:
            return Answer(False, b"", "")
        printed, messages = (
            stream.decode(errors="replace") for stream in (done.stdout, done.stderr)
        )
        return Answer(done.returncode == 0, _written(), printed, messages)


def our_answer(pair: Pair, case: Case) -> Answer:
    """Run the verb in this process."""
    printed, messages = io.BytesIO(), io.StringIO()
    stdout = io.TextIOWrapper(printed, encoding="utf-8", write_through=True)
    with _laid_out(case), redirect_stdout(stdout), redirect_stderr(messages):
        status = main([pair.verb, *case.command])
        text = printed.getvalue().decode(errors="replace")
        return Answer(status == 0, _written(), text, messages.getvalue())


def shrunk(case: Case, still_differs: Callable[[Case], bool]) -> Case:
    """Leave out options and lines, one at a time, for as long as the difference stays."""
    while smaller := next(filter(still_differs, _one_smaller(case)), None):
        case = smaller
    return case


def _one_smaller(case: Case) -> Iterator[Case]:
    for number in range(len(case.options)):
        yield replace(case, options=case.options[:number] + case.options[number + 1 :])
    for name, lines in case.texts.items():
        for number in range(len(lines)):
            yield replace(case, texts=case.texts | {name: lines[:number] + lines[number + 1 :]})


def some_of(rng: Random, choices: dict[str, list[object]], share: float) -> dict[str, object]:
    """Give about a ``share`` of the keys one of their values each."""
    return {key: rng.choice(values) for key, values in choices.items() if rng.random() < share}


def as_options(flags: dict[str, object]) -> list[list[str]]:
    """Turn each flag and its values, which are separated by spaces, into an option."""
    return [[flag, *str(values).split()] for flag, values in flags.items()]


def as_config(settings: dict[str, object]) -> list[str]:
    """Return the lines of a config."""
    return [f"{key} = {value}" for key, value in settings.items()]
