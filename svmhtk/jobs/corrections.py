"""The job of ``learn-boundaries``: align recordings, and set their corrections beside that."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from svmhtk.alignment.corpus_aligner import CorpusAligner
from svmhtk.alignment.recording_aligner import RecordingAligner
from svmhtk.batch.passes import run_pass
from svmhtk.corpus.folders import FolderCorpus, Recording
from svmhtk.errors import SvmhtkError, describe, listing, mismatch
from svmhtk.evaluation.interval_pairs import namesakes, segment_tiers
from svmhtk.formats.sources import open_recording
from svmhtk.formats.textgrid import Interval, read_textgrid
from svmhtk.frontend.boundary_features import BoundaryFeatures
from svmhtk.lexicon.pronouncer import Pronouncer
from svmhtk.runtime.resources import Resources
from svmhtk.training.boundaries.examples import TIERS, Examples

log = logging.getLogger(__name__)

_MOST_BOUNDARIES = 10_000  # which take 1 GB; more would add little
_LEAST_BOUNDARIES = 8

_Tiers = dict[str, list[Interval]]


def corrected_examples(
    aligner: RecordingAligner,
    pronouncer: Pronouncer,
    corpus: FolderCorpus,
    textgrids: Mapping[str, str],
    resources: Resources,
) -> list[Examples]:
    """Return the examples of each recording whose TextGrid differs from its alignment."""
    recordings = {os.path.splitext(one.name)[0]: one for one in corpus.recordings}
    partners = namesakes(list(textgrids), list(recordings))
    if not partners:
        expected = f"TextGrids named as the recordings of {corpus.root}"
        raise mismatch(next(iter(textgrids.values())), expected, "none")
    if unpaired := [path for name, path in textgrids.items() if name not in partners]:
        log.warning("left out, with no recording that can be aligned: %s", listing(unpaired))
    items = [(recordings[other], _read_tiers(textgrids[name])) for name, other in partners.items()]

    transcripts = {turn.entry.name: pronouncer.read(turn.text) for turn in corpus.turns}
    wanted = [recording for recording, _ in items]
    finder = _ExampleFinder(
        CorpusAligner(
            aligner, corpus, transcripts, wanted=wanted, adapts=True, resources=resources
        ),
        aligner,
        resources.working_folder,
    )
    examples: list[Examples] = []
    unchanged, step = 0, 1
    for outcome in run_pass(finder, items, resources, "recordings"):
        if isinstance(outcome, str):
            log.warning("left out: %s", outcome)
            continue
        unchanged += not any(own.is_corrected for own in outcome)
        examples += [own.part(slice(None, None, step)) for own in outcome if own.is_corrected]
        while sum(len(own.places) for own in examples) > max(_MOST_BOUNDARIES, len(examples)):
            examples, step = [own.part(slice(None, None, 2)) for own in examples], 2 * step
    if unchanged:
        log.info("left out %d files in which no boundary has been moved", unchanged)
    if (count := sum(len(own.places) for own in examples)) < _LEAST_BOUNDARIES:
        expected = f"at least {_LEAST_BOUNDARIES} boundaries in files that have been corrected"
        raise mismatch(os.path.commonpath(list(textgrids.values())), expected, count)
    return examples


def _read_tiers(path: str) -> _Tiers:
    tiers = read_textgrid(path)
    named = {f"{name}s": intervals for name, intervals in segment_tiers(tiers).items()}
    if not any(name.endswith(TIERS) for name in named):
        found = listing([repr(tier.name) for tier in tiers]) or "none"
        raise mismatch(path, "a tier named phones or words", found)
    return named


def _tiers_of(speaker: str | None, speakers: Sequence[str | None], tiers: _Tiers) -> _Tiers:
    """Return a speaker's phones and words. A sole speaker's tiers need not have the name."""
    own = {}
    for kind in TIERS:
        names = [f"{speaker} - {kind}".lower().strip()]
        if len(speakers) == 1:
            names += [kind, *(name for name in tiers if name.endswith(kind))]
        if name := next(filter(tiers.__contains__, names), None):
            own[kind] = tiers[name]
    return own


@dataclass(frozen=True)
class _ExampleFinder:
    corpus_aligner: CorpusAligner
    aligner: RecordingAligner
    root: str

    def __call__(self, item: tuple[Recording, _Tiers]) -> list[Examples] | str:
        """Return each speaker's examples, or the reason why there are none."""
        recording, tiers = item
        try:
            aligned = self.corpus_aligner.align(recording).aligned()
        except SvmhtkError as error:
            return describe(error)
        if not aligned:
            return f"{recording.path}: none of its utterances could be aligned"
        examples = []
        for speaker in aligned.speaking_tiers:
            if corrected := _tiers_of(speaker, aligned.speaking_tiers, tiers):
                sound = self._sound(recording, speaker)
                examples.append(
                    Examples.of(
                        recording.name,
                        aligned.words_of[speaker],
                        corrected,
                        sound,
                        seconds=recording.seconds,
                        most=_MOST_BOUNDARIES,
                    )
                )
        return examples or f"{recording.path}: no speaker of its transcript has a corrected tier"

    def _sound(self, recording: Recording, speaker: str | None) -> BoundaryFeatures:
        channel = self.corpus_aligner.channel_of(recording, speaker)
        whole = recording.turns[0].entry._replace(segment=None).under(self.root)
        with open_recording(whole) as audio:
            sound = self.aligner.sound_of(audio, recording.path, channel=channel)
        return BoundaryFeatures(sound.samples, sound.rate)
