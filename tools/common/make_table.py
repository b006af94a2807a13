"""Turn HTK features and a state alignment into a training table for LIBSVM.

Writes into FOLDER: ``table`` (standardised rows), ``classes`` (line n names label n),
``mean_var`` (over all the frames) and ``priors`` (rows of each class).
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

from svmhtk.corpus.label_finder import LabelIndex
from svmhtk.formats.mlf import read_mlf
from svmhtk.formats.parameters import read_parameters
from svmhtk.formats.script import derived_name, read_script


def labelled_frames(paths: list[str], alignment: str) -> tuple[np.ndarray, np.ndarray]:
    """Return all frames and their classes, MODEL_sN, from ``HVite -m -f`` output."""
    index = LabelIndex(read_mlf(alignment))
    frames, classes = [], []
    for path in paths:
        features = read_parameters(path)
        entry = index.find(derived_name(path, None, "lab"))
        if entry is None:
            raise SystemExit(f"{alignment}: no alignment for {path}")
        names: list[str] = []
        model = ""
        for label in entry.transcription[0]:
            if label.auxiliary:
                model = label.auxiliary[0][0]
            end = round((label.end or 0) / features.period)
            names += [f"{model}_{label.name}"] * (end - len(names))
        if len(names) != len(features.frames):
            raise SystemExit(f"{entry.place}: {len(names)} frames, not {len(features.frames)}")
        frames.append(features.frames)
        classes += names
    return np.vstack(frames).astype(np.float64), np.array(classes)


def write_table(
    frames: np.ndarray, classes: np.ndarray, folder: Path, per_class: int, phones: int | None
) -> None:
    """Take up to ``per_class`` evenly spaced frames of each state of the commonest phones."""
    counts = Counter(name.rsplit("_s", 1)[0] for name in classes.tolist())
    kept = {phone for phone, _ in counts.most_common(phones)}
    names = [name for name in np.unique(classes).tolist() if name.rsplit("_s", 1)[0] in kept]
    mean, variance = frames.mean(axis=0), frames.var(axis=0)
    row_format = " ".join(f"{index}:%.7g" for index in range(1, frames.shape[1] + 1))
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "table", "w") as table, open(folder / "priors", "w") as priors:
        for label, name in enumerate(names, 1):
            rows = np.flatnonzero(classes == name)
            rows = rows[np.linspace(0, len(rows) - 1, min(per_class, len(rows))).astype(int)]
            np.savetxt(table, (frames[rows] - mean) / np.sqrt(variance), f"{label} {row_format}")
            print(name, len(rows), file=priors)
    np.savetxt(folder / "mean_var", [mean, variance], "%.17g")
    (folder / "classes").write_text("".join(name + "\n" for name in names))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", help="list of HTK feature files")
    parser.add_argument("alignment", help="MLF of states, from HVite -a -m -f")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--frames-per-class", type=int, default=1000)
    parser.add_argument("--phones", type=int, help="keep only this many of the commonest phones")
    args = parser.parse_args()
    paths = [path for path, _ in read_script(args.features)]
    frames, classes = labelled_frames(paths, args.alignment)
    write_table(frames, classes, args.folder, args.frames_per_class, args.phones)


if __name__ == "__main__":
    main()
