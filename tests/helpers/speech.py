"""Lists of the real corpora, and word accuracy on their dev sets."""

import re

import pytest


def listed(corpus, part, step=1):
    return [corpus / name for name in (corpus / f"{part}.scp").read_text().split()[::step]]


@pytest.fixture
def dev_accuracy(svmhtk, write):
    def run(corpus, recordings, *arguments):
        files = write("files.scp", "".join(f'"{path}"\n' for path in recordings))
        svmhtk("decode", "-S", files, "-l", "*", "-i", "out.mlf", *arguments)
        report = svmhtk("results", "-I", corpus / "dev.mlf", "/dev/null", "out.mlf").out
        return float(re.search(r"Acc=(\S+)", report)[1])

    return run


@pytest.fixture
def on_an4(an4, dev_accuracy):
    def run(model, *options, recordings=None):
        task = ["--model", model, "-w", an4 / "htk/loop.slf", *options, an4 / "dict"]
        return dev_accuracy(an4, recordings or listed(an4, "dev"), *task)

    return run
