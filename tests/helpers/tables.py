"""Small tables in LIBSVM's form and as CSV."""

import numpy as np


def libsvm_rows(labels, frames, first=1):
    rows = (
        " ".join(f"{i}:{v!r}" for i, v in enumerate(row, first) if v) for row in frames.tolist()
    )
    return "".join(f"{label} {row}\n" for label, row in zip(labels, rows, strict=True))


def csv_rows(labels, frames):
    rows = zip(labels, frames.tolist(), strict=True)
    return "".join(",".join(map(str, [label, *row])) + "\n" for label, row in rows)


def blobs(labels, count=240, seed=0):
    clusters = np.arange(count) % len(labels)
    noise = np.random.default_rng(seed).normal(size=(count, 4))
    return [labels[cluster] for cluster in clusters], 2 * np.eye(4)[clusters] + noise
