"""Between an acoustic model, and a LIBSVM model with the files that describe its use."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from svmhtk.acoustic.machines.one_vs_one import PairwiseMachine
from svmhtk.acoustic.model import AcousticModel
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.errors import mismatch
from svmhtk.formats.classes import read_classes, read_priors, write_classes
from svmhtk.formats.config import Config
from svmhtk.formats.libsvm import MAX_INDEX, LibsvmModel, read_libsvm_model, write_libsvm_model
from svmhtk.formats.mean_var import MeanVariance, read_mean_variance
from svmhtk.formats.output import require_writable
from svmhtk.formats.ranges import read_ranges, write_ranges
from svmhtk.frontend.config_keys import lookup
from svmhtk.frontend.normalisation import Normalisation
from svmhtk.frontend.settings import FrontEnd
from svmhtk.hmm import topology


def convert_libsvm(
    path: str,
    classes_path: str,
    *,
    config: Config,
    range_path: str | None = None,
    mean_var_path: str | None = None,
    mmf_paths: Sequence[str] = (),
    hmmlist_path: str | None = None,
    priors_path: str | None = None,
    dimension: int | None = None,
) -> AcousticModel:
    """With neither ``range_path`` nor ``mean_var_path``, features go to the machine unscaled."""
    front_end = FrontEnd.from_config(config)
    ranges = read_ranges(range_path) if range_path else None
    statistics = read_mean_variance(mean_var_path) if mean_var_path else None
    svm = read_libsvm_model(path)
    names = read_classes(classes_path, svm.labels)
    classes = tuple(names.values())

    # Indices count from 1 unless 0 is in use. Zeros are left out of the file, so the
    # highest index is only a lower bound on the dimension.
    first = 0 if svm.uses_index_zero or (ranges and 0 in ranges.extremes) else 1
    highest = svm.vectors.shape[1] - 1
    stated = [
        (source, size)
        for source, size in (
            ("--dimension", dimension),
            (str(mean_var_path), len(statistics.mean) if statistics else None),
            (_config_name(config), front_end.dimension),
        )
        if size is not None
    ]
    least = {path: highest + 1 - first}
    if ranges:
        least[str(range_path)] = max(ranges.extremes) + 1 - first
    size = _agreed_dimension(stated, least)
    if dimension is None:
        _require_plausible_width(svm, path, first, size)

    normalisation = Normalisation.identity(size)
    if ranges:
        normalisation = Normalisation.from_ranges(ranges, size, first)
        if unscaled := set(np.flatnonzero(svm.vectors.any(axis=0))) - ranges.extremes.keys():
            expected = f"a range for feature {min(unscaled)}, which {path} uses"
            raise mismatch(range_path, expected, "none (truncated, or from other data?)")
    elif statistics:
        normalisation = Normalisation.standardising(statistics.mean, statistics.variance)
    known = _front_end_record(front_end, config, statistics, str(mean_var_path))
    shapes = topology.for_classes(classes, classes_path, mmf_paths, hmmlist_path)
    priors = read_priors(priors_path, names) if priors_path else None

    vectors = np.zeros((len(svm.vectors), size))
    vectors[:, : highest + 1 - first] = svm.vectors[:, first:]
    machine = PairwiseMachine.from_libsvm(svm, vectors)
    scoring = ScoringOptions("fixed-sigmoid" if svm.sigmoids is None else "platt")
    return AcousticModel(
        *(classes, tuple(names), machine, normalisation, shapes, known, priors, scoring),
        first_index=first,
    )


def export_libsvm(model: AcousticModel, source: str, path: str) -> None:
    """LIBSVM's file has no room for scaling or names: they go to PATH.range and PATH.classes."""
    machine = model.machine
    if not isinstance(machine, PairwiseMachine):
        raise mismatch(source, "a one-vs-one machine, the only kind in LIBSVM", machine.type)
    for output in (path, f"{path}.range", f"{path}.classes"):
        require_writable(output, [source])
    named = zip(model.class_labels, model.classes, strict=True)
    write_libsvm_model(path, machine.to_libsvm(model.first_index))
    write_classes(f"{path}.classes", {n: name for n, name in named if n in machine.labels})
    write_ranges(f"{path}.range", model.normalisation.as_ranges(model.first_index))


def _config_name(config: Config) -> str:
    setting = lookup(config, "TARGETKIND")
    return setting.place if setting else "-C"


def _agreed_dimension(stated: list[tuple[str, int]], least: dict[str, int]) -> int:
    """``stated`` sizes must all be equal, and cover the ``least`` sizes that indices imply."""
    if not stated:
        return max(least.values())
    first_source, size = stated[0]
    if size > MAX_INDEX:
        raise mismatch(first_source, f"at most {MAX_INDEX} features", size)
    for source, other in stated:
        if other != size:
            raise mismatch(source, f"{size} features, as {first_source} gives", other)
    for source, needed in least.items():
        if needed > size:
            raise mismatch(first_source, f"{needed} features, as {source} has", size)
    return size


def _require_plausible_width(svm: LibsvmModel, path: str, first: int, size: int) -> None:
    """Dense vectors that stop short of the dimension come from other features."""
    used = svm.vectors[:, first:]
    if used.shape[1] < size and np.count_nonzero(used) > 0.99 * used.size:
        found = f"{used.shape[1]} (if the rest are always zero, give --dimension {size})"
        raise mismatch(f"{path}: support vectors", f"{size} features", found)


def _front_end_record(
    front_end: FrontEnd, config: Config, statistics: MeanVariance | None, statistics_path: str
) -> dict[str, Any]:
    known = front_end.known(config)
    if statistics and statistics.kind:
        if front_end.targetkind not in (None, statistics.kind):
            expected = f"parameter kind {front_end.targetkind}, as {_config_name(config)} gives"
            raise mismatch(statistics_path, expected, statistics.kind)
        known["targetkind"] = str(statistics.kind)
    return known
