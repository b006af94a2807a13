"""The Gaussian stages of the tied recipe. They give the tied states and a first alignment."""

import logging
from typing import NamedTuple

import numpy as np

from svmhtk.corpus.feature_view import FeatureView
from svmhtk.corpus.frame_store import FrameStore
from svmhtk.corpus.stored_alignment import StoredAlignment
from svmhtk.errors import listing, mismatch
from svmhtk.formats.config import NO_CONFIG
from svmhtk.formats.dictionary import Dictionary
from svmhtk.formats.parameters import Parameters
from svmhtk.formats.questions import read_questions
from svmhtk.hmm.contexts import CROSS_WORD_KEYS
from svmhtk.hmm.phone_set import PhoneSet
from svmhtk.hmm.tying import Tying
from svmhtk.limits import MOST, require_within_limit
from svmhtk.recipes.tied_settings import TiedSettings
from svmhtk.recipes.tied_systems import Spelling, TiedSystem
from svmhtk.storage.sealed import Arrays
from svmhtk.training.checkpoint import digest
from svmhtk.training.gaussians import trees
from svmhtk.training.gaussians.flat_start import even_columns
from svmhtk.training.gaussians.moments import (
    context_moments,
    mixture_moments,
    standardising_transform,
)
from svmhtk.training.gaussians.speaker_training import train_speakers
from svmhtk.training.gaussians.stored_training import GaussianTrainer, Round
from svmhtk.training.stored_passes import Aligned, StoredCorpus

log = logging.getLogger(__name__)


class Tied(NamedTuple):
    """What a stage ends in."""

    tying: Tying
    alignment: StoredAlignment


class GaussianStages:
    """The phones of one dictionary, with a method for each stage."""

    def __init__(self, dictionary: Dictionary, settings: TiedSettings, store: FrameStore) -> None:
        words = sum(len(utterance.words) for utterance in store.utterances)
        phone_set = PhoneSet.from_dictionary(
            dictionary,
            states=settings.states,
            silence=settings.silence,
            frames_a_word=store.lengths.sum() / words,
        )
        require_within_limit(len(phone_set.columns), "phones with contexts", dictionary.path)
        if marked := [phone for phone in phone_set.columns if {"+", "-"} & set(phone)]:
            raise mismatch(dictionary.path, "plain phones, with no + or -", listing(marked))
        self._phone_set = phone_set
        self._settings = settings
        self._spelling = Spelling(
            dictionary=dictionary, config=NO_CONFIG, silence=phone_set.silence
        )
        self._questions = None
        if path := settings.questions_path:
            self._questions = trees.given_questions(phone_set, read_questions(path), path)

    def monophones(self, corpus: StoredCorpus) -> Tied:
        """Start flat on the shortest utterances, whose even segmentation is the least wrong."""
        store, phone_set, settings = corpus.store, self._phone_set, self._settings
        by_length = np.argsort(store.lengths, kind="stable")
        frames_before = np.cumsum(store.lengths[by_length]) - store.lengths[by_length]
        shortest = np.sort(by_length[frames_before < settings.frames_of_first_rounds])

        def segment_evenly() -> Aligned:
            for number in shortest.tolist():
                frames = store.recording(number * store.versions)
                features = Parameters(frames, period=store.frame_period, kind=store.kind)
                words = filter(phone_set.spoken_variants, store.utterances[number].words)
                yield number, even_columns(features, list(words), phone_set)

        key = digest(store.key, self._spelling.key, phone_set.classes, shortest)
        flat = corpus.alignment(key, len(phone_set.classes), segment_evenly)
        *first, last = settings.monophone_rounds
        rounds = [*(Round(components, shortest) for components in first), Round(last)]
        tying = Tying.of_monophones(phone_set)
        return self._trained(corpus, _standardised(corpus, flat), Tied(tying, flat), rounds)

    def triphones(self, corpus: StoredCorpus, earlier: Tied, *, adapted: bool) -> Tied:
        """Grow trees on an earlier alignment, and train their states.

        ``adapted`` features are decorrelated, and transformed for each speaker if any are named.
        """
        if adapted:
            targets, view = train_speakers(
                corpus, normalised_view(corpus), earlier.alignment, earlier.tying.silent_states
            )
            view = view.followed_by(targets.basis)
        else:
            view = _standardised(corpus, earlier.alignment)
        frames, _ = earlier.alignment.counts
        leaves = min(self._settings.tied_states_for(frames.sum()), MOST["classes"])

        def grow() -> Arrays:
            seen, moments = context_moments(
                view, earlier.alignment, earlier.tying, corpus.resources
            )
            questions = self._questions
            if questions is None:
                questions = trees.questions_from_data(self._phone_set, seen, moments)
            table = trees.grow_trees(self._phone_set, seen, moments, questions, leaves=leaves)
            return {"table": table}

        key = digest(earlier.alignment.key, adapted, leaves, self._questions)
        tying = Tying(self._phone_set, corpus.folder.kept(f"trees-{key}", grow)["table"])
        log.info("%d tied states", len(tying.roots))

        def relabel() -> Aligned:
            for number in earlier.alignment.utterances.tolist():
                yield number, tying.table[earlier.tying.in_context(earlier.alignment.of(number))]

        start = Tied(tying, corpus.alignment(key, len(tying.roots), relabel))
        return self._trained(corpus, view, start, list(map(Round, self._settings.triphone_rounds)))

    def system_of(self, tied: Tied) -> TiedSystem:
        """Return what the kernel stages need of the last stage here."""
        return TiedSystem(
            classes=tied.tying.classes,
            topology=tied.tying.topology(*tied.alignment.counts),
            context_keys=CROSS_WORD_KEYS if tied.tying.has_contexts else {},
            silent_states=tied.tying.silent_states,
            spelling=self._spelling,
            alignment=tied.alignment,
        )

    def _trained(
        self, corpus: StoredCorpus, view: FeatureView, start: Tied, rounds: list[Round]
    ) -> Tied:
        trainer = GaussianTrainer(
            corpus=corpus, view=view, tying=start.tying, aligner_for=self._spelling.aligner
        )
        return Tied(start.tying, trainer.train(start.alignment, rounds))


def normalised_view(corpus: StoredCorpus) -> FeatureView:
    """Return the features less each speaker's mean, or with no speakers each utterance's."""
    if corpus.store.has_speakers:
        return FeatureView.by_speaker(corpus.store)
    return FeatureView.by_utterance(corpus.store)


def _standardised(corpus: StoredCorpus, alignment: StoredAlignment) -> FeatureView:
    view = normalised_view(corpus)
    moments = mixture_moments(view, alignment, None, corpus.resources)
    return view.followed_by(standardising_transform(moments))
