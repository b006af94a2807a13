"""Time ``pip install .`` of the last commit beside that of an earlier one.

Each run has a fresh clone and a fresh environment, and installs the dependencies too. A first
run, which is not counted, fills pip's cache of downloads.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from side_by_side import Cost, Job, commands, medians, print_ratio

CHECKOUT = Path(__file__).parents[2]


def installing(commit: str, *flags: str) -> Job:
    """Return the job of installing one commit."""

    def run() -> Cost:
        with tempfile.TemporaryDirectory() as work:
            source, environment = Path(work, "source"), Path(work, "environment")
            subprocess.run(["git", "clone", "--quiet", CHECKOUT, source], check=True)
            subprocess.run(["git", "-C", source, "checkout", "--quiet", commit], check=True)
            subprocess.run([sys.executable, "-m", "venv", environment], check=True)
            pip = [environment / "bin/pip", "install", *flags, source]
            return commands(pip, out=Path(work, "out"))()

    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("earlier", metavar="COMMIT")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    installing("HEAD")()
    print("| Job | Peer | Its seconds | Ours | Ratio |\n" + "|---" * 5 + "|", flush=True)
    for flags in ([], ["--no-deps"]):
        jobs = [installing(commit, *flags) for commit in (args.earlier, "HEAD")]
        earlier, ours = medians(jobs, args.runs)
        title = " ".join(["`pip install", *flags, ".`"])
        print_ratio(title, args.earlier, earlier.wall, ours.wall)


if __name__ == "__main__":
    main()
