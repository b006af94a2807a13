"""The Gaussian stages, which give a recipe its states and its first alignment."""

import logging
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from svmhtk.corpus.feature_view import FeatureView
from svmhtk.corpus.stored_alignment import StoredAlignment
from svmhtk.errors import listing, mismatch
from svmhtk.formats.dictionary import Dictionary
from svmhtk.formats.questions import read_questions
from svmhtk.hmm.contexts import CROSS_WORD_KEYS
from svmhtk.hmm.phone_set import PhoneSet
from svmhtk.hmm.silence import spoken_variants
from svmhtk.hmm.tying import Tying
from svmhtk.limits import MOST, require_within_limit
from svmhtk.recipes.settings import RecipeSettings
from svmhtk.storage.digests import digest
from svmhtk.storage.store import Arrays
from svmhtk.training.aligned_corpus import AlignedCorpus
from svmhtk.training.gaussians import trees
from svmhtk.training.gaussians.flat_start import uniform_segmentation
from svmhtk.training.gaussians.moments import context_moments, standardising_for
from svmhtk.training.gaussians.speaker_training import train_speakers
from svmhtk.training.gaussians.viterbi_training import GaussianTrainer, Round
from svmhtk.training.stored_corpus import Aligned, StoredCorpus, TrainingLexicon

log = logging.getLogger(__name__)

_FRAMES_OF_THE_SHORTEST = 200_000
_AMPLE_VISITS = 40


class Tied(NamedTuple):
    """What a stage ends in."""

    tying: Tying
    alignment: StoredAlignment


class GaussianStages:
    """The phones of one dictionary, with a method for each stage.

    Words that are only silence are dropped from the transcripts, since silence is optional anyway.
    """

    def __init__(
        self, corpus: StoredCorpus, dictionary: Dictionary, settings: RecipeSettings
    ) -> None:
        store = corpus.store
        words = sum(len(utterance.words) for utterance in store.utterances)
        self._phone_set = phone_set = PhoneSet.from_dictionary(
            dictionary,
            states=settings.states,
            silence=settings.silence,
            frames_a_word=store.lengths.sum() / words,
        )
        spoken = {w for w in dictionary.words if spoken_variants(dictionary, w, phone_set.silence)}
        utterances = [
            utterance._replace(words=[word for word in utterance.words if word in spoken])
            for utterance in store.utterances
        ]
        self._corpus = replace(corpus, store=replace(store, utterances=utterances))
        self._settings = settings
        self._lexicon = TrainingLexicon(dictionary=dictionary, silence=phone_set.silence)
        self._questions = None
        if settings.recipe == "tied":
            require_within_limit(len(phone_set.columns), "phones with contexts", dictionary.path)
            if marked := [phone for phone in phone_set.columns if {"+", "-"} & set(phone)]:
                raise mismatch(dictionary.path, "plain phones, with no + or -", listing(marked))
        if path := settings.questions_path:
            self._questions = trees.given_questions(phone_set, read_questions(path), path)

    def shortest_utterances(self) -> np.ndarray:
        """Return about half an hour of those whose uniform segmentation is the least wrong."""
        lengths = self._corpus.store.lengths
        by_length = np.argsort(lengths, kind="stable")
        frames_before = np.cumsum(lengths[by_length]) - lengths[by_length]
        return np.sort(by_length[frames_before < _FRAMES_OF_THE_SHORTEST])

    def sample_with_every_phone(self) -> np.ndarray:
        """Take utterances at random, while one of their states has had only a few visits."""
        utterances = self._corpus.store.utterances
        sample: list[int] = []
        visits = np.zeros(len(self._phone_set.classes), int)
        for number in np.random.default_rng(0).permutation(len(utterances)).tolist():
            words = map(self._phone_set.spoken_columns, utterances[number].words)
            visited = [state for states in words for state in states]
            if not sample or visits[visited].min(initial=_AMPLE_VISITS) < _AMPLE_VISITS:
                sample.append(number)
                np.add.at(visits, visited, 1)
        return np.sort(sample)

    def monophones(self, first: np.ndarray, *, rounds_on_all: int = 1) -> Tied:
        """Start flat on the ``first`` utterances, and align the others only in the last rounds."""
        corpus, phone_set = self._corpus, self._phone_set

        def flat_start() -> Aligned:
            for number in first.tolist():
                utterance = corpus.store.labelled(number)
                yield number, uniform_segmentation(utterance.features, utterance.labels, phone_set)

        log.info("monophones")
        key = digest(corpus.store.key, self._lexicon.key, phone_set.classes, first)
        flat = corpus.alignment(key, len(phone_set.classes), flat_start)
        schedule = self._settings.monophone_rounds
        rounds = [Round(components, first) for components in schedule[:-rounds_on_all]]
        rounds += map(Round, schedule[-rounds_on_all:])
        return self._trained(
            self._standardised(flat), Tied(Tying.of_monophones(phone_set), flat), rounds
        )

    def triphones(self, earlier: Tied, *, adapted: bool) -> Tied:
        """Grow trees on an earlier alignment, and train their states.

        ``adapted`` features are decorrelated, and transformed for each speaker if any are named.
        """
        corpus = self._corpus
        log.info("triphones on transformed features" if adapted else "triphones")
        if adapted:
            targets, view = train_speakers(corpus, earlier.alignment, earlier.tying.silent_states)
            view = view.followed_by(targets.basis)
        else:
            view = self._standardised(earlier.alignment)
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
        tying = Tying(self._phone_set, corpus.work.kept(f"trees-{key}", grow)["table"])
        log.info("%d tied states", len(tying.roots))

        def relabel() -> Aligned:
            for number in earlier.alignment.utterances.tolist():
                yield number, tying.table[earlier.tying.in_context(earlier.alignment.of(number))]

        start = Tied(tying, corpus.alignment(key, len(tying.roots), relabel))
        return self._trained(view, start, list(map(Round, self._settings.triphone_rounds)))

    def aligned(self, tied: Tied) -> AlignedCorpus:
        """Return what the kernel stages need of the last stage here."""
        return AlignedCorpus(
            corpus=self._corpus,
            lexicon=self._lexicon,
            classes=tied.tying.classes,
            topology=tied.tying.topology(*tied.alignment.counts),
            context_keys=CROSS_WORD_KEYS if tied.tying.has_contexts else {},
            silent_states=tied.tying.silent_states,
            alignment=tied.alignment,
        )

    def _trained(self, view: FeatureView, start: Tied, rounds: list[Round]) -> Tied:
        trainer = GaussianTrainer(
            corpus=self._corpus, view=view, tying=start.tying, lexicon=self._lexicon
        )
        return Tied(start.tying, trainer.train(start.alignment, rounds))

    def _standardised(self, alignment: StoredAlignment) -> FeatureView:
        view = FeatureView.normalised(self._corpus.store)
        return view.followed_by(standardising_for(view, alignment, self._corpus.resources))
