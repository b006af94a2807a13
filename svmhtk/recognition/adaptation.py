"""Adapt a tied-state model's features to each speaker of a list, from a first pass."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from svmhtk.acoustic.model_input import ModelInput
from svmhtk.batch.passes import run_pass
from svmhtk.corpus.speakers import Speakers
from svmhtk.decoding.path_finder import NoPathError
from svmhtk.decoding.settings import SearchSettings
from svmhtk.decoding.word_networks import loop_network
from svmhtk.errors import SvmhtkError, listing
from svmhtk.formats.config import Config
from svmhtk.formats.dictionary import Dictionary, Pronunciation
from svmhtk.formats.labels import strip_context
from svmhtk.formats.parameters import Parameters
from svmhtk.formats.script import Entry
from svmhtk.hmm.silence import PAUSE, listed_silence
from svmhtk.hmm.speaker_transforms import ENOUGH_FRAMES, SpeakerTargets, SpeakerTransform
from svmhtk.hmm.topology import SHORT_PAUSE
from svmhtk.recognition.list_searches import FirstPass, SharedNetwork
from svmhtk.recognition.recogniser import Recogniser
from svmhtk.recognition.score_sources import ScoreSource
from svmhtk.runtime.resources import Resources

log = logging.getLogger(__name__)

_PHONE_PENALTY = -0.8  # times the usual grammar scale


def phone_loop(source: ScoreSource, config: Config) -> FirstPass:
    """Return a first pass that needs no dictionary: any phone may follow any other."""
    phones = sorted({strip_context(name) for name in source.topology.physical_of} - {SHORT_PAUSE})
    words = {
        phone: [Pronunciation(phone, phone, probability=1.0, phones=(phone,), place="phone loop")]
        for phone in phones
    }
    dictionary = Dictionary("the phone loop", words)
    silence = listed_silence(dictionary, source.topology)
    scale = source.usual_grammar_scale
    settings = SearchSettings(penalty=_PHONE_PENALTY * scale, grammar_scale=scale)
    recogniser = Recogniser(
        source,
        dictionary,
        loop_network([phone for phone in phones if phone != silence], PAUSE if silence else None),
        settings=settings.for_first_pass(scale),
        config=config,
        silence=silence,
    )
    return SharedNetwork(recogniser).states


@dataclass(frozen=True, kw_only=True)
class Adapter:
    """Finds one speaker's transform."""

    reader: ModelInput
    source: ScoreSource
    first_pass: FirstPass
    targets: SpeakerTargets
    enough_frames: int = ENOUGH_FRAMES  # after which no more utterances are read
    root: str = ""  # where relative paths start
    skips_bad_files: bool = True  # since a batch reports each when its own turn comes

    def __call__(self, entries: Sequence[Entry]) -> SpeakerTransform | None:
        """Use the speaker's first utterances. Return None if they hold too little speech."""
        passed_over = (SvmhtkError, OSError) if self.skips_bad_files else (NoPathError,)
        aligned, means = [], []
        states: list[np.ndarray] = []
        for entry in entries:
            if sum(map(len, states)) >= self.enough_frames:
                break
            with suppress(*passed_over):
                features, own_mean = self.reader.read_with_mean(entry.under(self.root))
                scores = self.source.score(features.frames, entry.path)
                states.append(self.first_pass(entry, scores))
                aligned.append(features.frames + own_mean)
                means.append(own_mean)
        if not states or not self.targets.has_enough_speech(np.concatenate(states)):
            return None
        mean = np.average(means, axis=0, weights=list(map(len, states)))
        step = max(1, sum(map(len, states)) // (2 * ENOUGH_FRAMES))  # for one long recording
        frames = np.vstack(aligned)[::step] - mean
        matrix = self.targets.transform_for(frames, np.concatenate(states)[::step])
        return SpeakerTransform(mean, matrix)

    def for_list(
        self,
        speakers: Speakers,
        whole_list: Iterable[Entry],
        wanted: Iterable[Entry],
        resources: Resources,
    ) -> "AdaptedInput":
        """Adapt to the speakers of the ``wanted`` entries, with their utterances in the whole list.

        So a shard gives the same results as one run does.
        """
        entries_of: dict[str, list[Entry]] = {}
        for entry in wanted:
            with suppress(SvmhtkError):  # an entry with no speaker fails when it is read
                entries_of[speakers.of(entry)] = []
        for entry in whole_list:
            with suppress(SvmhtkError):
                entries_of.get(speakers.of(entry), []).append(entry)
        adapter = replace(self, root=resources.working_folder)
        found = run_pass(adapter, list(entries_of.values()), resources, "speakers")
        transforms = dict(zip(entries_of, found, strict=True))
        if unadapted := [name for name, transform in transforms.items() if transform is None]:
            message = "%d of %d speakers have too little speech, and are not adapted to: %s"
            log.info(message, len(unadapted), len(transforms), listing(unadapted))
        return AdaptedInput(reader=self.reader, speakers=speakers, transforms=transforms)


@dataclass(frozen=True, kw_only=True)
class AdaptedInput:
    """A model's front end, followed by the transform of each utterance's speaker."""

    reader: ModelInput
    speakers: Speakers
    transforms: dict[str, SpeakerTransform | None]

    def read(self, entry: Entry) -> Parameters:
        """Return one utterance's features, adapted if its speaker said enough."""
        transform = self.transforms[self.speakers.of(entry)]
        features, own_mean = self.reader.read_with_mean(entry)
        if transform is None:
            return features
        return replace(features, frames=transform.apply(features.frames, own_mean))

    def needs(self, entry: Entry) -> object:
        """Return what decides an utterance's features besides its file, for the journal."""
        with suppress(SvmhtkError):  # reading it reports that
            if transform := self.transforms[self.speakers.of(entry)]:
                return [part.tobytes().hex() for part in transform]
        return None
