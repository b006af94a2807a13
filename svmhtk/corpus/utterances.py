"""Read a list of utterances into memory, each with what its labels say."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np

from svmhtk.acoustic.model_input import ModelInput
from svmhtk.acoustic.outline import ModelOutline
from svmhtk.batch.passes import run_pass
from svmhtk.corpus.label_finder import LabelFinder
from svmhtk.errors import SvmhtkError, describe, mismatch
from svmhtk.formats.config import Config
from svmhtk.formats.dictionary import Dictionary
from svmhtk.formats.parameters import Parameters
from svmhtk.formats.script import Entry
from svmhtk.frontend.reader import FeatureReader
from svmhtk.runtime.parallel import Result
from svmhtk.runtime.resources import Resources

Labels = TypeVar("Labels")

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class LabelledUtterance(Generic[Labels]):
    """One entry of a list, read. An entry that is listed twice gives two unequal utterances."""

    entry: Entry
    features: Parameters
    labels: Labels


TranscribedUtterance = LabelledUtterance[list[str]]  # whose labels are its words


def or_error(read: Callable[[Entry], Result], entry: Entry) -> Result | SvmhtkError:
    """Return what is read of one entry, or else why it cannot be."""
    try:
        return read(entry)
    except (SvmhtkError, OSError) as error:
        return SvmhtkError(describe(error))


def read_all(
    read: Callable[[Entry], LabelledUtterance[Labels]],
    entries: Sequence[Entry],
    resources: Resources,
    *,
    skip_bad: bool | None = None,
) -> list[LabelledUtterance[Labels]]:
    """Read every entry. One bad one stops everything, unless ``skip_bad`` and others are good.

    A ``skip_bad`` of None means that the verb has no --skip-bad to recommend.
    """
    read_or_fail = partial(or_error, read)
    outcomes = list(run_pass(read_or_fail, entries, replace(resources, scheduler=None), "files"))
    errors = [outcome for outcome in outcomes if isinstance(outcome, SvmhtkError)]
    require_usable(errors, len(entries), skip_bad=skip_bad)
    return [outcome for outcome in outcomes if not isinstance(outcome, SvmhtkError)]


def read_references(
    entries: Sequence[Entry],
    finder: LabelFinder,
    dictionary: Dictionary,
    *,
    read_features: Callable[[Entry], Parameters],
    resources: Resources,
) -> list[TranscribedUtterance]:
    """Read utterances to test a model on.

    Words that the dictionary hides are dropped, since no decoder would write them.
    """
    hidden = {
        word
        for word, variants in dictionary.words.items()
        if not any(variant.output for variant in variants)
    }

    def read(entry: Entry) -> TranscribedUtterance:
        words = [word for word in finder.words(entry.name).words if word not in hidden]
        return LabelledUtterance(entry, read_features(entry), words)

    return read_all(read, entries, resources)


def read_projected(
    model: ModelOutline,
    entries: Sequence[Entry],
    config: Config,
    resources: Resources,
    *,
    skip_bad: bool,
) -> np.ndarray:
    """Return the frames of all the entries, as the model's normalisation takes them."""
    reader = ModelInput(model, config)
    utterances = read_all(
        lambda entry: LabelledUtterance(entry, reader.read(entry), labels=None),
        entries,
        resources,
        skip_bad=skip_bad,
    )
    return np.vstack([model.projected(utterance.features.frames) for utterance in utterances])


def require_usable(errors: Sequence[SvmhtkError], total: int, *, skip_bad: bool | None) -> None:
    """Raise the first of a list's ``errors``, or only warn if ``skip_bad`` and others are good."""
    has_good = len(errors) < total
    if errors and not (skip_bad and has_good):
        message = str(errors[0])
        if total > 1:
            message += f"; {len(errors)} of {total} utterances are bad"
        if has_good and skip_bad is False:
            message += " (--skip-bad leaves them out)"
        raise SvmhtkError(message)
    for error in errors:
        log.warning("left out: %s", error)


def front_end_record(
    utterances: Sequence[LabelledUtterance[Any]], config: Config
) -> dict[str, Any]:
    """Return what is known of the features' front end, and refuse features that are not alike."""
    first = utterances[0]
    recordings = [utterance for utterance in utterances if utterance.features.sample_period]
    for utterance in utterances:
        _require_alike(utterance, first, "parameter kind {}", lambda features: features.kind)
        _require_alike(utterance, first, "dimension {}", lambda features: features.frames.shape[1])
        _require_alike(utterance, first, "frame period {}", lambda features: features.period)
        if utterance.features.sample_period:
            _require_alike(
                utterance,
                recordings[0],
                "a sample rate of {} Hz (--sample-rate converts all to one)",
                _sample_rate,
            )

    settings = FeatureReader.from_config(config).settings
    for key, stated, found in (
        ("frame period", settings.targetrate, first.features.period),
        ("dimension", settings.dimension, first.features.frames.shape[1]),
    ):
        if stated is not None and int(stated) != found:
            raise mismatch(f"{first.entry.path}: header", f"{key} {stated:g}, as -C gives", found)
    known = settings.known(config) | {"targetkind": str(first.features.kind)}
    if recordings:
        known["sourcerate"] = recordings[0].features.sample_period
    return known


def _require_alike(
    utterance: LabelledUtterance[Any],
    other: LabelledUtterance[Any],
    wording: str,
    trait: Callable[[Parameters], object],
) -> None:
    if trait(utterance.features) != trait(other.features):
        expected = f"{wording.format(trait(other.features))}, as in {other.entry.path}"
        raise mismatch(f"{utterance.entry.path}: header", expected, trait(utterance.features))


def _sample_rate(features: Parameters) -> int | None:
    return round(1e7 / features.sample_period) if features.sample_period else None
