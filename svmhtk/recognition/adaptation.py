"""Adapt a tied-state model's features to each speaker of a list, from a first pass."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from svmhtk.acoustic.model_input import ModelInput
from svmhtk.batch.passes import run_pass
from svmhtk.corpus.speakers import Speakers, spread_out
from svmhtk.decoding.path_finder import NoPathError
from svmhtk.decoding.settings import SearchSettings
from svmhtk.decoding.word_networks import loop_network
from svmhtk.errors import SvmhtkError, listing
from svmhtk.formats.config import Config
from svmhtk.formats.dictionary import Dictionary, Pronunciation
from svmhtk.formats.parameters import Parameters
from svmhtk.formats.script import Entry
from svmhtk.hmm.garbage import GarbageModel
from svmhtk.hmm.silence import PAUSE, listed_silence
from svmhtk.hmm.speaker_transforms import ENOUGH_FRAMES, SpeakerTargets, SpeakerTransform
from svmhtk.hmm.topology import SHORT_PAUSE, Topology
from svmhtk.recognition.list_searches import FirstPass, SharedNetwork
from svmhtk.recognition.recogniser import Recogniser
from svmhtk.recognition.score_sources import ScoreSource
from svmhtk.runtime.resources import Resources

log = logging.getLogger(__name__)

UNFIT = -1  # the state that a first pass gives a frame which it does not trust
_PHONE_PENALTY = -0.8  # times the usual grammar scale
NEAR_FRAMES = 40  # the pauses so near to speech count in its mean, as they do in an utterance's
_SWEEPS = 30  # of the estimation, which converges slowly
_MOST_READ = 8  # times the frames that are wanted


class _Speech(NamedTuple):
    """The frames of one utterance that fit, with their cepstral mean still in them."""

    frames: np.ndarray
    states: np.ndarray
    mean: np.ndarray


def garbage_model(topology: Topology) -> GarbageModel:
    """Return that of some HMMs whose silence has a usual name."""
    silence = listed_silence(Dictionary("no dictionary", {}), topology)
    return GarbageModel(topology, pauses=[silence or "", SHORT_PAUSE])


def phone_loop(source: ScoreSource, config: Config) -> FirstPass:
    """Return a first pass that needs no dictionary: any phone may follow any other."""
    phones = sorted(source.topology.phones - {SHORT_PAUSE})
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
    garbage: GarbageModel | None  # to find music and noise, unless the first pass does so itself
    enough_frames: int = ENOUGH_FRAMES  # that fit, after which no more utterances are read
    root: str = ""  # where relative paths start
    skips_bad_files: bool = True  # since a batch reports each when its own turn comes

    def __call__(self, entries: Sequence[Entry]) -> SpeakerTransform | None:
        """Use the frames that fit, in a sample of the speaker's utterances.

        Return None if there are too few.
        """
        passed_over = (SvmhtkError, OSError) if self.skips_bad_files else (NoPathError,)
        parts: list[_Speech] = []
        fitting = read = 0
        for entry in spread_out(entries):
            if fitting >= self.enough_frames or read >= _MOST_READ * self.enough_frames:
                break
            with suppress(*passed_over):
                features, own_mean = self.reader.read_with_mean(entry.under(self.root))
                if not self.targets.may_be_speech(features.frames):
                    continue
                read += len(features.frames)
                heard = features.frames
                if self.targets.has_shrunk(heard):
                    heard = self.targets.with_variance_restored(heard)
                scores = self.source.score(heard, entry.path)
                states = self.first_pass(entry, scores)
                if self.garbage and self.garbage.is_telling:
                    states = np.where(self.garbage.is_steady(scores.values), UNFIT, states)
                if part := self._speech_in(features.frames, own_mean, states):
                    parts.append(part)
                    fitting += len(part.states)
        if not parts or not self.targets.has_enough_speech(
            states := np.concatenate([part.states for part in parts])
        ):
            return None
        mean = np.average(
            [part.mean for part in parts], axis=0, weights=[len(part.states) for part in parts]
        )
        step = max(1, len(states) // (2 * ENOUGH_FRAMES))  # for one long recording
        frames = np.vstack([part.frames for part in parts])[::step] - mean
        return SpeakerTransform(
            mean, self.targets.transform_for(frames, states[::step], _SWEEPS), self.targets
        )

    def _speech_in(
        self, frames: np.ndarray, own_mean: np.ndarray, states: np.ndarray
    ) -> _Speech | None:
        fits = (states != UNFIT) & (self.targets.occupancies[states] > 0)  # which silence is not
        if not fits.any():
            return None
        is_near = np.convolve(fits, np.ones(2 * NEAR_FRAMES + 1))[NEAR_FRAMES:-NEAR_FRAMES] > 0
        mean = own_mean + frames[is_near].mean(axis=0) * (own_mean != 0)
        return _Speech(frames[fits] + own_mean, states[fits], mean)

    def for_speakers(
        self, entries_of: Mapping[str, Sequence[Entry]], resources: Resources
    ) -> dict[str, SpeakerTransform | None]:
        """Return each speaker's transform, or None for one who says too little."""
        adapter = replace(self, root=resources.working_folder)
        found = run_pass(adapter._bare_transform, list(entries_of.values()), resources, "speakers")
        transforms = {
            name: transform and transform._replace(targets=self.targets)
            for name, transform in zip(entries_of, found, strict=True)
        }
        if unadapted := [name for name, transform in transforms.items() if transform is None]:
            message = "%d of %d speakers have too little speech, and are not adapted to: %s"
            log.info(message, len(unadapted), len(transforms), listing(unadapted))
        return transforms

    def _bare_transform(self, entries: Sequence[Entry]) -> SpeakerTransform | None:
        """Leave out the targets, of which a worker would send a copy for each speaker."""
        transform = self(entries)
        return transform and transform._replace(targets=None)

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
        transforms = self.for_speakers(entries_of, resources)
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
                return [part.tobytes().hex() for part in (transform.mean, transform.matrix)]
        return None
