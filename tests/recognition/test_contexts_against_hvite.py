"""Random systems with contexts, decoded by real HVite too if it is on PATH."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers.triphones import COLUMNS, random_triphones
from oracles import write_htk

from svmhtk.formats.hmmlist import write_hmmlist
from svmhtk.formats.kinds import USER
from svmhtk.formats.mlf import read_mlf
from svmhtk.formats.mmf import Gaussian, Hmm, HmmSet, State, write_mmf

pytestmark = pytest.mark.skipif(not shutil.which("HVite"), reason="HVite is not on PATH")

FORCED = "FORCECXTEXP = T\n"
CROSSING = "ALLOWXWRDEXP = T\n"


def write_system(rng, *, dropped):
    """Write random HMMs, words and features. The list lacks the names that are ``dropped``."""
    topology = random_triphones(rng)
    states = [
        State([(1.0, Gaussian(rng.normal(size=4), np.ones(4), 0.0))], f"s{column}")
        for column in range(COLUMNS + len(topology.hmms))
    ]
    hmms = {
        name: Hmm([state], shape.transitions)
        for (name, shape), state in zip(topology.hmms.items(), states, strict=False)
    }
    write_mmf("mmf", HmmSet(USER, 4, hmms), states)
    listed = topology.physical_of.items()
    write_hmmlist("list", {name: physical for name, physical in listed if not dropped(name)})
    lines = ["SIL sil", "NOISE noise sil"]
    for word in "WWXYYZ":
        phones = rng.choice(list("abc"), rng.integers(1, 5)).tolist()
        if len(phones) > 2 and rng.random() < 0.5:
            phones.insert(rng.integers(1, len(phones)), "sp")
        lines.append(" ".join([word, *phones, rng.choice(["", "sp", "sp", "sil"])]))
    Path("dict").write_text("\n".join([*dict.fromkeys(lines), ""]))
    Path("grammar").write_text("( SIL < W | X | Y | Z [ NOISE ] > SIL )\n")
    write_htk("u.fea", rng.normal(size=(40, 4)))


def models_in(path):
    """Skipped models are left out, since words that tie can put them in different places."""
    return [(m.start, m.end, m.name) for m in read_mlf(path)[0].transcription[0] if m.start < m.end]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("config", "dropped"),
    [
        ("", lambda name: False),  # the dictionary is closed, so nothing is expanded
        (FORCED, lambda name: False),
        (FORCED + "CFWORDBOUNDARY = F\n", lambda name: False),
        (FORCED + CROSSING, lambda name: False),
        (FORCED + CROSSING, lambda name: name.startswith("a-")),  # bare phones stand in
        (CROSSING, lambda name: name in "abc" or ("-" in name) != ("+" in name)),
    ],
)
def test_the_models_are_hvites(svmhtk, write, config, dropped):
    write("conf", config)
    for seed in range(15):
        write_system(np.random.default_rng(seed), dropped=dropped)
        svmhtk("grammar", "grammar", "net")
        task = ["-C", "conf", "-H", "mmf", "-w", "net", "-m", "-p", "1.0", "dict", "list", "u.fea"]
        subprocess.run(["HVite", "-i", "theirs.mlf", *task], check=True)
        svmhtk("decode", "-i", "ours.mlf", *task)
        assert models_in("ours.mlf") == models_in("theirs.mlf"), seed
