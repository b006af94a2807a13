"""Show how the time of an epoch, and the peak memory, grow with the frames.

BENCHMARK is the folder that make_model.sh filled. Its training list is used once, and then ten
times over. An epoch's time is the difference between a long run and a short one.
"""

import argparse
import shlex
import tempfile
from pathlib import Path

from commands import run

COPIES, EXTRA_EPOCHS = (1, 10), 40  # the epochs are divided by the copies


def measure(corpus: Path, files: list[str], copies: int, scratch: Path) -> str:
    lines = (f'"{n}/{Path(file).name}={file}"\n' for n in range(copies) for file in files)
    (scratch / "list").write_text("".join(lines))
    command = [
        *("train", "-S", scratch / "list", "-I", corpus / "htk" / "train_states.mlf"),
        *("--machine", "prototypes", "--frames-per-class", "all", "-o", scratch / "model"),
    ]
    extra = EXTRA_EPOCHS // copies
    (short, peak, messages), (entropy, *_), (kmce, *_) = (
        run(*command, "--epochs", 1 + first, "--kmce-epochs", 1 + second)
        for first, second in ((0, 0), (extra, 0), (0, extra))
    )
    heading = next(line for line in messages.splitlines() if "prototypes on" in line)
    return (
        f"{heading}\n  {peak:.0f} MB; an epoch of cross-entropy {(entropy - short) / extra:.2f} s,"
        f" of KMCE {(kmce - short) / extra:.2f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("corpus", "benchmark"):
        parser.add_argument(name, type=Path, metavar=name.upper())
    args = parser.parse_args()
    files = shlex.split((args.benchmark / "train.scp").read_text())
    with tempfile.TemporaryDirectory() as scratch:
        for copies in COPIES:
            print(measure(args.corpus, files, copies, Path(scratch)), flush=True)


if __name__ == "__main__":
    main()
