"""Reproduce the six tables of Tani et al. on Letter and Abalone, and plot accuracy against size.

UCI is a folder with letter-recognition.data and abalone.data. The tables are printed, and kept
with the plot in WORK. Each figure is a mean over seeded splits of the paper's sizes. Gamma and
beta come from a search on the validation rows, and every other setting is the default.
"""

import argparse
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from itertools import repeat
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

from svmhtk.acoustic.machines.packing import pack
from svmhtk.acoustic.model import ExpansionModel
from svmhtk.corpus.labelled_frames import LabelledFrames
from svmhtk.corpus.table_rows import label_table
from svmhtk.errors import SvmhtkError
from svmhtk.formats.config import Config
from svmhtk.formats.tables import read_table
from svmhtk.training.compression import Compression, compress
from svmhtk.training.options import PrototypeOptions, TrainingOptions
from svmhtk.training.trainer import train_model

REFITS = {"msvm": "MSVM retrained", "kmce": "KMCE", "none": "pruned only"}
# For each threshold: the size, then the accuracy on train, validation and test for each of REFITS.
LETTER = """
0.0  807  99.8 83.26 82.44  100  83.27 82.68  99.8 83.26 82.44
0.1  696  99.8 83.22 82.36  99.9 82.87 82.82  99.8 81.66 81.16
0.2  591  96.9 80.48 79.96  99.9 82.94 82.67  79.9 60.21 60.27
0.3  485  87.9 72.49 71.69  99.5 82.55 82.08  54.8 41.63 40.97
0.4  399  78.7 65.20 64.26  99.1 82.48 81.96  35.8 29.01 28.14
0.5  328  68.7 55.88 55.66  99.6 81.91 81.48  26.9 21.69 22.51
0.6  276  61.8 50.58 50.66  99.3 81.77 81.24  17.9 16.21 16.28
"""
ABALONE = """
0.0  825  65.7 65.6 64.9  65.3 65.6 64.8  65.3 65.6 64.8
0.2  821  65.5 65.5 64.8  66.0 65.5 65.4  46.5 45.3 47.0
0.4  800  66.3 65.2 65.4  65.8 63.8 64.1  31.7 31.7 31.7
0.6  790  59.2 57.6 57.2  65.5 63.6 63.9  31.7 31.7 31.7
0.8  784  57.4 57.0 56.6  65.7 63.8 64.1  31.7 31.7 31.7
1.0  778  56.1 54.8 54.7  64.5 63.0 63.4  31.7 31.7 31.7
1.2  776  56.0 54.6 55.2  62.8 62.0 61.6  31.7 31.7 31.7
1.4  670  45.5 42.4 46.7  64.5 62.6 62.0  30.8 31.7 30.4
"""


@dataclass(frozen=True, kw_only=True)
class Task:
    """One data set, and what the paper reports for it."""

    name: str
    data: LabelledFrames
    training_rows: int  # the others are halved for validation and test
    published: list[list[str]]
    sizes: tuple[int, ...]  # tried as well as the paper's rows
    table_numbers: tuple[int, int, int]  # for each of REFITS
    # Where few weights reach their bound, the norms follow beta, which the paper does not give.
    # Its thresholds then mean nothing, so its sizes are taken instead.
    by_size: bool = False

    @property
    def rows(self) -> list[Compression]:
        """The compression that each row of the tables stands for."""
        rows = []
        for threshold, size, *_ in self.published:
            if self.by_size and float(threshold) > 0:
                rows.append(Compression(size=int(size)))
            else:
                rows.append(Compression(threshold=float(threshold)))
        return rows + [Compression(size=size) for size in self.sizes]


def read_tasks(folder: Path, work: Path) -> Iterator[Task]:
    def read(path: Path) -> LabelledFrames:
        return label_table(read_table(str(path)), Config())

    def cells(published: str) -> list[list[str]]:
        return [line.split() for line in published.strip().splitlines()]

    letter = read(folder / "letter-recognition.data")
    yield Task(
        name="Letter",
        data=letter,
        training_rows=1000,
        published=cells(LETTER),
        sizes=(100, 50),
        table_numbers=(1, 2, 5),
        by_size=True,
    )
    # Sex is left out. The paper names no classes: rings 1-8, 9-10 and 11+ match its 31.7% floor.
    shells = np.loadtxt(folder / "abalone.data", delimiter=",", usecols=range(1, 9))
    ages = np.digitize(shells[:, -1], [9, 11])
    table = work / "abalone.csv"
    np.savetxt(table, np.column_stack([ages, shells[:, :-1]]), fmt="%g", delimiter=",")
    yield Task(
        name="Abalone",
        data=read(table),
        training_rows=1045,
        published=cells(ABALONE),
        sizes=(670, 200, 50),
        table_numbers=(3, 4, 6),
    )


