"""Whole processes that turn AN4 dev's features into posteriors with one SVM, on one core.

RUN is the folder that tools/an4/run.sh filled. svm-predict must be on PATH, and this Python needs
onnx, onnxruntime and scikit-learn-intelex. The last cannot load a model, so it fits its own to the
same rows with the same settings. Every row's posteriors are decoded alike.
"""

import argparse
import os
import pickle
import shlex
import sys
from pathlib import Path

import numpy as np
from bench import ONE, libsvm_lines, listed
from side_by_side import commands, medians

from svmhtk.acoustic.storage import load_model
from svmhtk.formats.libsvm import LibsvmModel, read_libsvm_model
from svmhtk.training.options import DEFAULT_COST

sys.path.append(str(Path(__file__).parents[1] / "common"))
from command_runner import run_svmhtk, word_accuracy

PEERS = {"onnxruntime": "onnxruntime", "intelex": "scikit-learn-intelex", "blocked_numpy": "NumPy"}


def write_onnx(svm: LibsvmModel, path: Path) -> None:
    """Write the operator SVMClassifier, which has LIBSVM's layout and its coupling."""
    from onnx import TensorProto, helper, save

    assert svm.sigmoids is not None
    node = helper.make_node(
        "SVMClassifier",
        ["frames"],
        ["labels", "posteriors"],
        domain="ai.onnx.ml",
        classlabels_ints=svm.labels,
        kernel_type="RBF",
        kernel_params=[svm.kernel_parameters["gamma"], 0.0, 0.0],
        vectors_per_class=svm.class_sizes.tolist(),
        support_vectors=svm.vectors[:, 1:].ravel().tolist(),
        coefficients=svm.coefficients.T.ravel().tolist(),
        rho=(-svm.rho).tolist(),
        prob_a=svm.sigmoids[0].tolist(),
        prob_b=svm.sigmoids[1].tolist(),
    )
    frames, posteriors = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, None])
        for name in ("frames", "posteriors")
    )
    labels = helper.make_tensor_value_info("labels", TensorProto.INT64, [None])
    graph = helper.make_graph([node], "svm", [frames], [labels, posteriors])
    versions = [helper.make_opsetid("ai.onnx.ml", 1), helper.make_opsetid("", 17)]
    save(helper.make_model(graph, opset_imports=versions, ir_version=8), path)


def fit_intelex(svm: LibsvmModel, table: Path, path: Path) -> None:
    from sklearnex.svm import SVC

    rows = np.load(table)
    svc = SVC(C=DEFAULT_COST, gamma=svm.kernel_parameters["gamma"], decision_function_shape="ovo")
    svc.fit(rows["features"], rows["labels"])
    path.write_bytes(pickle.dumps((svc.set_params(n_jobs=1), svm.sigmoids)))


def prepare(corpus: Path, run: Path, work: Path) -> None:
    """Make each program's form of the model."""
    table, source = work / "train.npz", work / "source.svmhtk"
    data = ["-C", run / "mfcc.conf", "-S", run / "train.scp", "-I", corpus / "htk/train_states.mlf"]
    run_svmhtk("table", *data, "-o", table)
    run_svmhtk("train", "--table", table, "-o", source)
    run_svmhtk("compress", source, "-o", work / "small.svmhtk")
    run_svmhtk("convert", source, "--to", "libsvm", "-o", work / "libsvm.model")
    outside = ["--outside", "log-posteriors", "--table", table]
    run_svmhtk("convert", *outside, "-o", work / "outside.svmhtk")
    svm = read_libsvm_model(str(work / "libsvm.model"))
    write_onnx(svm, work / "model.onnx")
    fit_intelex(svm, table, work / "intelex.pickle")


def compare(run: Path, work: Path, every: int) -> None:
    recordings = [f'"{path}"' for path in shlex.split((run / "dev.scp").read_text())[::every]]
    dev, out, scaled = listed(work / "dev.scp", recordings), work / "out", work / f"scaled{every}"
    run_svmhtk("table", "--like", work / "train.npz", "-S", dev, "-l", scaled)
    features = {path.name: np.load(path) for path in sorted(scaled.glob("*.npy"))}
    rows = listed(work / "dev.rows", libsvm_lines(np.vstack(list(features.values()))))
    penalty = load_model(str(work / "source.svmhtk")).scorer().word_weights("loop").penalty
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

    predict = ["svm-predict", "-b", 1, rows, work / "libsvm.model", out / "libsvm"]
    jobs = {"LIBSVM": (predict, 1)}
    for peer, title in PEERS.items():
        script = Path(__file__).with_name("peer_scorers.py")
        jobs[title] = ([sys.executable, script, peer, work, scaled, out], 1)
    for title, name in (("svmhtk, exact", "source"), ("svmhtk, distilled", "small")):
        score = ["svmhtk", "score", work / f"{name}.svmhtk", "--format", "npy", "-S", dev, *ONE]
        jobs[title] = ([*score, "-l", out], 3)

    print(f"{sum(map(len, features.values()))} frames\n")
    print("| Scorer | Seconds | Times LIBSVM | Word accuracy |\n|---|---|---|---|")
    for title, (command, runs) in jobs.items():
        (cost,) = medians([commands(command, out=out)], runs)
        if title == "LIBSVM":
            libsvm_seconds, logs = cost.wall, np.log(np.loadtxt(out / "libsvm", skiprows=1)[:, 1:])
            starts = np.cumsum(list(map(len, features.values())))[:-1]
            for name, part in zip(features, np.split(logs, starts), strict=True):
                np.save(out / name, part)
        task = ["--model", work / "outside.svmhtk", "-p", penalty, "-w", run / "loop.slf"]
        accuracy = word_accuracy(run / "dev.mlf", *task, run / "dict", *out.glob("*.npy"))
        ratio = libsvm_seconds / cost.wall
        print(f"| {title} | {cost.wall:.2f} | {ratio:.1f} | {accuracy:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("corpus", "run", "work"):
        parser.add_argument(name, type=lambda text: Path(text).absolute(), metavar=name.upper())
    parser.add_argument("--every", type=int, default=1, help="take every Nth utterance (1)")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    if not (args.work / "intelex.pickle").exists():
        prepare(args.corpus, args.run, args.work)
    compare(args.run, args.work, args.every)


if __name__ == "__main__":
    main()
