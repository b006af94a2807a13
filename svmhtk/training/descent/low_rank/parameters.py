"""A low-rank machine's parameters in training: the first ones, and the way to and from a model."""

import math

import numpy as np

from svmhtk.acoustic.machines.low_rank import LowRankMachine, in_layer
from svmhtk.acoustic.machines.protocol import StoredMachine
from svmhtk.acoustic.model import LowRankModel
from svmhtk.hmm.speaker_transforms import square
from svmhtk.storage.store import Arrays
from svmhtk.training.descent.low_rank.gradients import Splicing, spliced, through_layer
from svmhtk.training.descent.low_rank.settings import LowRankSettings
from svmhtk.training.descent.splicing import SplicedFrames, linear_discriminants

_RIDGE = 0.02
_PROTOTYPE_SPREAD = 0.7  # of the frames that they start from
_LATER_LAYERS = 0.5  # the deviation of what each adds to the bottleneck, where the first has 1


def scaled_discriminants(frames: SplicedFrames, count: int) -> np.ndarray:
    """Return a row for each of the directions that best separate the states (LDA).

    Each is scaled by the fourth root of its share of variance between the states, so that noise
    and descent both weigh the useful ones more. Together they have unit variance.
    """
    lda = linear_discriminants(frames, np.arange(len(frames.labels)), count, ridge=_RIDGE)
    scales = (np.maximum(lda.separations, 0) / lda.separations[0] + 1e-3) ** 0.25
    scales /= math.sqrt(np.mean(scales**2 * lda.variances))
    return np.ascontiguousarray((lda.directions * scales).T, np.float32)


def first_parameters(
    inputs: np.ndarray, settings: LowRankSettings, *, groups: int, priors: np.ndarray
) -> Arrays:
    """Return random maps that suit a block of ``inputs``, and prototypes among its frames."""
    rng, rank = np.random.default_rng(settings.seed), min(settings.rank, len(priors))
    size, width, count = settings.group_size, settings.group_width, inputs.shape[1]
    deviation = math.sqrt(2 * settings.sharpness / width)  # the kernel has a gamma of 1/2
    parameters: Arrays = {}
    narrowed = np.zeros((rank, count), np.float32)
    for number, offsets in enumerate([(), *settings.splicing]):
        if number:
            inputs = spliced(narrowed, offsets, "first inputs")
        projection = rng.standard_normal((groups * width, len(inputs)), np.float32)
        projection *= deviation / ((projection @ inputs).std() or 1)
        features = (projection @ inputs).reshape(groups, width, count).transpose(0, 2, 1)
        chosen = features[np.arange(groups)[:, None], rng.integers(count, size=(groups, size))]
        parameters[in_layer("projection", number)] = projection
        parameters[in_layer("prototypes", number)] = _PROTOTYPE_SPREAD * chosen

        shares = through_layer(parameters, number, inputs).shares
        bottleneck = rng.standard_normal((rank, groups, size), np.float32)
        bottleneck = (bottleneck - bottleneck.mean(axis=2, keepdims=True)).reshape(rank, -1)
        bottleneck *= (_LATER_LAYERS if number else 1) / (bottleneck @ shares).std()
        parameters[in_layer("bottleneck", number)] = bottleneck
        narrowed += bottleneck @ shares
    if settings.step > 1:
        later = np.arange(settings.step) / settings.step
        parameters["interpolation"] = np.stack([np.kron([1 - t, t], np.eye(rank)) for t in later])
    parameters["weights"] = 0.02 * rng.standard_normal((len(priors), rank))
    parameters["bias"] = np.log(priors)
    return {name: np.ascontiguousarray(array, np.float32) for name, array in parameters.items()}


def machine_of(parameters: Arrays, splicing: Splicing) -> LowRankMachine:
    """Return all but the first projection, which is the model's. Maps multiply from the right."""
    arrays = {
        name: values.T if name.startswith("projection") else values
        for name, values in parameters.items()
    }
    if "interpolation" in arrays:
        arrays["interpolation"] = np.vstack(list(arrays["interpolation"])).T
    return LowRankMachine.restored(StoredMachine({"splicing": splicing}, arrays))


def parameters_in(
    model: LowRankModel, discriminants: np.ndarray, standardising: np.ndarray
) -> Arrays:
    """Return a model's own, for inputs that are these discriminants of standardised features."""
    machine, projection = model.machine, model.projection
    assert projection
    parameters = {
        name: values.T if name.startswith("projection") else values
        for name, values in machine.stored().arrays.items()
    }
    if machine.interpolation:
        parameters["interpolation"] = np.stack(
            np.vsplit(parameters["interpolation"].T, machine.step)
        )

    # The groups' features are an affine map of the standardised ones; prototypes take the shift.
    restoring, neighbours = np.linalg.inv(square(standardising))[:-1], len(projection.offsets)
    matrix = projection.matrix * model.normalisation.gain
    shift = model.normalisation.apply(np.tile(restoring[:, -1], neighbours) @ projection.matrix)
    from_standardised = matrix.T @ np.kron(np.eye(neighbours), restoring[:, :-1])
    parameters["projection"] = from_standardised @ np.linalg.pinv(discriminants.astype(float))
    groups, _, width = parameters["prototypes"].shape
    parameters["prototypes"] = parameters["prototypes"] - shift.reshape(groups, 1, width)
    return {name: np.ascontiguousarray(array, np.float32) for name, array in parameters.items()}


def step_sizes(parameters: Arrays) -> dict[str, float]:
    """Return the unit of each parameter's steps, which is about its root mean square."""
    sizes = {name: 3 * float(np.sqrt(np.mean(values**2))) for name, values in parameters.items()}
    for name in sizes:
        if name.startswith("prototypes"):
            sizes[name] *= 0.6
    return sizes | {"weights": 0.4, "bias": 0.5, "interpolation": 0.05}
