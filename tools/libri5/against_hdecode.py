"""Plot word errors against speed for svmhtk and for HTK's HDecode, on a fifth of libri5 dev.

Both decode the same features with the same triphones, trigram, scale and penalty, as whole
processes on one core. HDecode must be on PATH. The picture is WORK/against_hdecode.png.
"""

import gzip
import shutil
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from htk_system import GRAMMAR_SCALE, PENALTY, Libri5System
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from svmhtk.formats.arpa import ArpaFile
from svmhtk.formats.parameters import read_parameters

# The first of each is the headline, and they run next to each other.
OUR_PRUNING = ["", "-t 227 -v 96 -u 6000", "-t 227 -v 96 -u 1500", "-t 170 -v 70 -u 600"]
HDECODE_PRUNING = ["-t 170.0 170.0 -v 110.0 -u 6000", "-t 130.0 130.0 -v 80.0 -u 3000"]
HDECODE_PRUNING += ["-t 110.0 110.0 -v 70.0 -u 1500"]


class Point(NamedTuple):
    """One decode of the fifth."""

    speed: float  # times real time
    error_rate: float  # in percent


def prepare_hdecode(system: Libri5System) -> list[object]:
    """Write the inputs as HDecode needs them, and return the command but for its pruning."""
    config, arpa, dictionary = (system.work / f"hdecode.{end}" for end in ("conf", "arpa", "dict"))
    config.write_text("RAWMITFORMAT = T\n")
    arpa.write_bytes(gzip.decompress(system.trigram.read_bytes()))
    words = set(ArpaFile.read(str(arpa)).parse().vocabulary)
    lines = [
        line for line in system.dictionary.read_text().splitlines() if line.split()[0] in words
    ]
    dictionary.write_text("\n".join([*lines, "<s> [] sil", "</s> [] sil", ""]))
    task = ["-C", config, "-H", system.mmf, "-w", arpa, "-S", system.fifth]
    weights = ["-s", float(GRAMMAR_SCALE), "-p", float(PENALTY)]
    return [*task, *weights, "-l", "*", "-i", system.work / "out.mlf", dictionary, system.tied_list]


def draw(curves: dict[str, list[Point]], path: Path) -> None:
    """Save the picture."""
    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.subplots()
    for name, points in curves.items():
        speeds, error_rates = zip(*sorted(points), strict=True)
        axes.semilogx(speeds, error_rates, marker="o", label=name)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    axes.set(xlabel="Times real time, on one core", ylabel="Word errors, %")
    axes.grid(alpha=0.3, which="both")
    axes.legend()
    figure.savefig(path, dpi=100)


def main() -> None:
    system = Libri5System.from_arguments(__doc__)
    if not shutil.which("HDecode"):
        raise SystemExit("HDecode is not on PATH")
    speech = sum(read_parameters(str(path)).seconds for path in system.features[::5])
    mlf, arguments = system.work / "out.mlf", prepare_hdecode(system)
    curves: dict[str, list[Point]] = {"HDecode": [], "svmhtk": []}

    def report(name: str, pruning: str, seconds: float) -> None:
        errors, words = system.errors(mlf)
        point = Point(speed=speech / seconds, error_rate=100 * errors / words)
        curves[name].append(point)
        cells = f"{errors} ({point.error_rate:.1f}%) | {seconds:.1f} | {point.speed:.2f}"
        print(f"| {name} | `{pruning or 'default'}` | {cells} |", flush=True)

    def ours(pruning: str) -> None:
        run = system.decode(system.fifth, "-l", "*", "-i", mlf, *pruning.split())
        report("svmhtk", pruning, run.seconds)

    def theirs(pruning: str) -> None:
        started = time.perf_counter()
        subprocess.run(
            ["HDecode", *pruning.split(), *map(str, arguments)],
            check=True,
            stdout=subprocess.DEVNULL,
        )
        report("HDecode", pruning, time.perf_counter() - started)

    print("| Decoder | Pruning | Errors | Seconds | Times real time |\n" + "|---" * 5 + "|")
    system.decode(system.fifth, "-i", "/dev/null", "--shard", "1/999")  # which fills the cache
    ours(OUR_PRUNING[0])
    theirs(HDECODE_PRUNING[0])
    for pruning in OUR_PRUNING:
        ours(pruning)
    for pruning in HDECODE_PRUNING[1:]:
        theirs(pruning)
    draw(curves, system.work / "against_hdecode.png")


if __name__ == "__main__":
    main()
