"""A model of any kind, made ready to align recordings at any sample rate."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from svmhtk.acoustic.low_rank_scorer import scorer_for
from svmhtk.acoustic.model import AnyModel, TiedModel
from svmhtk.acoustic.model_input import FeatureSource, ModelInput
from svmhtk.errors import mismatch
from svmhtk.formats.config import Config
from svmhtk.frontend.reader import FeatureReader
from svmhtk.frontend.resampling import resampling_to
from svmhtk.hmm.speaker_transforms import SpeakerTargets
from svmhtk.recognition.hmm_files import HmmFiles
from svmhtk.recognition.score_sources import source_for
from svmhtk.recognition.text_aligner import TextAligner
from svmhtk.runtime.resources import ONE_THREAD, Resources


class Adaptable(NamedTuple):
    """What a model needs to adapt to speakers."""

    reader: ModelInput
    targets: SpeakerTargets


@dataclass(frozen=True, kw_only=True)
class AligningSystem:
    """An aligner, and the front end that gives it its features."""

    aligner: TextAligner
    reader: FeatureSource
    audio_reader: FeatureReader  # the one inside that
    adaptable: Adaptable | None = None

    @classmethod
    def of_model(
        cls,
        model: AnyModel,
        name: str,
        *,
        config: Config,
        silence: str | None = None,
        resources: Resources = ONE_THREAD,
    ) -> "AligningSystem":
        """Prepare one of our models. ``resources`` are those for one utterance."""
        reader = ModelInput(model, resampling_to(config, model.front_end.get("sourcerate")))
        _require_coding(reader.audio_reader, name)
        source = source_for(scorer_for(model, source=name), resources=resources)
        adaptable = None
        if isinstance(model, TiedModel):
            adaptable = Adaptable(reader, model.speaker_targets)
        return cls(
            aligner=TextAligner(source, model.completed(config), silence=silence),
            reader=reader,
            audio_reader=reader.audio_reader,
            adaptable=adaptable,
        )

    @classmethod
    def of_hmms(
        cls, mmfs: Sequence[str], hmmlist: str, *, config: Config, silence: str | None = None
    ) -> "AligningSystem":
        """Prepare an HTK system. ``config`` is the one that codes its audio."""
        hmms = HmmFiles(mmfs, hmmlist, config=resampling_to(config))
        _require_coding(hmms.audio_reader, mmfs[0])
        return cls(
            aligner=TextAligner(hmms.source, config, silence=silence),
            reader=hmms,
            audio_reader=hmms.audio_reader,
        )


def _require_coding(reader: FeatureReader, name: str) -> None:
    if not reader.settings.codes_audio:
        raise mismatch(name, "TARGETKIND and TARGETRATE to code audio", "none (give them with -C)")
