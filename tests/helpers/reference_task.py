"""The decode command for the task that real HTK's answers were recorded on."""

from oracles import REFERENCE, TASK

UTT0 = REFERENCE / "scores/utt0.sco"
NETWORK = REFERENCE / "expected/loop.slf"


def decode(
    *options, files=(UTT0,), network=NETWORK, dictionary=TASK / "dict", hmms=TASK / "hmmlist"
):
    return ["decode", "-H", TASK / "hmmdefs", "-w", network, *options, dictionary, hmms, *files]
