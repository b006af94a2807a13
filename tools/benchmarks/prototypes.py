"""Show how the time of an epoch, and the peak memory, grow with the frames.

BENCHMARK is the folder that make_model.sh filled. Its training list is used once, and then ten
times over. An epoch's time is the difference between a long run and a short one.
"""

import argparse
import shlex
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "common"))
from command_runner import Run, run_svmhtk

COPIES = (1, 10)
EXTRA_EPOCHS = 40  # of a long run, divided by the copies


def measure(corpus: Path, files: list[str], copies: int, scratch: Path) -> str:
    """Train on some copies of the list, and return the report."""
    lines = (f'"{n}/{Path(file).name}={file}"\n' for n in range(copies) for file in files)
    (scratch / "list").write_text("".join(lines))
    data = ["-S", scratch / "list", "-I", corpus / "htk" / "train_states.mlf"]
    machine = ["--machine", "prototypes", "--frames-per-class", "all", "-o", scratch / "model"]

    def train(*, epochs: int, kmce_epochs: int) -> Run:
        return run_svmhtk(
            "train", *data, *machine, "--epochs", epochs, "--kmce-epochs", kmce_epochs
        )

    extra = EXTRA_EPOCHS // copies
    short = train(epochs=1, kmce_epochs=1)
    entropy_epoch = (train(epochs=1 + extra, kmce_epochs=1).seconds - short.seconds) / extra
    kmce_epoch = (train(epochs=1, kmce_epochs=1 + extra).seconds - short.seconds) / extra
    heading = next(line for line in short.messages.splitlines() if "prototypes on" in line)
    return (
        f"{heading}\n  {short.megabytes:.0f} MB; an epoch of cross-entropy {entropy_epoch:.2f} s,"
        f" of KMCE {kmce_epoch:.2f} s"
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
