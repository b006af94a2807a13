"""Measure align and learn-boundaries against boundaries that phoneticians marked.

TIMIT and VOXANGELES each have a folder corpus, and a folder reference of TextGrids. VOXANGELES has
a dict too. The noise is white, and 10 dB below each recording.
"""

import re
import shutil
from pathlib import Path

import numpy as np
import soundfile
from libri5_folders import folder_arguments, print_table, run_svmhtk, write_pair

SNR = 10.0  # dB
FILE_COUNTS = (4, 8, 16, 32)


def errors(reference: Path, found: Path) -> list[object]:
    """Return compare's mean errors of phones and words, and its bias at the edges of words."""
    report = run_svmhtk("compare", reference, found, may_fail=True).output
    tables = {block.partition(":")[0]: block for block in report.split("\n\n")}

    def cell(tier: str, row: str, column: int) -> str:
        return str(re.findall(rf"  {row} +(.*)", tables[tier])[0].split()[column])

    biases = [cell("words", f"{edge} of speech", 3) for edge in ("start", "end")]
    return [cell("phones", "all", 1), cell("words", "all", 1), *biases, report.partition("\n")[0]]


def aligned(corpus: Path, out: Path, *options: object) -> Path:
    """Align a corpus, and return the folder of its TextGrids."""
    run_svmhtk("align", corpus, out, *options, may_fail=True)
    return out


def with_noise(corpus: Path, noisy: Path) -> Path:
    """Write a copy of a corpus with white noise."""
    rng = np.random.default_rng(0)
    for path in sorted(corpus.rglob("*.flac")):
        samples, rate = soundfile.read(path)
        samples += rng.standard_normal(len(samples)) * samples.std() * 10 ** (-SNR / 20)
        text = path.with_suffix(".txt").read_text().strip()
        write_pair(noisy / path.relative_to(corpus), samples, text, rate)
    return noisy


def learnt_both_ways(timit: Path, work: Path, count: int) -> Path:
    """Learn from so many files of half of the speakers, and align the other half, in turn."""
    speakers, found = sorted((timit / "reference").iterdir()), work / f"learnt-{count}"
    for number, half in enumerate((speakers[::2], speakers[1::2])):
        own = work / f"learning-{count}-{number}"
        for speaker in half:
            (own / "corrected" / speaker.name).mkdir(parents=True, exist_ok=True)
            for path in sorted(speaker.iterdir())[: count // len(half)]:
                shutil.copyfile(path, own / "corrected" / speaker.name / path.name)
        run_svmhtk("learn-boundaries", timit / "corpus", own / "corrected", "-o", own / "model")
        aligned(timit / "corpus", own / "out", "--model", own / "model")
        for speaker in set(speakers) - set(half):
            shutil.copytree(own / "out" / speaker.name, found / speaker.name, dirs_exist_ok=True)
    return found


def main() -> None:
    timit, voxangeles, work = folder_arguments(__doc__, "TIMIT", "VOXANGELES", "WORK")
    noisy = with_noise(timit / "corpus", work / "noisy")
    of_timit = {
        "TIMIT": aligned(timit / "corpus", work / "timit"),
        f"TIMIT, with noise at {SNR:g} dB": aligned(noisy, work / "noisy-out"),
        **{f"TIMIT, learnt from {n} files": learnt_both_ways(timit, work, n) for n in FILE_COUNTS},
    }
    words = aligned(voxangeles / "corpus", work / "voxangeles", "--dict", voxangeles / "dict")
    print_table(
        ["Speech", "Phones, ms", "Words, ms", "Bias at starts", "Bias at ends", "Compared"],
        *([title, *errors(timit / "reference", found)] for title, found in of_timit.items()),
        ["VoxAngeles", *errors(voxangeles / "reference", words)],
    )


if __name__ == "__main__":
    main()