def accuracy(model: ExpansionModel, data: LabelledFrames) -> float:
    """Return the percentage of the rows that the model classifies rightly."""
    machine = model.machine
    packed = pack(machine.expansion, single_precision=False, scaling=model.normalisation)
    margins = packed.margins(data.frames)
    guesses = np.take(machine.class_labels, machine.winners(margins))
    return 100 * float(np.mean(guesses == np.take(data.class_labels, data.columns)))


def run_split(task: Task, seed: int, epochs: int | None) -> np.ndarray:
    """Return (refits, rows, 4): the size, and the accuracy on train, validation and test."""
    threadpool_limits(1)
    data = task.data
    options = TrainingOptions(
        machine="crammer-singer", seed=seed, prototypes=PrototypeOptions(kmce_epochs=epochs)
    )
    first, rest = np.split(
        np.random.default_rng(seed).permutation(len(data.frames)), [task.training_rows]
    )
    parts = [
        replace(data, frames=data.frames[rows], columns=data.columns[rows])
        for rows in (first, *np.array_split(rest, 2))
    ]
    training, validation, _ = parts
    full = train_model(training, replace(options, search=True), valid=validation)
    figures = np.full((len(REFITS), len(task.rows), 4), np.nan)
    for refit, table in zip(REFITS, figures, strict=True):
        for wanted, row in zip(task.rows, table, strict=True):
            try:
                choice = replace(wanted, refit=refit)
                model = compress(
                    full, choice, options, name=task.name, data=training, valid=validation
                )
            except SvmhtkError as error:  # such as only one class left to retrain on
                print(f"split {seed}, {REFITS[refit]}: {error}", file=sys.stderr)
                continue
            row[0] = len(model.machine.expansion.vectors)
            row[1:] = [accuracy(model, part) for part in parts]
    print(f"{task.name}, split {seed}: {full.machine.expansion.kernel}", file=sys.stderr)
    return figures


def format_table(task: Task, column: int, splits: np.ndarray) -> str:
    """Lay out the (splits, rows, 4) figures of the refit in that ``column`` of REFITS."""
    lines = [
        f"### Table {task.table_numbers[column]}: {task.name}, {list(REFITS.values())[column]}\n",
        "| Kept by | Size | Train | Valid | Test | Range | Paper: size | Train | Valid | Test |",
        "|---" * 10 + "|",
    ]
    for number, (wanted, row) in enumerate(zip(task.rows, splits.swapaxes(0, 1), strict=True)):
        paper = [""] * 4
        if number < len(task.published):
            paper = [task.published[number][1], *task.published[number][2 + 3 * column :][:3]]
        size, *accuracies = row.mean(axis=0)
        cells = [
            f"M = {wanted.size}" if wanted.size else f"T = {wanted.threshold:g}",
            f"{size:.0f}",
            *(f"{figure:.2f}" for figure in accuracies),
            f"{row[:, 3].min():.1f} to {row[:, 3].max():.1f}",
        ]
        lines.append(f"| {' | '.join(cells + paper)} |")
    return "\n".join(lines) + "\n"


def plot(results: list[tuple[Task, np.ndarray]], path: Path) -> None:
    figure = Figure((10, 4.2), layout="constrained")
    for axes, (task, splits) in zip(figure.subplots(1, 2), results, strict=True):
        published = np.array(task.published, float)
        for column, (title, rows) in enumerate(
            zip(REFITS.values(), splits.mean(axis=0), strict=True)
        ):
            sizes, *_, test = rows[np.argsort(rows[:, 0])].T
            axes.plot(sizes, test, f"C{column}o-", markersize=4, label=title)
            paper = published[:, 1], published[:, 4 + 3 * column]
            axes.plot(*paper, f"C{column}x:", label=f"{title}, published")
        axes.set(title=task.name, xlabel="Vectors", ylabel="Test accuracy (%)", xlim=(0, None))
        axes.grid(alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("uci", type=Path, metavar="UCI")
    parser.add_argument("work", type=Path, metavar="WORK")
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5), help="(0 to 4)")
    parser.add_argument("--kmce-epochs", type=int, metavar="N", help="a few, for a quick trial")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor() as pool:
        running = [
            (task, pool.map(run_split, repeat(task), args.seeds, repeat(args.kmce_epochs)))
            for task in read_tasks(args.uci, args.work)
        ]
        results = [(task, np.array(list(splits))) for task, splits in running]
    tables = [
        format_table(task, column, splits[:, column])
        for task, splits in results
        for column in range(len(REFITS))
    ]
    text = "\n".join(sorted(tables))
    (args.work / "tables.md").write_text(text)
    print(text, end="")
    plot(results, args.work / "uci.png")


if __name__ == "__main__":
    main()
