"""The HVite command that ``score`` prints."""

import shlex

from oracles import REFERENCE, TASK


def printed_command(svmhtk):
    """Score the digits and fill in the command that is printed, after the user's own config."""
    line = svmhtk("score", "model", "-S", "digits.scp", "-l", "my out").err.splitlines()[0]
    tool, *arguments = shlex.split(line.split("decode with: ")[1])
    blanks = {"NETWORK": REFERENCE / "expected/loop.slf", "DICTIONARY": TASK / "dict"}
    own_config = ["-C", REFERENCE / "config/mfcc_e_d_a_z.conf"]
    return [tool, *own_config, *(blanks.get(argument, argument) for argument in arguments)]
