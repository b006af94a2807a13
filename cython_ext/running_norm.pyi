import numpy as np

class RunningNorm:
    def __init__(
        self, step: float, prior: np.ndarray, sums: np.ndarray, has_prior: bool
    ) -> None: ...
    def apply(self, frames: np.ndarray, log_energies: np.ndarray) -> None: ...

def store_energies(
    frames: np.ndarray, log_energies: np.ndarray, finds_peak: bool, floor: float, scale: float
) -> None: ...
