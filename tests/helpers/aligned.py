"""The whistles, with a state alignment and a one-vs-one model, made once."""

import os
import shutil

import pytest

from helpers.whistles import BOOTSTRAP

ALIGNED = ["-C", "conf", "-S", "train.scp", "-I", "states.mlf"]
CONFIG = "TARGETKIND = MFCC_E_D_A_Z\nTARGETRATE = 100000\nWINDOWSIZE = 250000\nNUMCHANS = 26\n"


@pytest.fixture
def aligned(whistles, svmhtk, write, tmp_path_factory):
    """In the working folder: the whistles' files, ``conf``, ``states.mlf`` and ``model``."""
    kept = tmp_path_factory.getbasetemp() / "aligned whistles"
    if not kept.exists():
        whistles(noise=0.05)
        write("conf", CONFIG)
        svmhtk(*BOOTSTRAP, "-C", "conf", "--frames-per-class", 150, "--alignment", "states.mlf")
        shutil.copytree(os.curdir, kept)
    shutil.copytree(kept, os.curdir, dirs_exist_ok=True)
