"""A model of any kind, made ready to align recordings at any sample rate."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from svmhtk.acoustic.low_rank_scorer import AnyScorer, LowRankScorer
from svmhtk.acoustic.model import AnyModel, TiedModel
from svmhtk.acoustic.model_input import FeatureSource, ModelInput
from svmhtk.acoustic.scorer import Scorer
from svmhtk.corpus.text.pronouncer import WrittenWord
from svmhtk.errors import mismatch
from svmhtk.formats.audio import Audio
from svmhtk.formats.config import Config
from svmhtk.formats.textgrid import Interval
from svmhtk.frontend.reader import UNKNOWN_RATE, FeatureReader
from svmhtk.frontend.resampling import resampling
from svmhtk.frontend.spectral_change import moved_to_changes
from svmhtk.hmm.speaker_transforms import SpeakerTargets
from svmhtk.recognition.hmm_files import HmmFiles
from svmhtk.recognition.score_sources import source_for
from svmhtk.recognition.text_aligner import Alignment, Stretch, TextAligner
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

    def align(
        self,
        frames: np.ndarray,
        words: Sequence[WrittenWord],
        audio: Audio,
        *,
        name: str,
        span: tuple[float, float],
    ) -> Alignment:
        """Align the features of ``audio``, which lies in that ``span`` of its recording's seconds.

        Its samples are read only after the search, so that a long one's memory is free by then.
        """
        reader, (start, end) = self.audio_reader, span
        times = reader.frame_times(audio.period)
        stretch = Stretch(start=start, end=end, frames=len(frames), times=times)
        rough = self.aligner.align(frames, words, stretch, name)

        phones = (phone for word in rough.words for phone in word.phones)
        edges = sorted({start, end}.union(time for phone in phones for time in phone[1:]))
        samples, rate = reader.samples(audio, name), reader.true_rate(audio.period)
        moved = start + moved_to_changes(np.array(edges) - start, samples, rate)
        new = dict(zip(edges, moved.round(4).tolist(), strict=True)) | {start: start, end: end}
        refined = [
            word._replace(
                start=new[word.start],
                end=new[word.end],
                phones=[Interval(own.text, new[own.start], new[own.end]) for own in word.phones],
            )
            for word in rough.words
        ]
        return Alignment(refined, rough.fit)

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
        reader = ModelInput(model, config)
        _require_coding(reader.audio_reader, name)
        scorer: AnyScorer
        if isinstance(model, TiedModel):
            scorer = LowRankScorer(model, source=name, rough=True)
            adaptable = Adaptable(reader, model.speaker_targets)
        else:
            scorer, adaptable = Scorer(model, source=name), None
        source = source_for(scorer, resources=resources)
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
        hmms = HmmFiles(mmfs, hmmlist, config=resampling(config))
        _require_coding(hmms.audio_reader, mmfs[0])
        return cls(
            aligner=TextAligner(hmms.source, config, silence=silence),
            reader=hmms,
            audio_reader=hmms.audio_reader,
        )


def _require_coding(reader: FeatureReader, name: str) -> None:
    if not reader.settings.codes_audio:
        raise mismatch(name, "TARGETKIND and TARGETRATE to code audio", "none (give them with -C)")
    if reader.settings.sourcerate is None:
        raise mismatch(name, "the sample rate that it was trained at", UNKNOWN_RATE)
