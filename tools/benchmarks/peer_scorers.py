"""One peer's whole process: load its model, score a folder of .npy files, and save the logs.

usage: peer_scorers.py PEER WORK FEATURES OUT
"""

import pickle
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from blocked_numpy import BlockedNumpy, couple

Scorer = Callable[[np.ndarray], np.ndarray]


def blocked_numpy(work: Path) -> Scorer:
    return BlockedNumpy(work / "libsvm.model")


def onnxruntime(work: Path) -> Scorer:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(str(work / "model.onnx"), options)
    return lambda frames: np.log(session.run(["posteriors"], {"frames": frames})[0])


def intelex(work: Path) -> Scorer:
    """It has no pairwise coupling, so its margins get the source's sigmoids and NumPy's solve."""
    svc, sigmoids = pickle.loads((work / "intelex.pickle").read_bytes())
    return lambda frames: couple(svc.decision_function(frames), sigmoids, len(svc.classes_))


PEERS = {peer.__name__: peer for peer in (blocked_numpy, onnxruntime, intelex)}

if __name__ == "__main__":
    work, features, out = map(Path, sys.argv[2:])
    score = PEERS[sys.argv[1]](work)
    for path in features.glob("*.npy"):
        np.save(out / path.name, score(np.load(path)))
