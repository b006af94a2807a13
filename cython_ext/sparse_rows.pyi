import numpy as np

def parse(
    lines: list[str],
    starts: np.ndarray,
    most_index: int,
    leading: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
) -> list[int]: ...
def scatter(
    starts: np.ndarray, indices: np.ndarray, values: np.ndarray, vectors: np.ndarray
) -> None: ...
