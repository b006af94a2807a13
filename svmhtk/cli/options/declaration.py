"""Declare a verb's options as its help shows them."""

import argparse
from collections.abc import Callable, Sequence
from typing import Any

from svmhtk.cli.options.values import InputFile, OutputFile, plain_text


class Options:
    """One section of a verb's help.

    ``form`` is an option's flags and then its value, such as ``"-o MODEL"``. ``details`` go to
    argparse's ``add_argument``, except that ``repeats=True`` collects the values in a list,
    and ``once=True`` refuses a second value where argparse would drop the first.
    """

    def __init__(self, parser: argparse.ArgumentParser, title: str | None = None) -> None:
        self._parser = parser
        self._add = (parser.add_argument_group(title) if title else parser).add_argument

    def section(self, title: str) -> "Options":
        """Start another section."""
        return Options(self._parser, title)

    def switch(self, flag: str, help: str, **details: Any) -> None:
        """Add an option that takes no value."""
        self._add(flag, action="store_true", help=help, **details)

    def value(self, form: str, type: Callable[[str], object], help: str, **details: Any) -> None:
        """Add an option whose value ``type`` reads."""
        flags = [word for word in form.split() if word.startswith("-")]
        names = form.split()[len(flags) :]
        metavar = tuple(names) if details.get("nargs") == len(names) else " ".join(names)
        self._add(*flags, type=type, metavar=metavar, help=help, **_collecting(**details))

    def choice(self, flags: str, choices: Sequence[str], help: str, **details: Any) -> None:
        """Add an option that takes one of a few words."""
        self._add(*flags.split(), choices=choices, help=help, **_collecting(**details))

    def text(self, form: str, help: str, **details: Any) -> None:
        """Add an option whose value is no single file's name."""
        self.value(form, plain_text, help, **details)

    def input(self, form: str, help: str, **details: Any) -> None:
        """Add an option that names a file to read."""
        self.value(form, InputFile, help, **details)

    def output(self, form: str, help: str, **details: Any) -> None:
        """Add an option that names a file to write."""
        self.value(form, OutputFile, help, **details)


class _StoreOnce(argparse.Action):
    def __call__(
        self,
        parser: argparse.ArgumentParser,
        args: argparse.Namespace,
        value: Any,
        flag: Any = None,
    ) -> None:
        if getattr(args, self.dest) not in (None, value):
            parser.error(f"this verb takes one {flag}, and was given two")
        setattr(args, self.dest, value)


def _collecting(*, repeats: bool = False, once: bool = False, **details: Any) -> dict[str, Any]:
    if once:
        return {"action": _StoreOnce, **details}
    return {"action": "append", "default": [], **details} if repeats else details
