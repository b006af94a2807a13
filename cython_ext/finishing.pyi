import numpy as np

FLOOR: float
CEILING: float
UNTRAINED_GAP: float

def finish(
    logs: np.ndarray,
    order: np.ndarray,
    gain: float,
    offsets: np.ndarray,
    shifted: bool,
    out: np.ndarray,
) -> None: ...
