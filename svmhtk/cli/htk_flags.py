"""The flags of HTK's four tools that their verbs pass over or refuse. They honour the rest."""

import argparse
from typing import NamedTuple

from svmhtk.cli.options.declaration import Options


class OtherFlags(NamedTuple):
    """One tool's flags, by their letters."""

    refused: dict[str, str]  # some letters, and the feature that they are for
    harmless: str = ""  # these take a value, and can change no result here
    harmless_switches: str = ""
    formats: str = ""  # these name a file format, and are harmless if it is HTK


OTHER_FLAGS = {
    "features": OtherFlags(
        refused={"ailnxGILPX": "copying labels, or cutting by them"},
        harmless="t",  # the width of a trace
        formats="O",
    ),
    "grammar": OtherFlags(refused={"b": "binary networks", "cd": "the grammars of HTK 1"}),
    "decode": OtherFlags(
        refused={
            "hjkEJK": "HTK's adaptation transforms",
            "eg": "live audio",
            "q": "choosing a lattice's fields",
        },
        harmless="cM",  # for tied mixtures, and the folder of adapted models
        harmless_switches="B",  # adapted models in binary
        formats="GP",
    ),
    "results": OtherFlags(refused={"w": "word spotting"}, harmless="u", formats="gG"),
}
_NONE = OtherFlags(refused={})


def add_harmless_flags(add: Options, verb: str) -> None:
    """Let a verb take those flags. Its help does not show them."""
    flags = OTHER_FLAGS.get(verb, _NONE)
    for letter in flags.harmless:
        add.text(f"-{letter} VALUE", argparse.SUPPRESS)
    for letter in flags.harmless_switches:
        add.switch(f"-{letter}", argparse.SUPPRESS)
    for letter in flags.formats:
        add.choice(f"-{letter}", ["HTK"], argparse.SUPPRESS)


def refusal(verb: str, option: str) -> str:
    """Return the message for an option that a verb lacks."""
    for letters, feature in OTHER_FLAGS.get(verb, _NONE).refused.items():
        if len(option) == 2 and option[1] in letters:
            return f"option {option} is not supported: it is for {feature}"
    return f"option {option} is not supported"
