"""Normalise the statics of one recording: its energy, and with CAUSALNORM its mean too."""

import math

import numpy as np
from svmhtk_kernels.running_norm import RunningNorm, store_energies

from svmhtk.errors import mismatch
from svmhtk.frontend.settings import CEPSTRAL_BASES, FrontEnd


class Normaliser:
    """With CAUSALNORM it takes a recording's frames in any parts, and otherwise all at once."""

    def __init__(self, settings: FrontEnd, path: str) -> None:
        kind = settings.targetkind
        assert kind
        assert settings.targetrate
        self._settings, self._has_energy, self._running = settings, "E" in kind, None
        if settings.causalnorm:
            columns = settings.numceps if kind.base in CEPSTRAL_BASES else settings.numchans
            centred = columns + ("0" in kind) if "Z" in kind else 0
            prior = np.array(settings.priormean or [0.0] * centred, float)
            if len(prior) != centred:
                raise mismatch(path, f"a PRIORMEAN of {centred} numbers for {kind}", len(prior))
            step = settings.targetrate / 1e7
            self._running = RunningNorm(step, prior, np.zeros(centred), bool(settings.priormean))

    def apply(self, frames: np.ndarray, log_energies: np.ndarray) -> None:
        """Change the statics in place, and fill in their column for _E."""
        settings, levels = self._settings, log_energies
        if self._running:
            levels = log_energies.copy()
            self._running.apply(frames, levels)
        if self._has_energy and settings.enormalise:
            floor = -settings.silfloor * math.log(10) / 10
            store_energies(frames, levels, not self._running, floor, settings.escale)
        elif self._has_energy:
            frames[:, -1] = log_energies
