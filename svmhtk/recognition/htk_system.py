"""An HTK system's Gaussian HMMs, read from its own files."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from svmhtk.acoustic.model_input import AudioInput
from svmhtk.errors import mismatch
from svmhtk.formats.config import Config
from svmhtk.formats.hmmlist import read_hmmlist
from svmhtk.formats.kinds import Kind
from svmhtk.formats.mmf import read_mmf
from svmhtk.formats.parameters import Parameters
from svmhtk.formats.script import Entry
from svmhtk.frontend.qualifiers import convert_kind, removed_mean
from svmhtk.frontend.reader import FeatureReader
from svmhtk.hmm.mixtures import Mixtures
from svmhtk.hmm.topology import Topology, from_hmm_set, state_names
from svmhtk.hmm.word_weights import NetworkKind
from svmhtk.recognition.score_sources import GaussianSource
from svmhtk.recognition.system import System
from svmhtk.storage.cache import cached, pack_names, unpack_names
from svmhtk.storage.store import Arrays

_BYTES_WORTH_CACHING = 2 << 20


class HtkSystem(System, AudioInput):
    """An HTK system's Gaussians. The arguments are HVite's -H, HMM list, -C, -d and -x."""

    source: GaussianSource

    def __init__(
        self,
        mmf_paths: Sequence[str],
        hmmlist_path: str,
        config: Config,
        *,
        folder: str | None = None,
        extension: str = "",
    ) -> None:
        self.name, self.paths = next(iter(mmf_paths), hmmlist_path), [*mmf_paths, hmmlist_path]
        self.config, self.reader = config, self
        parse = partial(self._parse, mmf_paths, hmmlist_path, folder, extension)
        files = [Path(path) for path in (hmmlist_path, *mmf_paths)]
        # A pipe can be read only once, so it cannot be both digested and parsed.
        is_cacheable = not (folder or extension) and all(path.is_file() for path in files)
        if is_cacheable and sum(path.stat().st_size for path in files) >= _BYTES_WORTH_CACHING:
            names = pack_names(path.name for path in files[1:])  # which a bare definition takes
            arrays = cached("hmms", [names.tobytes(), *map(Path.read_bytes, files)], parse)
        else:
            arrays = parse()

        self.mixtures = Mixtures(
            starts=arrays["starts"], constants=arrays["constants"], terms=arrays["terms"]
        )
        self.source = GaussianSource(Topology.from_arrays(arrays), self.mixtures)
        self._pass_scores_through = self.mixtures.pass_scores_through
        self.state_names = tuple(unpack_names(arrays["state_names"]))  # one for each column
        self._kinds = [Kind.parse(name, hmmlist_path) for name in unpack_names(arrays["kinds"])]
        self.audio_reader = FeatureReader.from_config(config)

    def read(self, entry: Entry) -> Parameters:
        """Return one utterance's features, and refuse any that the HMMs were not made for."""
        return self._checked(self.audio_reader.read(entry), entry.path)

    def with_mean(self, stored: Parameters, name: str) -> tuple[Parameters, np.ndarray]:
        settings = self.audio_reader.settings
        features = self._checked(convert_kind(stored, settings, name), name)
        return features, removed_mean(stored, settings, name)

    def _checked(self, features: Parameters, name: str) -> Parameters:
        place, dimension = f"{name}: header", self.mixtures.dimension
        if self._kinds and features.kind not in self._kinds:
            raise mismatch(place, f"the HMMs' parameter kind {self._kinds[0]}", features.kind)
        if features.frames.shape[1] != dimension:
            raise mismatch(place, f"the HMMs' dimension of {dimension}", features.frames.shape[1])
        if self._pass_scores_through and features.frames.min() < 0:
            expected = "scores encoded for these pass-through HMMs, by score --format hvite"
            raise mismatch(name, expected, "negative values, as in --format logpost")
        return features

    def behaves_as_hvite(self, kind: NetworkKind) -> bool:
        return kind != "ngram"

    def _parse(
        self, mmf_paths: Sequence[str], hmmlist_path: str, folder: str | None, extension: str
    ) -> Arrays:
        listed = read_hmmlist(hmmlist_path)
        own_files = {}
        if folder or extension:
            suffix = f".{extension}" if extension else ""
            for name in sorted({entry.physical for entry in listed.values()}):
                own_files[name] = os.path.join(folder or "", name + suffix)
        hmm_set = read_mmf(mmf_paths, own_files)
        self.paths += filter(os.path.isfile, own_files.values())
        topology, states = from_hmm_set(hmm_set, listed)
        mixtures = Mixtures.of(states)
        kinds: np.ndarray = pack_names([str(hmm_set.kind)] if hmm_set.kind else [])
        return topology.to_arrays() | {
            "starts": mixtures.starts,
            "constants": mixtures.constants,
            "terms": mixtures.terms,
            "kinds": kinds,
            "state_names": pack_names(state_names(Topology.of(topology.hmms), states)),
        }
