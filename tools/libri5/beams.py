"""Word errors on all of libri5 dev, at the default pruning and at a far wider one.

The first decode also gives confidences. If NIST's sctk is on PATH, sclite scores them.
"""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
from htk_system import Libri5System

from svmhtk.evaluation.word_alignment import align
from svmhtk.formats.ctm import ctm_name
from svmhtk.formats.mlf import read_mlf


def report_confidences(ctm: Path, references: dict[str, list[str]]) -> None:
    """Print how often the least confident tenth of the words is wrong, and how often all are."""
    recognised: dict[str, list[tuple[str, float]]] = {}
    for line in ctm.read_text().splitlines():
        if not line.startswith(";;"):
            name, _, _, _, word, confidence = line.split()
            recognised.setdefault(name, []).append((word, float(confidence)))
    confidences, is_wrong = [], []
    for name, words in recognised.items():
        pairs = align(references[name], [word for word, _ in words])
        is_wrong += [said != heard for said, heard in pairs if heard is not None]
        confidences += [confidence for _, confidence in words]
    least_first = np.array(is_wrong)[np.argsort(confidences, kind="stable")]
    tenth, whole = least_first[: len(least_first) // 10].mean(), least_first.mean()
    print(
        f"Wrong: {tenth:.1%} of the least confident tenth, {whole:.1%} of all: {tenth / whole:.2f}"
    )


def report_sclite(ctm: Path, references: dict[str, list[str]]) -> None:
    """Print sclite's summary, whose last column is the normalised cross entropy."""
    stm, in_order = ctm.with_suffix(".stm"), ctm.with_suffix(".sorted.ctm")
    rows = (
        f"{name} 1 all 0 9999 {' '.join(words)}\n" for name, words in sorted(references.items())
    )
    stm.write_text("".join(rows))
    lines = [line for line in ctm.read_text().splitlines(True) if not line.startswith(";;")]
    in_order.write_text("".join(sorted(lines, key=lambda line: line.split()[0])))
    command = ["sctk", "sclite", "-r", str(stm), "stm", "-h", str(in_order), "ctm", "-o", "sum"]
    summary = subprocess.check_output([*command, "stdout"], text=True)
    print(*(line for line in summary.splitlines() if "NCE" in line or "Sum/" in line), sep="\n")


def main() -> None:
    system = Libri5System.from_arguments(__doc__)
    mlf, ctm = system.work / "dev.mlf", system.work / "dev.ctm"
    references = {
        ctm_name(entry.name): [label.name for label in entry.transcription[0]]
        for entry in read_mlf(str(system.corpus / "dev.mlf"))
    }

    def decode(title: str, *options: object) -> str:
        run = system.decode(system.dev, "-T", 1, "-l", "*", "-i", mlf, *options)
        errors, words = system.errors(mlf)
        print(f"{title}: {errors} errors ({errors / words:.2%}), {run.seconds:.0f} s", flush=True)
        return run.messages

    pruning = re.search(r"pruning with -t (\S+) -v (\S+) -u (\d+)", decode("Default", "--ctm", ctm))
    assert pruning
    print(pruning[0])
    report_confidences(ctm, references)
    if shutil.which("sctk"):
        report_sclite(ctm, references)
    wide = ["-t", 1.5 * float(pruning[1]), "-v", 1.5 * float(pruning[2]), "-u", 4 * int(pruning[3])]
    decode(" ".join(map(str, wide)), *wide)


if __name__ == "__main__":
    main()
