"""Plain float64 references. They share no code with the package."""

import re
import struct
from itertools import combinations
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit, logsumexp

from svmhtk.training.sampling import Samples

ROOT = Path(__file__).parents[1]
TOOLS = ROOT / "tools"
FORMAT_1 = ROOT / "tests/format_1"
REFERENCE = ROOT / "tests/reference"
TASK = REFERENCE / "task"


def reference_hmmdefs():
    """The pass-through models that real HVite decoded with, less trailing zeros (0.40)."""
    return re.sub(r"(\.\d)0\b", r"\1", (TASK / "hmmdefs").read_text())


def parse_libsvm(path, dimension):
    head, body = Path(path).read_text().split("\nSV\n")
    header = {name: values for name, *values in map(str.split, head.splitlines())}
    k = int(header["nr_class"][0])
    rows = [line.split() for line in body.splitlines()]
    vectors = np.zeros((len(rows), dimension))
    for vector, row in zip(vectors, rows, strict=True):
        for index, value in (field.split(":") for field in row[k - 1 :]):
            vector[int(index) - 1] = float(value)
    numbers = {n: np.array(v, float) for n, v in header.items() if not n.endswith("_type")}
    coefficients = np.array([row[: k - 1] for row in rows], float)
    kernel = header["kernel_type"][0]
    return SimpleNamespace(k=k, kernel=kernel, vectors=vectors, coef=coefficients, **numbers)


def margins(svm, x):
    """(frames, pairs), classes in the order of the file's labels."""
    dot = x @ svm.vectors.T
    kernel = {
        "linear": lambda: dot,
        "polynomial": lambda: (svm.gamma * dot + svm.coef0) ** svm.degree,
        "rbf": lambda: np.exp(-svm.gamma * cdist(x, svm.vectors, "sqeuclidean")),
        "sigmoid": lambda: np.tanh(svm.gamma * dot + svm.coef0),
    }[svm.kernel]()
    classes = np.repeat(np.arange(svm.k), svm.nr_sv.astype(int))
    shares = [kernel[:, classes == i] @ svm.coef[classes == i] for i in range(svm.k)]
    pairs = [shares[i][:, j - 1] + shares[j][:, i] for i, j in combinations(range(svm.k), 2)]
    return np.transpose(pairs) - svm.rho


def _square(upper, lower, k):
    i, j = np.triu_indices(k, 1)
    matrix = np.zeros((len(upper), k, k))
    matrix[:, i, j], matrix[:, j, i] = upper, lower
    return matrix


def margin_sums(f, k):
    return _square(f, -f, k).sum(axis=2)


def log_softmax(scores):
    return scores - logsumexp(scores, axis=1, keepdims=True)


def coupled(f, k, slopes, intercepts, coupling="wu"):
    """ln p from margins, by eq. 13 and then eq. 15, 14 or 16."""
    t = slopes * f + intercepts
    r = _square(*(expit(sign * t).clip(1e-7, 1 - 1e-7) for sign in (-1, 1)), k)
    if coupling == "wu":
        q = np.eye(k) * (r**2).sum(axis=1)[:, None] - r * r.transpose(0, 2, 1)
        return log_softmax(np.log(np.linalg.solve(q + 1, np.ones((len(f), k, 1)))[..., 0]))
    logs = np.log(r + np.eye(k))
    if coupling == "product":
        return log_softmax(logs.sum(axis=2))
    frames, winner = np.arange(len(f)), _square(f > 0, f <= 0, k).sum(axis=2).argmax(axis=1)
    return log_softmax(logs[frames, :, winner] - logs[frames, winner, :])


def mixture_log_density(mixture, x):
    logs = [
        np.log(weight) - (g.gconst + ((x - g.mean) ** 2 / g.variance).sum(axis=1)) / 2
        for weight, g in mixture
    ]
    return logsumexp(logs, axis=0)


def write_htk(path, frames, kind=9, period=100000):
    frames = np.asarray(frames, ">f4")
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    header = struct.pack(">iihH", len(frames), period, 4 * frames.shape[1], kind)
    Path(path).write_bytes(header + frames.tobytes())
    return path


def read_htk(path):
    """Frames of a plain big-endian file."""
    data = Path(path).read_bytes()
    rows, _, width, _ = struct.unpack_from(">iihH", data)
    return np.frombuffer(data, ">f4", rows * width // 4, 12).reshape(rows, -1).astype(float)


def accepted_sequences(lattice, longest):
    """Every word sequence of a network, up to a length."""
    start, end = lattice.terminals()
    following = [[] for _ in lattice.nodes]
    for link in lattice.links:
        following[link.start].append(link.end)
    seen, stack = set(), [(start, ())]
    while stack:
        node, words = stack.pop()
        words += (lattice.nodes[node].word,) if lattice.nodes[node].word else ()
        if len(words) <= longest and (node, words) not in seen:
            seen.add((node, words))
            stack += [(target, words) for target in following[node]]
    return {words for node, words in seen if node == end}


def assert_same_labels(path, expected_path, tolerance=0.01):
    """The same names and times (HVite's float32 sums aside), and close scores."""
    ours, theirs = (Path(p).read_text().splitlines() for p in (path, expected_path))
    assert len(ours) == len(theirs)
    for our_line, their_line in zip(ours, theirs, strict=True):
        for field, expected in zip(our_line.split(), their_line.split(), strict=True):
            if expected.isdigit():
                assert int(field) == round(int(expected), -2), their_line
            elif expected.lstrip("-").replace(".", "").isdigit():
                assert abs(float(field) - float(expected)) <= tolerance, their_line
            else:
                assert field == expected, their_line


def clusters(sizes, dimension=5, shift=0.0, seed=0):
    rng = np.random.default_rng(seed)
    frames = np.vstack(
        [rng.normal(size=(n, dimension)) + rng.normal(size=dimension) for n in sizes]
    )
    folds = rng.integers(5, size=len(frames))
    return Samples(np.float32(frames + shift), np.cumsum([0, *sizes]), folds)


def gram(kernel, x, z):
    x, z = np.float64(x), np.float64(z)
    return x @ z.T if kernel.name == "linear" else np.exp(-kernel.gamma * cdist(x, z) ** 2)
