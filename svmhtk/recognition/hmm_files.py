"""An HTK system's Gaussian HMMs, read from its own files."""

import os
from collections.abc import Sequence

from svmhtk.errors import mismatch
from svmhtk.formats.config import Config
from svmhtk.formats.hmmlist import Listed
from svmhtk.formats.mmf import read_mmf
from svmhtk.formats.parameters import Parameters
from svmhtk.formats.script import Entry
from svmhtk.frontend.reader import FeatureReader
from svmhtk.hmm.topology import from_hmm_set
from svmhtk.recognition.score_sources import GaussianSource


class HmmFiles:
    """The listed HMMs, from HVite's ``-H`` files or from its ``-d`` folder and ``-x`` extension."""

    def __init__(
        self,
        mmf_paths: Sequence[str],
        listed: dict[str, Listed],
        *,
        config: Config,
        folder: str | None = None,
        extension: str = "",
    ) -> None:
        own_files = {}
        if folder or extension:
            suffix = f".{extension}" if extension else ""
            for name in sorted({entry.physical for entry in listed.values()}):
                own_files[name] = os.path.join(folder or "", name + suffix)
        hmm_set = read_mmf(mmf_paths, own_files)
        topology, states = from_hmm_set(hmm_set, listed)
        self.paths = [*mmf_paths, *filter(os.path.isfile, own_files.values())]
        self.source = GaussianSource(topology, states)
        self._kind = hmm_set.kind
        self._dimension = hmm_set.dimension
        self._reader = FeatureReader.from_config(config)

    def read_features(self, entry: Entry) -> Parameters:
        """Return one utterance's features, and refuse any that the HMMs were not made for."""
        features = self._reader.read(entry)
        place = f"{entry.path}: header"
        if self._kind not in (None, features.kind):
            raise mismatch(place, f"the HMMs' parameter kind {self._kind}", features.kind)
        if features.frames.shape[1] != self._dimension:
            raise mismatch(
                place, f"the HMMs' dimension of {self._dimension}", features.frames.shape[1]
            )
        return features
