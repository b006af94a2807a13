"""One utterance's posteriors over time, under the words that were recognised in it."""

import math
import os

import numpy as np

from svmhtk.acoustic.machines.scorer import Scorer
from svmhtk.acoustic.model import AnyModel
from svmhtk.decoding.path_labels import word_labels
from svmhtk.errors import mismatch
from svmhtk.evaluation.pictures import draw_posteriors
from svmhtk.formats.labels import strip_context
from svmhtk.formats.parameters import Parameters
from svmhtk.formats.script import Entry
from svmhtk.recognition.recogniser import Recogniser


def plot_posteriors(
    scorer: Scorer,
    entry: Entry,
    features: Parameters,
    *,
    recogniser: Recogniser | None,
    seconds: tuple[float, float] | None,
    by_state: bool,
    file_format: str,
) -> bytes:
    """Return the picture of what ``scorer`` gives, which must be ln p.

    ``seconds`` limits it to a stretch. It has a row for each HMM, unless it is ``by_state``.
    """
    model = scorer.model
    frame_seconds = features.period * 1e-7
    start, stop = seconds or (0, features.seconds)
    first = max(0, round(start / frame_seconds))
    end = min(len(features.frames), math.ceil(round(stop / frame_seconds, 6)))
    if first >= end:
        expected = f"--seconds within its {features.seconds:g} s"
        raise mismatch(entry.name, expected, f"{start:g} to {stop:g}")

    words = []
    if recogniser:
        scores = recogniser.source.score(features.frames, entry.path)
        words = word_labels(recogniser.search(scores, entry.name).best, features.period)
    logs = scorer.score(model.projected(features.frames), entry.path).values
    posteriors, row_names = np.exp(logs[first:end]), list(model.classes)
    if not by_state:
        posteriors, row_names = _summed_by_hmm(model, posteriors)
    return draw_posteriors(
        posteriors,
        title=os.path.basename(entry.name),
        row_names=row_names,
        seconds=(first * frame_seconds, end * frame_seconds),
        words=words,
        file_format=file_format,
    )


def _summed_by_hmm(model: AnyModel, posteriors: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Return each HMM's posteriors, and the HMMs' names. A tied state counts for the largest.

    There may be thousands of triphones, so those of one phone are taken together.
    """
    hmms = model.topology.hmms
    hmm_of_column = list(model.classes)  # a class that is in no HMM keeps its own name
    for name in sorted(hmms, key=lambda name: len(hmms[name].columns)):
        for column in hmms[name].columns:
            hmm_of_column[column] = strip_context(name)
    names, rows = np.unique(hmm_of_column, return_inverse=True)
    sums = np.zeros((len(names), len(posteriors)))
    np.add.at(sums, rows, posteriors.T)
    return sums.T, names.tolist()
