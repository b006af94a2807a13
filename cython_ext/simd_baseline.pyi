"""The vector kernels. ``simd_avx2`` and ``simd_avx512`` have the same names."""

from collections.abc import Sequence

import numpy as np

CHUNK_SIZE: int
FRAME_TILE: int
GROUP_SIZE: int
MIXTURE_BLOCK_FRAMES: int
PANEL_OUTPUTS: int
ROUGH_PANEL_OUTPUTS: int
ROUGH_UNITS: int
ROUGH_WHOLE_SHARE: int
ROW_BYTES: int

# frontend/

class FeatureExtractor:
    def __init__(self, analysis: object) -> None: ...
    def extract(self, samples: np.ndarray, out: np.ndarray, log_energies: np.ndarray) -> None: ...

def qualify(
    given: np.ndarray,
    width: int,
    windows: Sequence[int],
    simple: bool,
    centred: int,
    out: np.ndarray,
) -> None: ...
def project(
    frames: np.ndarray,
    offsets: np.ndarray,
    panels: np.ndarray,
    first: int,
    out: np.ndarray,
    step: int = 1,
) -> None: ...

# scoring/

def margins(packed_machine: object, frames: np.ndarray, out: np.ndarray) -> None: ...
def couple(
    packed_rule: object, margins: np.ndarray, out: np.ndarray, failed: np.ndarray
) -> None: ...
def score(
    packed_machine: object,
    packed_rule: object,
    frames: np.ndarray,
    out: np.ndarray,
    strengths: np.ndarray,
    failed: np.ndarray,
) -> None: ...
def kernel_shares(
    prototypes: np.ndarray, halved_norms: np.ndarray, frames: np.ndarray, shares: np.ndarray
) -> None: ...
def through_shares(shares: np.ndarray, gradients: np.ndarray) -> None: ...
def softmax_columns(outputs: np.ndarray, bias: np.ndarray, scale: float) -> None: ...
def rough_bottlenecks(rough: object, frames: np.ndarray, out: np.ndarray) -> None: ...
def project_roughly(
    frames: np.ndarray, offsets: np.ndarray, panels: np.ndarray, gain: float, out: np.ndarray
) -> None: ...

class MixtureBlock:
    def __init__(
        self, terms: np.ndarray, constants: np.ndarray, state_starts: np.ndarray, out: np.ndarray
    ) -> None: ...
    def filler(self) -> object: ...
    def load(self, frames: np.ndarray) -> None: ...

class LowRankBlock:
    def __init__(self, weights: np.ndarray, bias: np.ndarray, out: np.ndarray) -> None: ...
    def filler(self) -> object: ...
    def load(self, bottlenecks: np.ndarray) -> None: ...

# search/

class DenseSearch:
    @property
    def steps(self) -> float: ...
    def __init__(self, dense: object) -> None: ...
    def feed(self, emissions: np.ndarray, filler: object = None) -> None: ...
    def best_path(self) -> tuple[float, list[tuple[int, int, float, float]], float] | None: ...

# training/

def state_posteriors(graph: object, likelihoods: np.ndarray, log_totals: np.ndarray) -> None: ...
def kernel_values(exponents: np.ndarray, least: float) -> None: ...
def softmax_gradients(
    outputs: np.ndarray, labels: np.ndarray, least: float, losses: np.ndarray
) -> None: ...
def add_noise(frames: np.ndarray, noise: np.ndarray, starts: np.ndarray, level: float) -> None: ...
def adam_step(
    parameters: np.ndarray,
    means: np.ndarray,
    squares: np.ndarray,
    gradients: np.ndarray,
    rates: np.ndarray,
    pace: float,
    mean_decay: float,
    square_decay: float,
) -> None: ...

class Smo:
    def __init__(
        self,
        frames: np.ndarray,
        chosen: np.ndarray,
        signs: np.ndarray,
        linear: bool,
        gamma: float,
        cache: np.ndarray,
    ) -> None: ...
    def start(self, costs: np.ndarray) -> None: ...
    def run(self, steps: int, tolerance: float) -> bool: ...
    def finish(self, weights: np.ndarray, margins: np.ndarray) -> tuple[float, float]: ...

class CrammerSinger:
    @property
    def violation(self) -> float: ...
    def __init__(
        self,
        frames: np.ndarray,
        chosen: np.ndarray,
        labels: np.ndarray,
        trained: int,
        linear: bool,
        gamma: float,
        tolerance: float,
        cache: np.ndarray,
        weights: np.ndarray,
        gradients: np.ndarray,
    ) -> None: ...
    def run(self, visits: int) -> bool: ...
