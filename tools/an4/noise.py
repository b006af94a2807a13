"""Word accuracy on AN4 in added noise, for HTK's Gaussians and for the models of run.sh.

WORK is the folder that run.sh filled. Every system keeps the settings that it has for clean speech.
The signal's power is taken over the whole recording, silence included.
"""

import argparse
import re
import shlex
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

sys.path.append(str(Path(__file__).parents[1] / "common"))
from command_runner import run_svmhtk

LEVELS = (20, 10, 5)  # signal-to-noise ratios, in dB
TALKERS = 8
MODELS = {
    "paper": "Paper's recipe",
    "without-background": "Best, `--without background`",
    "best": "Best",
    "with-noise": "Best, `--noisy-copies`",
}


def write_noisy(work: Path, part: str, kind: str, level: int, scratch: Path) -> Path:
    """Write the recordings of dev or test with noise added, and return the path of their list.

    Babble is dev recordings added together, since no system has trained on those.
    """
    rng = np.random.default_rng(level)
    lines = []
    talkers = [soundfile.read(path)[0] for path in shlex.split((work / "dev.scp").read_text())]
    for path in map(Path, shlex.split((work / f"{part}.scp").read_text())):
        speech, rate = soundfile.read(path)
        noise = rng.standard_normal(len(speech))
        if kind == "babble":
            voices = (talkers[number] for number in rng.choice(len(talkers), TALKERS))
            shifted = (np.roll(voice, rng.integers(len(voice))) / voice.std() for voice in voices)
            noise = np.sum([np.resize(voice, len(speech)) for voice in shifted], axis=0)
        noise *= speech.std() / noise.std() * 10 ** (-level / 20)
        noisy = scratch / f"{path.stem}.wav"
        soundfile.write(noisy, speech + noise, rate, "FLOAT")
        lines.append(f'"{noisy}"\n')
    (scratch / "list").write_text("".join(lines))
    return scratch / "list"


def conditions(work: Path, part: str, scratch: Path) -> Iterator[tuple[str, Path]]:
    """Yield the title and the list of each kind of noise. Each list replaces the last."""
    yield "None", work / f"{part}.scp"
    for kind in ("white", "babble"):
        for level in LEVELS:
            yield f"{kind.capitalize()}, {level} dB", write_noisy(work, part, kind, level, scratch)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, metavar="CORPUS")
    parser.add_argument("work", type=Path, metavar="WORK")
    parser.add_argument("--set", choices=("dev", "test"), default="test", help="(test)")
    args = parser.parse_args()
    corpus, work = args.corpus, args.work
    systems: dict[str, list[object]] = {}
    if (gaussians := corpus / "htk/gmm16.mmf").exists():
        flags = ["-C", work / "mfcc.conf", "-H", gaussians, "-p", -40]
        systems["HTK's Gaussians"] = [*flags, work / "dict", corpus / "hmmlist"]
    for name, title in MODELS.items():
        if (model := work / name / "model.svmhtk").exists():
            systems[title] = ["--model", model, work / "dict"]
    print(f"| Noise | {' | '.join(systems)} |\n{'|---' * (1 + len(systems))}|")
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "out.mlf")
        for title, files in conditions(work, args.set, Path(scratch)):
            cells = [title]
            for arguments in systems.values():
                run_svmhtk("decode", "-S", files, "-w", work / "loop.slf", "-i", out, *arguments)
                results = run_svmhtk(
                    "results", "--strict", "-I", work / f"{args.set}.mlf", "/dev/null", out
                )
                cells.append(re.findall(r"Acc=(\S+)", results.output)[0])
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
