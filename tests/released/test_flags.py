"""Every released verb and flag is still there, and takes what it took."""

import argparse
import json
from pathlib import Path

import pytest

from svmhtk.cli.verb_runner import verb_parser

RELEASED = json.loads(Path(__file__).with_name("flags.json").read_text())


@pytest.mark.parametrize("verb", RELEASED)
def test_released_flags(verb):
    actions = verb_parser(verb)._option_string_actions
    for flag, released in RELEASED[verb].items():
        assert flag in actions
        action = actions[flag]
        values = "1" if action.nargs is None else str(action.nargs)
        assert values == released["values"], flag
        assert isinstance(action, argparse._AppendAction) >= released.get("repeats", False), flag
        if action.choices:
            assert set(action.choices) >= set(released["choices"]), flag
    for flag, action in actions.items():
        if action.required:
            assert RELEASED[verb][flag]["required"], flag
