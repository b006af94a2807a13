"""What the experiments on the English model share: lists, and decodes that are kept."""

import argparse
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from svmhtk.bundled import model_path
from svmhtk.storage.digests import file_digest

sys.path += [str(Path(__file__).parents[1] / name) for name in ("common", "alignment")]
from command_runner import THIS_PYTHONS_SVMHTK, run_svmhtk
from libri5_folders import RATE, print_table, utterances_of

__all__ = ["RATE", "print_table", "utterances_of"]


def folder_parser(description: str | None, *names: str) -> argparse.ArgumentParser:
    """Return a parser whose first arguments are the folders ``names``."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in names:
        parser.add_argument(name, type=lambda text: Path(text).absolute(), metavar=name.upper())
    return parser


def recordings_of(corpus: Path, part: str) -> list[Path]:
    """Return the files of one set of libri5 or AN4."""
    return [corpus / path for path in (corpus / f"{part}.scp").read_text().split()]


def by_an4_speaker(recordings: Iterable[Path]) -> list[list[Path]]:
    """Group AN4's files by the middle field of their names."""
    groups: dict[str, list[Path]] = {}
    for path in recordings:
        groups.setdefault(path.stem.split("-")[1], []).append(path)
    return list(groups.values())


def write_list(path: Path, recordings: Iterable[Path]) -> Path:
    """Write a list for -S, and return its path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f'"{recording}"\n' for recording in recordings))
    return path


def svmhtk(*arguments: object) -> str:
    """Run a command, and return its output."""
    return run_svmhtk(*arguments, program=THIS_PYTHONS_SVMHTK).output


def model_key(model: str) -> str:
    """Return a short name for a model's contents."""
    return file_digest(model_path(model))[:16]


def dev_accuracy(model: str, corpus: Path, files: Path, *task: object) -> float:
    """Return the word accuracy on a list of dev's ``files``. The decode is kept beside the list."""
    mlf = files.with_name(f"{files.stem}-{model_key(model)}.mlf")
    if not mlf.exists():
        partial = mlf.with_suffix(".partial")
        svmhtk(
            "decode",
            "--model",
            model,
            "-S",
            files,
            "-l",
            "*",
            "-i",
            partial,
            *task,
            corpus / "dict",
        )
        partial.rename(mlf)
    report = svmhtk("results", "-I", corpus / "dev.mlf", "/dev/null", mlf)
    return float(re.findall(r"Acc=(\S+)", report)[0])
