import numpy as np

def find_runs(
    starts: np.ndarray, members: np.ndarray, chunk_size: int, runs: np.ndarray
) -> int: ...
def bundle_runs(
    runs: np.ndarray,
    term_weights: np.ndarray,
    spare_output: int,
    row_bytes: int,
    bundles: np.ndarray,
    offsets: np.ndarray,
    weights: np.ndarray,
) -> tuple[int, int]: ...
