import numpy as np

def phone_loop(
    scores: np.ndarray, switch_costs: np.ndarray, tokens: np.ndarray
) -> tuple[np.ndarray, np.ndarray]: ...
def hmm_loop(
    scores: np.ndarray,
    columns: np.ndarray,
    pool_starts: np.ndarray,
    hmm_starts: np.ndarray,
    switch_costs: np.ndarray,
    tokens: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]: ...

class RoughSearch:
    def __init__(self, columns: np.ndarray, starts: np.ndarray, return_cost: float) -> None: ...
    def feed(
        self, scores: np.ndarray, garbage: np.ndarray, pause: np.ndarray, first: int, end: int
    ) -> np.ndarray: ...
    def totals(self, first: int, end: int) -> np.ndarray: ...
    def best_path(self) -> tuple[float, list[tuple[int, int, int, float]]]: ...
