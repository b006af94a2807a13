"""A low-rank machine in plain float64. The parameters are laid out as in training."""

import numpy as np
from scipy.special import softmax

SPLICING = ((-1, 0, 2), (-3, 0))


def random_parameters(rng, *, groups=3, size=7, width=4, rank=5, classes=11, splicing=(), step=1):
    parameters = {"weights": rng.normal(size=(classes, rank)), "bias": rng.normal(size=classes)}
    for number, offsets in enumerate([(), *splicing], start=1):
        suffix = f"_{number}" if offsets else ""
        parameters["prototypes" + suffix] = rng.normal(size=(groups, size, width))
        parameters["bottleneck" + suffix] = rng.normal(size=(rank, groups * size)) / number
        if offsets:
            shape = (groups * width, len(offsets) * rank)
            parameters["projection" + suffix] = rng.normal(size=shape) / 6
    if step > 1:
        parameters["interpolation"] = rng.normal(size=(step, rank, 2 * rank)) / 3
    return {name: values.astype(np.float32) for name, values in parameters.items()}


def reference_layer(prototypes, bottleneck, frames):
    """Return (frames, rank) values, from the distances themselves."""
    by_group = np.float64(frames).reshape(len(frames), len(prototypes), 1, -1)
    exponents = -((by_group - np.float64(prototypes)) ** 2).sum(axis=3) / 2
    return softmax(exponents, axis=2).reshape(len(frames), -1) @ bottleneck.T


def with_neighbours(rows, offsets):
    times = np.clip(np.add.outer(np.arange(len(rows)), offsets), 0, len(rows) - 1)
    return rows[times].reshape(len(rows), -1)


def reference_outputs(parameters, frames, splicing=()):
    """Return the (frames, classes) outputs of one utterance."""
    step = len(parameters.get("interpolation", [1]))
    rows = reference_layer(parameters["prototypes"], parameters["bottleneck"], frames[::step])
    for n, offsets in enumerate(splicing, start=2):
        features = with_neighbours(rows, offsets) @ parameters[f"projection_{n}"].T
        rows += reference_layer(
            parameters[f"prototypes_{n}"], parameters[f"bottleneck_{n}"], features
        )
    if step > 1:
        rows = np.einsum("ti,poi->tpo", with_neighbours(rows, (0, 1)), parameters["interpolation"])
        rows = rows.reshape(-1, rows.shape[2])[: len(frames)]
    return rows @ parameters["weights"].T + parameters["bias"]
