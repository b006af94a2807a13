"""The two sources of scores for the decoder: Gaussian HMMs and SVM models."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from svmhtk.acoustic.scorer import ModelInput, Scorer
from svmhtk.decoding.durations import least_frames
from svmhtk.decoding.paths import Path
from svmhtk.decoding.search import SearchSettings, best_path
from svmhtk.decoding.search_network import SearchNetwork
from svmhtk.errors import SvmhtkError, mismatch
from svmhtk.formats.config import Config
from svmhtk.formats.hmmlist import Listed
from svmhtk.formats.mmf import read_mmf
from svmhtk.formats.parameters import Parameters
from svmhtk.formats.script import Entry
from svmhtk.frontend.reader import FeatureReader
from svmhtk.hmm.mixtures import MixtureScorer
from svmhtk.hmm.topology import Topology, from_hmm_set


class ScoreSource(Protocol):
    topology: Topology

    def score(self, entry: Entry) -> tuple[Parameters, Iterable[np.ndarray], int]:
        """Return the features, their scores in blocks, and the frames left to cvxpy."""


class GaussianSource:
    def __init__(
        self,
        mmf_paths: Sequence[str],
        listed: dict[str, Listed],
        config: Config,
        own_files: Mapping[str, str] | None = None,
    ) -> None:
        self.hmm_set = read_mmf(mmf_paths, own_files)
        self.topology, states = from_hmm_set(self.hmm_set, listed)
        self.reader = FeatureReader.from_config(config)
        self.mixtures = MixtureScorer(states)

    def score(self, entry: Entry) -> tuple[Parameters, Iterable[np.ndarray], int]:
        features, place = self.reader.read(entry), f"{entry.path}: header"
        if self.hmm_set.kind not in (None, features.kind):
            raise mismatch(place, f"the HMMs' parameter kind {self.hmm_set.kind}", features.kind)
        if (width := features.frames.shape[1]) != self.hmm_set.dimension:
            raise mismatch(place, f"the HMMs' dimension of {self.hmm_set.dimension}", width)
        return features, self.mixtures.blocks(features.frames), 0


class SvmSource:
    """Gives the decoder the very scores that ``score`` passes through HVite."""

    def __init__(
        self, scorer: Scorer, listed: dict[str, Listed] | None, config: Config, threads: int = 1
    ) -> None:
        own = scorer.model.topology
        self.topology = own if listed is None else own.under_list(listed)
        self.scorer, self.input, self.threads = scorer, ModelInput(scorer.model, config), threads

    def score(self, entry: Entry) -> tuple[Parameters, Iterable[np.ndarray], int]:
        features = self.input.read(entry)
        scores = self.scorer.score(features.frames, entry.path, threads=self.threads, shifted=True)
        return features, [scores.values], scores.fallbacks


def surviving_path(
    name: str,
    frames: int,
    network: SearchNetwork,
    blocks: Iterable[np.ndarray],
    settings: SearchSettings,
    retry: Sequence[float] | None = None,
) -> Path:
    """``retry`` is a step by which to widen a beam that no path survives, and the beam's limit."""
    step, limit = retry or (0, 0)
    blocks = list(blocks) if step else blocks
    path = best_path(network, blocks, settings)
    while path is None and settings.beam < settings.beam + step <= limit:
        settings = replace(settings, beam=settings.beam + step)
        path = best_path(network, blocks, settings)
    if path is None:
        raise no_path(name, frames, network, settings)
    return path


def no_path(
    name: str, frames: int, network: SearchNetwork, settings: SearchSettings
) -> SvmhtkError:
    limits = {
        f"the beam of {settings.beam:g}": math.isfinite(settings.beam),
        f"the word-end beam of {settings.word_beam:g}": math.isfinite(settings.word_beam),
        f"the limit of {settings.most_models} models": settings.most_models,
    }
    cause = f"no path of the network takes exactly {frames} frames"
    if math.isinf(needed := least_frames(network)):
        cause = "the network's end cannot be reached"
    elif frames < needed:
        cause = f"too short: it needs {needed:.0f} frames and has {frames}"
    elif any(limits.values()):
        cause = "pruned by " + " or ".join(limit for limit, used in limits.items() if used)
    place = f"{name}: frame {frames - 1}"
    return mismatch(place, "a path to the end of the network", f"none in {frames} frames ({cause})")
