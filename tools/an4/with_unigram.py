"""The tied recipe on AN4, decoded with a unigram of the training text, as Kaldi's recipe is.

WORK is the folder that run.sh filled. The speakers are those in the files' names.
"""

import argparse
import math
import re
import shlex
import sys
from collections import Counter
from pathlib import Path

from svmhtk.formats.mlf import read_mlf

sys.path.append(str(Path(__file__).parents[1] / "common"))
from command_runner import run_svmhtk


def write_unigram(work: Path, path: Path) -> None:
    """Write each word's share of the training text."""
    sentences = [entry.words() for entry in read_mlf(str(work / "train.mlf"))]
    counts = Counter(word for words in sentences for word in [*words, "</s>"])
    rows = [f"{math.log10(count / counts.total()):.5f} {word}" for word, count in counts.items()]
    lines = ["\\data\\", f"ngram 1={len(rows) + 1}", "\\1-grams:", "-99 <s>", *rows, "\\end\\"]
    path.write_text("\n".join(lines) + "\n")


def write_speakers(work: Path, path: Path) -> None:
    """Name the speaker of each recording, such as mblw for an1-mblw-b."""
    lists = (shlex.split((work / f"{part}.scp").read_text()) for part in ("train", "dev", "test"))
    names = [Path(recording).stem for recordings in lists for recording in recordings]
    path.write_text("".join(f"{name} {name.split('-')[1]}\n" for name in names))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, metavar="WORK")
    work = parser.parse_args().work
    (folder := work / "tied").mkdir(exist_ok=True)
    unigram, untuned, model = (
        folder / "unigram.arpa",
        folder / "untuned.svmhtk",
        folder / "model.svmhtk",
    )
    write_unigram(work, unigram)
    write_speakers(work, folder / "speakers")
    speakers: list[object] = ["--speakers", folder / "speakers"]

    def labelled(part: str) -> list[object]:
        return ["-S", work / f"{part}.scp", "-I", work / f"{part}.mlf", "--dict", work / "dict"]

    if not untuned.exists():
        recipe = ["--recipe", "tied", "-C", work / "mfcc.conf"]
        run_svmhtk("bootstrap", *recipe, *labelled("train"), *speakers, "-o", untuned)
    run_svmhtk("tune", untuned, *labelled("dev"), "--lm", unigram, *speakers, "-o", model)
    print("| Word errors | Dev | Test |\n|---|---|---|")
    for title, options in (("One pass", []), ("With speakers", speakers)):
        cells = [title]
        for part in ("dev", "test"):
            task = ["--lm", unigram, "-S", work / f"{part}.scp", "-i", folder / "words.mlf"]
            run_svmhtk("decode", "--model", model, *task, *options, work / "dict")
            references = ["--strict", "-I", work / f"{part}.mlf", "/dev/null"]
            report = run_svmhtk("results", *references, folder / "words.mlf").output
            cells.append(f"{100 - float(re.findall(r'Acc=([^ ]+)', report)[0]):.2f}%")
        print("|", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
