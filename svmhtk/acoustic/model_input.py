"""Read audio or features for one model, and refuse what it was not made for."""

from dataclasses import replace
from typing import Protocol

import numpy as np

from svmhtk.acoustic.outline import ModelOutline
from svmhtk.errors import mismatch
from svmhtk.formats.config import Config
from svmhtk.formats.parameters import Parameters
from svmhtk.formats.script import Entry
from svmhtk.frontend.qualifiers import convert_kind, removed_mean
from svmhtk.frontend.reader import FeatureReader
from svmhtk.frontend.resampling import is_same_rate, resampling, stated_period
from svmhtk.frontend.settings import FrontEnd


class FeatureSource(Protocol):
    """A way to read the features that some source of scores takes."""

    def read(self, entry: Entry) -> Parameters:
        """Return one utterance's features, before any projection."""

    def needs(self, entry: Entry) -> object:
        """Return what decides them besides the file and the config, for the journal."""
        return None


class AudioInput(FeatureSource, Protocol):
    """A source that makes its features from each file alone."""

    audio_reader: FeatureReader

    def with_mean(self, stored: Parameters, name: str) -> tuple[Parameters, np.ndarray]:
        """Return the features of some statics, and what _Z took from each of their frames."""


class ModelInput(AudioInput):
    """A model's own front end. ``config`` may add to its settings, but not change them.

    Audio is converted to the model's sample rate, or refused if that is not known.
    """

    def __init__(self, model: ModelOutline, config: Config) -> None:
        self.dimension = model.input_dimension
        self.period = model.frame_period or model.front_end.get("targetrate")  # or None
        settings = FrontEnd.from_config(_for_extraction(config, model), fixed=model.front_end)
        if settings.sourcerate is None:
            config = resampling(config)
        reading = config.with_defaults({"RESAMPLE": "T"}, "the default")
        self.audio_reader = replace(
            FeatureReader.from_config(reading, settings),
            array_period=self.period,
            allows_log_zero=model.takes_scores,
        )

    def read(self, entry: Entry) -> Parameters:
        """Return one utterance's features, before any projection."""
        return self._converted(self.audio_reader.read_unconverted(entry), entry.path)

    def read_with_mean(self, entry: Entry) -> tuple[Parameters, np.ndarray]:
        """Return the features, and what _Z took from each of their frames."""
        return self.with_mean(self.audio_reader.read_unconverted(entry), entry.path)

    def with_mean(self, stored: Parameters, name: str) -> tuple[Parameters, np.ndarray]:
        """Do the same for statics that have been extracted already."""
        return self._converted(stored, name), removed_mean(stored, self.audio_reader.settings, name)

    def _converted(self, stored: Parameters, name: str) -> Parameters:
        features = convert_kind(stored, self.audio_reader.settings, name)
        place = f"{name}: header"
        if "Z" in stored.kind and "Z" not in features.kind:
            found = f"{stored.kind} (its means are gone)"
            raise mismatch(place, f"parameter kind {features.kind}", found)
        if features.frames.shape[1] != self.dimension:
            found = f"{features.frames.shape[1]} ({features.kind})"
            raise mismatch(place, f"the model's dimension of {self.dimension}", found)
        if self.period is not None and features.period != int(self.period):
            raise mismatch(place, f"the model's frame period {int(self.period)}", features.period)
        return features


def _for_extraction(config: Config, model: ModelOutline) -> Config:
    """Leave out a SOURCERATE that is the model's own, or that only describes headerless files."""
    trained, stated = model.front_end.get("sourcerate"), stated_period(config)
    if trained and stated:
        is_headerless = FeatureReader.from_config(config).needs_source_format
        if is_headerless or is_same_rate(trained, stated):
            return config.without("SOURCERATE")
    return config
