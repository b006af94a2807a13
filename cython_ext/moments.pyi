import numpy as np

def add_moments(frames: np.ndarray, rows: np.ndarray, moments: np.ndarray) -> None: ...
def add_mixture_moments(
    frames: np.ndarray,
    states: np.ndarray,
    starts: np.ndarray,
    constants: np.ndarray,
    terms: np.ndarray,
    moments: np.ndarray,
) -> None: ...
