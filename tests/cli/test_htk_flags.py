"""Every flag that the source of HTK 3.4.1 reads is honoured, harmless or refused by name."""

import argparse

import pytest

from svmhtk.cli.htk_flags import OTHER_FLAGS
from svmhtk.cli.verb_runner import verb_parser

STANDARD = "ACDSTV"
HTK_FLAGS = {
    "features": "aeilmnstxFGILOPX",
    "grammar": "bcdl",
    "decode": "abcdefghijklmnopqrstuvwxyzBEFGHIJKLMPX",
    "results": "abcdefghjkmnpstuwzGILX",
}


@pytest.mark.parametrize("verb", HTK_FLAGS)
def test_each_flag_is_in_one_list(svmhtk, verb):
    actions, others = verb_parser(verb)._option_string_actions, OTHER_FLAGS[verb]
    honoured = [
        flag[1] for flag, own in actions.items() if len(flag) == 2 and own.help != argparse.SUPPRESS
    ]
    harmless = others.harmless + others.harmless_switches + others.formats
    listed = [*honoured, *harmless, *"".join(others.refused)]
    assert sorted(listed) == sorted(HTK_FLAGS[verb] + STANDARD)
    for letters, feature in others.refused.items():
        for letter in letters:
            assert feature in svmhtk(verb, f"-{letter}", "x", "y", status=2).err
    for letter in others.formats:
        assert "ESPS" in svmhtk(verb, f"-{letter}", "ESPS", "x", "y", status=2).err
