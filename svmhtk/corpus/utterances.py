"""Read a list of utterances into memory, each with what its labels say."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from svmhtk.errors import SvmhtkError, describe, mismatch
from svmhtk.formats.config import Config
from svmhtk.formats.parameters import Parameters
from svmhtk.formats.script import Entry
from svmhtk.frontend.reader import FeatureReader
from svmhtk.hmm.topology import Topology
from svmhtk.runtime import parallel
from svmhtk.runtime.progress import progress
from svmhtk.training.sampling import LabelledFrames

Result = TypeVar("Result")
Labels = TypeVar("Labels")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Utterance(Generic[Labels]):
    entry: Entry
    features: Parameters
    labels: Labels


def read_all(
    read: Callable[[Entry], Result],
    entries: Sequence[Entry],
    threads: int,
    skip_bad: bool | None = None,
) -> list[Result]:
    """One bad utterance stops everything, unless ``skip_bad`` and some others are good.

    None means that the verb has no --skip-bad to recommend.
    """

    def attempt(entry: Entry) -> Result | SvmhtkError:
        try:
            return read(entry)
        except (SvmhtkError, OSError) as error:
            return SvmhtkError(describe(error))

    results, errors = [], []
    with threadpool_limits(1), progress(len(entries), "files", in_logs=True) as advance:
        for outcome in parallel.map_in_order(attempt, entries, threads):
            if isinstance(outcome, SvmhtkError):
                errors.append(outcome)
            else:
                results.append(outcome)
            advance()
    if errors and not (skip_bad and results):
        advice = " (--skip-bad leaves them out)" if results and skip_bad is False else ""
        count = f"; {len(errors)} of {len(entries)} utterances are bad{advice}"
        raise SvmhtkError(f"{errors[0]}{count if len(entries) > 1 else ''}")
    for error in errors:
        log.warning("left out: %s", error)
    return results


def front_end_record(utterances: Sequence[Utterance[Any]], config: Config) -> dict[str, Any]:
    """What is known of the features, which must all be alike."""
    settings, first = FeatureReader.from_config(config).settings, utterances[0]
    recorded = next((u for u in utterances if u.features.sample_period), first)
    traits: dict[str, tuple[Utterance[Any], Callable[[Parameters], object]]] = {
        "parameter kind {}": (first, lambda features: features.kind),
        "dimension {}": (first, lambda features: features.frames.shape[1]),
        "frame period {}": (first, lambda features: features.period),
        "a sample rate of {} Hz": (
            recorded,
            lambda features: features.sample_period and round(1e7 / features.sample_period),
        ),
    }
    for utterance in utterances:
        for wording, (model, trait) in traits.items():
            if trait(utterance.features) not in (None, trait(model.features)):
                expected = f"{wording.format(trait(model.features))}, as in {model.entry.path}"
                place = f"{utterance.entry.path}: header"
                raise mismatch(place, expected, trait(utterance.features))
    for key, stated, found in (
        ("frame period", settings.targetrate, first.features.period),
        ("dimension", settings.dimension, first.features.frames.shape[1]),
    ):
        if stated is not None and int(stated) != found:
            raise mismatch(f"{first.entry.path}: header", f"{key} {stated:g}, as -C gives", found)
    known = settings.known(config) | {"targetkind": str(first.features.kind)}
    rate = recorded.features.sample_period
    return known | ({"sourcerate": rate} if rate else {})


def pool_frames(
    source: str,
    aligned: Sequence[tuple[Parameters, np.ndarray]],
    classes: Sequence[str],
    topology: Topology,
    front_end: dict[str, Any],
) -> LabelledFrames:
    """``aligned`` holds each utterance's features, and the column of each of its frames."""
    lengths = [len(columns) for _, columns in aligned]
    return LabelledFrames(
        source,
        np.vstack([features.frames for features, _ in aligned]),
        np.concatenate([columns for _, columns in aligned]),
        np.repeat(np.arange(len(aligned), dtype=np.int32), lengths),
        *(tuple(classes), tuple(range(1, len(classes) + 1)), topology, front_end),
        frame_period=aligned[0][0].period,
    )
