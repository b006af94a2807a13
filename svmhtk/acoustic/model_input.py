"""Read audio or features for one model, and refuse what it was not made for."""

from svmhtk.acoustic.model import AcousticModel
from svmhtk.errors import mismatch
from svmhtk.formats.config import Config
from svmhtk.formats.parameters import Parameters
from svmhtk.formats.script import Entry
from svmhtk.frontend.qualifiers import convert_kind
from svmhtk.frontend.reader import FeatureReader
from svmhtk.frontend.settings import FrontEnd


class ModelInput:
    """A model's own front end. ``config`` may add to its settings, but not change them."""

    def __init__(self, model: AcousticModel, config: Config) -> None:
        self.dimension = model.input_dimension
        self.period = model.frame_period or model.front_end.get("targetrate")  # or None
        settings = FrontEnd.from_config(config, fixed=model.front_end)
        self._reader = FeatureReader.from_config(config, settings)

    def read(self, entry: Entry) -> Parameters:
        """Return one utterance's features, before any projection."""
        stored = self._reader.read_unconverted(entry)
        features = convert_kind(stored, self._reader.settings, entry.path)
        place = f"{entry.path}: header"
        if "Z" in stored.kind and "Z" not in features.kind:
            found = f"{stored.kind} (its means are gone)"
            raise mismatch(place, f"parameter kind {features.kind}", found)
        if features.frames.shape[1] != self.dimension:
            found = f"{features.frames.shape[1]} ({features.kind})"
            raise mismatch(place, f"the model's dimension of {self.dimension}", found)
        if self.period is not None and features.period != int(self.period):
            raise mismatch(place, f"the model's frame period {int(self.period)}", features.period)
        return features
