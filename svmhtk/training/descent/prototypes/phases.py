"""The phases that train a prototype machine on fixed features: cross-entropy, then KMCE."""

import logging
import math
from dataclasses import replace
from functools import partial

import numpy as np

from svmhtk.errors import Parameter, mismatch
from svmhtk.runtime.resources import MapFunction, Resources
from svmhtk.storage.digests import digest
from svmhtk.storage.store import Arrays
from svmhtk.training.calibration import rounded
from svmhtk.training.descent.loop import Outcome
from svmhtk.training.descent.optimiser import Rates
from svmhtk.training.descent.prototypes.cross_entropy import cross_entropy
from svmhtk.training.descent.prototypes.epochs import Phase, run_epochs
from svmhtk.training.descent.prototypes.kernel_layer import KernelLayer
from svmhtk.training.descent.prototypes.kmce_loss import kmce_loss, misclassification_measures
from svmhtk.training.options import TrainingOptions
from svmhtk.training.sampling import ScaledFrames

log = logging.getLogger(__name__)

_LEAST_FRAMES_SEEN = 600_000
_MOST_EPOCHS = 600
_LEAST_EPOCHS = 100  # of cross-entropy
_LEAST_KMCE_EPOCHS = 8
_ALPHAS = (60.0, 30.0, 120.0)  # to try on the margins of an SVM
_AMPLE_STEPS = 1800
_SETTLED_POINTS = 2.0  # of accuracy, between the best trial and the worst


class FrameObjective:
    """Either loss, on frames that are centred and scaled to the width of ``KernelLayer``."""

    def __init__(
        self, training: ScaledFrames, valid: ScaledFrames, map_blocks: MapFunction
    ) -> None:
        self.labels = training.labels
        self.data_digest = digest(training.values, training.labels, valid.values, valid.labels)
        self.valid = valid
        self._frames = training.values
        self._map_blocks = map_blocks
        self._deviations = training.values.std(axis=0, dtype=float).astype(np.float32)

    def layer(self, parameters: Arrays) -> KernelLayer:
        """Return the machine that has these parameters."""
        return KernelLayer(parameters, self._map_blocks)

    def accuracy(self, parameters: Arrays) -> float:
        """Return the percentage of the validation frames that are right."""
        winners = self.layer(parameters).outputs(self.valid.values).argmax(axis=1)
        return 100 * float(np.mean(winners == self.valid.labels))

    def rates(self, phase: Phase) -> Rates:
        """Return the rates. A prototype's follows the deviation of each feature."""
        return {"prototypes": phase.prototype_rate * self._deviations, "weights": phase.weight_rate}

    def gradient(
        self, parameters: Arrays, rows: np.ndarray, phase: Phase, rng: np.random.Generator
    ) -> tuple[float, Arrays]:
        """Return the phase's mean loss on noisy copies of some frames, and its gradient."""
        frames, labels = self._frames[rows], self.labels[rows]
        if phase.noise:
            frames += phase.noise * self._deviations * rng.standard_normal(frames.shape, np.float32)
        if phase.alpha is None:
            return cross_entropy(self.layer(parameters), frames, labels)
        return kmce_loss(self.layer(parameters), frames, labels, alpha=phase.alpha)


class Schedule:
    """Chooses each phase from the data and from how the one before it went, and runs it."""

    def __init__(
        self,
        objective: FrameObjective,
        options: TrainingOptions,
        resources: Resources,
        *,
        noise: float,
    ) -> None:
        self.useful_phases: list[Phase] = []  # those that improved on their start
        self._objective = objective
        self._options = options
        self._resources = resources
        self._phase = partial(
            Phase, noise=noise, frames_per_class=options.frames_per_class, seed=options.seed
        )
        class_sizes = np.bincount(objective.labels)
        self._epoch_frames = int(np.minimum(class_sizes, options.frames_per_class or np.inf).sum())
        self._plenty_of_epochs = min(
            _MOST_EPOCHS, math.ceil(_LEAST_FRAMES_SEEN / self._epoch_frames)
        )

    def run(self, parameters: Arrays) -> Arrays:
        """Return the parameters that were best in validation."""
        given = self._options.prototypes
        has_weights = bool(parameters["weights"].any())
        if given.epochs is not None:
            epochs = given.epochs
        elif has_weights:
            epochs = 0
        else:
            epochs = max(self._plenty_of_epochs, _LEAST_EPOCHS)
        if not epochs and not has_weights:
            raise mismatch(Parameter("epochs"), "at least 1, to give KMCE its first weights", 0)
        if epochs:
            parameters = self._cross_entropy(parameters, epochs)
        if given.kmce_epochs != 0:
            parameters = self._kmce(parameters, after_cross_entropy=epochs > 0)
        return parameters

    def _cross_entropy(self, parameters: Arrays, epochs: int) -> Arrays:
        phase = self._phase(epochs=epochs)
        if self._options.prototypes.fixed:
            phase = replace(phase, prototype_rate=0)
        return self._accept(phase, self._descend(parameters, phase))

    def _kmce(self, parameters: Arrays, *, after_cross_entropy: bool) -> Arrays:
        given = self._options.prototypes
        usual = self._phase(
            epochs=given.kmce_epochs or max(self._plenty_of_epochs, _LEAST_KMCE_EPOCHS),
            # The Gram term costs as much as one frame for each prototype.
            batch_size=max(256, len(parameters["prototypes"])),
            weight_rate=0.03,
            prototype_rate=0.03,
        )
        if after_cross_entropy:  # the margins are far narrower than an SVM's, and need only a nudge
            alpha = given.alpha or self._alpha_for_margins(parameters)
            trials = [replace(usual, alpha=alpha, weight_rate=0.05, prototype_rate=0.002)]
        else:  # pruning leaves many samples so wrong that a steep loss would give up on them
            alphas = [given.alpha] if given.alpha else _ALPHAS
            trials = [replace(usual, alpha=alpha, first_alpha_share=0.15) for alpha in alphas]
        outcomes = {phase: self._descend(parameters, phase) for phase in trials}

        def accuracy_of(phase: Phase) -> float:
            return outcomes[phase].accuracy

        # Many prototypes on few frames get few steps. Trials that end far apart had too few.
        unsettled = np.ptp([accuracy_of(phase) for phase in trials]) > _SETTLED_POINTS
        ample_epochs = _AMPLE_STEPS // max(1, self._epoch_frames // usual.batch_size)
        if unsettled and not given.kmce_epochs and ample_epochs > usual.epochs:
            longer = replace(max(trials, key=accuracy_of), epochs=ample_epochs)
            outcomes[longer] = self._descend(parameters, longer)
        best = max(outcomes, key=accuracy_of)
        return self._accept(best, outcomes[best])

    def _alpha_for_margins(self, parameters: Arrays) -> float:
        """Return the alpha at which the loss has nearly levelled off at the median margin."""
        layer, valid = self._objective.layer(parameters), self._objective.valid
        measures = misclassification_measures(layer, valid.values, valid.labels)
        return rounded(3 / max(float(np.median(np.abs(measures))), 1e-6), digits=2)

    def _descend(self, parameters: Arrays, phase: Phase) -> Outcome:
        return run_epochs(self._objective, parameters, phase, self._resources)

    def _accept(self, phase: Phase, outcome: Outcome) -> Arrays:
        message = "%s: %.2f%% in validation, after epoch %d of %d"
        log.info(message, phase, outcome.accuracy, outcome.rounds, phase.epochs)
        if outcome.rounds > 0:
            self.useful_phases.append(phase)
        return outcome.parameters
