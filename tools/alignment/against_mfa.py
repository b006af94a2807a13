"""Time align and Montreal Forced Aligner, whose mfa must be on PATH, in alternating runs.

Both get libri5's dev set as WAV files with a folder for each speaker, and one job. MFA has the
model in LIBRI5/mfa, and libri5's dictionary.
"""

import sys
from pathlib import Path

from libri5_folders import folder_arguments, print_table, utterances_of, write_pair

from svmhtk.formats.dictionary import read_dictionary

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))
from side_by_side import commands, medians

RUNS = 3


def write_mfa_dictionary(libri5: Path, path: Path) -> None:
    """Write small letters for words and capitals for phones, with no entry for silence."""
    path.write_text(
        "".join(
            f"{word.lower()}\t{' '.join(variant.phones).upper()}\n"
            for word, variants in read_dictionary(str(libri5 / "dict")).words.items()
            for variant in variants
            if variant.output
        )
    )


def main() -> None:
    libri5, work = folder_arguments(__doc__, "LIBRI5", "WORK")
    corpus, out, dictionary = work / "corpus", work / "out", work / "mfa.dict"
    for one in utterances_of(libri5):
        write_pair(corpus / one.speaker / f"{one.path.stem}.wav", one.samples(), one.text)
    write_mfa_dictionary(libri5, dictionary)
    mfa = ["mfa", "align", corpus, dictionary, libri5 / "mfa/model.zip", out]
    mfa += ["--num_jobs", 1, "--clean", "--quiet", "--temporary_directory", work / "mfa"]
    ours = ["svmhtk", "align", corpus, out, "--threads", 1]
    theirs, own = medians([commands(line, out=out) for line in (mfa, ours)], RUNS)
    print_table(
        ["Aligner", "Seconds", "Processor seconds"],
        ["Montreal Forced Aligner", *(f"{seconds:.1f}" for seconds in theirs)],
        ["svmhtk", *(f"{seconds:.1f}" for seconds in own)],
        ["Ratio", *(f"{a / b:.2f}" for a, b in zip(theirs, own, strict=True))],
    )


if __name__ == "__main__":
    main()
