"""A model's posteriors as people want to see them: by HMM, and against an alignment."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np

from svmhtk.acoustic.machines.one_vs_one import PairwiseMachine
from svmhtk.acoustic.model import AcousticModel
from svmhtk.acoustic.posteriors.options import MARGIN_METHODS, ScoringOptions
from svmhtk.acoustic.scorer import Scorer
from svmhtk.decoding.search import best_path
from svmhtk.decoding.search_network import build_network
from svmhtk.decoding.word_networks import transcript_network
from svmhtk.errors import mismatch
from svmhtk.evaluation.reliability import Reliability
from svmhtk.formats.dictionary import Dictionary
from svmhtk.hmm.phone_set import PAUSE, with_pause
from svmhtk.recognition.aligner import TRACED, Spoken, path_columns
from svmhtk.runtime import parallel


def posterior_scorer(model: AcousticModel, source: str) -> Scorer:
    """Gives ln p, without the scale and priors that suit the decoder."""
    options = model.scoring
    if options.method in MARGIN_METHODS:
        pairwise = isinstance(model.machine, PairwiseMachine)
        options = replace(options, method="fixed-sigmoid" if pairwise else "softmax")
    plain = replace(options, log_base=ScoringOptions.log_base, acoustic_scale=1.0, prior_weight=0.0)
    return Scorer(model, plain, source)


def summed_by_hmm(model: AcousticModel, posteriors: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Also return the HMMs' names. A tied state counts for the largest HMM that has it."""
    owners: dict[int, str] = {}
    for name, hmm in sorted(model.topology.hmms.items(), key=lambda item: len(item[1].columns)):
        owners |= dict.fromkeys(hmm.columns, name)
    names, rows = np.unique([owners.get(*pair) for pair in enumerate(model.classes)], False, True)
    sums = np.zeros((len(names), len(posteriors)))
    np.add.at(sums, rows, posteriors.T)
    return sums.T, names.tolist()


def frame_reliability(
    scorer: Scorer, utterances: Sequence[Spoken], dictionary: Dictionary, threads: int
) -> Reliability:
    """Against the model's own alignment of each utterance that is long enough for its words."""
    topology, dictionary = scorer.model.topology, with_pause(dictionary)
    pause = PAUSE if dictionary.words[PAUSE][0].phones[0] in topology.physical_of else None

    def of_one(utterance: Spoken) -> Reliability | None:
        words = transcript_network(utterance.labels, utterance.entry.name, pause)
        network = build_network(words, dictionary, topology, keep_phones=True)
        logs = scorer.score(utterance.features.frames, utterance.entry.path).values
        path = best_path(network, [logs], TRACED)
        return Reliability.of(np.exp(logs), path_columns(path, topology)) if path else None

    if not (parts := list(filter(None, parallel.map_in_order(of_one, utterances, threads)))):
        raise mismatch(utterances[0].entry.name, "enough frames for its words", "too few")
    return reduce(add, parts)
