"""A low-rank machine in plain float64."""

import numpy as np
from scipy.special import softmax


def random_parameters(rng, *, groups=3, size=7, width=4, rank=5, classes=11):
    parameters = {
        "prototypes": rng.normal(size=(groups, size, width)),
        "bottleneck": rng.normal(size=(rank, groups * size)),
        "weights": rng.normal(size=(classes, rank)),
        "bias": rng.normal(size=classes),
    }
    return {name: values.astype(np.float32) for name, values in parameters.items()}


def reference_outputs(parameters, frames):
    """Return (frames, classes) outputs, from the distances themselves."""
    prototypes = np.float64(parameters["prototypes"])
    by_group = np.float64(frames).reshape(len(frames), len(prototypes), 1, -1)
    exponents = -((by_group - prototypes) ** 2).sum(axis=3) / 2
    shares = softmax(exponents, axis=2).reshape(len(frames), -1)
    return shares @ parameters["bottleneck"].T @ parameters["weights"].T + parameters["bias"]
