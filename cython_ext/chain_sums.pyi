import numpy as np

def median_entries(
    likelihoods: np.ndarray,
    stays: np.ndarray,
    states: np.ndarray,
    first_states: int,
    last_states: int,
) -> np.ndarray: ...
