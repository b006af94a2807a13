"""Between an acoustic model, and a LIBSVM model with the files that describe its use."""

import logging
from collections.abc import Sequence
from itertools import combinations
from typing import Any, cast

import numpy as np

from svmhtk.acoustic.machines.one_vs_one import OneVsOneMachine
from svmhtk.acoustic.model import ExpansionModel
from svmhtk.acoustic.outline import ModelOutline
from svmhtk.acoustic.priors import priors_shown_by
from svmhtk.errors import listing, mismatch
from svmhtk.formats.classes import read_classes, read_priors, write_classes
from svmhtk.formats.config import Config
from svmhtk.formats.libsvm import LibsvmModel, read_libsvm_model, write_libsvm_model
from svmhtk.formats.mean_var import MeanVariance, read_mean_variance
from svmhtk.formats.ranges import read_ranges, write_ranges
from svmhtk.formats.sparse_rows import MAX_INDEX
from svmhtk.frontend.config_keys import lookup
from svmhtk.frontend.normalisation import Normalisation
from svmhtk.frontend.settings import FrontEnd
from svmhtk.hmm import topology
from svmhtk.interop.libsvm_machines import (
    imported_model,
    machine_from_libsvm,
    machine_to_libsvm,
    require_standardised,
)

log = logging.getLogger(__name__)

_DENSE_SHARE = 0.99  # of the values in vectors that LIBSVM has not thinned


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
) -> ExpansionModel:
    """Make an acoustic model of the LIBSVM model at ``path``.

    With neither ``range_path`` nor ``mean_var_path``, features go to the machine unscaled.
    """
    front_end = FrontEnd.from_config(config)
    ranges = read_ranges(range_path) if range_path else None
    statistics = read_mean_variance(mean_var_path) if mean_var_path else None
    svm = read_libsvm_model(path)
    names = read_classes(classes_path, svm.labels)

    # Indices count from 1 unless 0 is in use. Zeros are left out of the file, so the
    # highest index is only a lower bound on the dimension.
    first_index = 0 if svm.uses_index_zero or (ranges and 0 in ranges.extremes) else 1
    stored_vectors = svm.vectors[:, first_index:]
    stated_sizes = []
    if dimension is not None:
        stated_sizes.append(("--dimension", dimension))
    if statistics:
        stated_sizes.append((str(mean_var_path), len(statistics.mean)))
    if front_end.dimension is not None:
        stated_sizes.append((_config_name(config), front_end.dimension))
    least_sizes = {path: stored_vectors.shape[1]}
    if ranges:
        least_sizes[str(range_path)] = max(ranges.extremes) + 1 - first_index
    size = _agreed_dimension(stated_sizes, least_sizes)
    if dimension is None:
        _require_plausible_width(stored_vectors, size, path)

    if ranges:
        _require_ranges_for_all(svm, set(ranges.extremes), path, str(range_path))
        normalisation = Normalisation.from_ranges(ranges, size, first_index)
    elif statistics:
        normalisation = Normalisation.standardising(statistics.mean, statistics.variance)
    else:
        normalisation = Normalisation.identity(size)
    known_settings = _front_end_record(front_end, config, statistics, str(mean_var_path))
    hmms, names = topology.for_classes(names, classes_path, mmf_paths, hmmlist_path)
    priors = read_priors(priors_path, names, svm.labels) if priors_path else None

    vectors = np.zeros((len(stored_vectors), size))
    vectors[:, : stored_vectors.shape[1]] = stored_vectors
    machine = machine_from_libsvm(svm, vectors)
    _report_reversed_sigmoids(svm, names, path)
    outline = ModelOutline(
        classes=tuple(names.values()),
        class_labels=tuple(names),
        front_end=known_settings,
        first_index=first_index,
        normalisation=normalisation,
        priors=priors_shown_by(machine, tuple(names)) if priors is None else priors,
        topology=hmms,
    )
    return imported_model(machine, machine.default_scoring, outline, path)


def convert_libsvm_of_table(path: str, outline: ModelOutline) -> ExpansionModel:
    """Do the same for an SVM that was trained on the table that ``outline`` describes."""
    svm = read_libsvm_model(path)
    vectors = svm.vectors[:, 0 if svm.uses_index_zero else 1 :]
    if vectors.shape[1] != outline.dimension:  # the table writes its zeros too
        raise mismatch(path, f"the table's {outline.dimension} features", vectors.shape[1])
    require_standardised(vectors, path)
    machine = machine_from_libsvm(svm, vectors)
    model = imported_model(machine, machine.default_scoring, outline, path)
    _report_reversed_sigmoids(svm, dict(zip(model.class_labels, model.classes, strict=True)), path)
    return model


def export_libsvm(model: ExpansionModel, source: str, path: str) -> None:
    """Write the model that was read from ``source`` as a LIBSVM model.

    LIBSVM's file has no room for scaling or names, so they go to PATH.range and PATH.classes.
    """
    model.require_single_frames(source, purpose="LIBSVM")
    if model.machine.has_class_outputs:
        raise mismatch(source, "a one-vs-one machine, the only kind in LIBSVM", model.machine.type)
    if model.projection:
        raise mismatch(source, "only a scaling before the SVM, for LIBSVM", "a projection")
    machine = cast(OneVsOneMachine, model.machine)
    labelled = zip(model.class_labels, model.classes, strict=True)
    trained = {label: name for label, name in labelled if label in machine.class_labels}
    write_libsvm_model(path, machine_to_libsvm(machine, model.first_index))
    write_classes(f"{path}.classes", trained)
    write_ranges(f"{path}.range", model.normalisation.as_ranges(model.first_index))


def _report_reversed_sigmoids(svm: LibsvmModel, names: dict[int, str], path: str) -> None:
    """LIBSVM can fit a positive probA to a few rows."""
    if svm.sigmoids is None:
        return
    pairs = zip(combinations(svm.labels, 2), svm.sigmoids[0], strict=True)
    if reversed_pairs := [f"{names[one]}/{names[other]}" for (one, other), a in pairs if a > 0]:
        message = "%s: probA is positive, so the fixed sigmoid is used, for %s"
        log.info(message, path, listing(reversed_pairs))


def _config_name(config: Config) -> str:
    setting = lookup(config, "TARGETKIND")
    return setting.place if setting else "-C"


def _agreed_dimension(stated: list[tuple[str, int]], least: dict[str, int]) -> int:
    """Return the number of features, given each source's word on it.

    The ``stated`` sizes must all be equal, and cover the ``least`` sizes that indices imply.
    """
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


def _require_plausible_width(vectors: np.ndarray, size: int, path: str) -> None:
    """Refuse dense vectors that stop short of the dimension: they come from other features."""
    if vectors.shape[1] < size and np.count_nonzero(vectors) > _DENSE_SHARE * vectors.size:
        found = f"{vectors.shape[1]} (if the rest are always zero, give --dimension {size})"
        raise mismatch(f"{path}: support vectors", f"{size} features", found)


def _require_ranges_for_all(svm: LibsvmModel, scaled: set[int], path: str, range_path: str) -> None:
    used = set(np.flatnonzero(svm.vectors.any(axis=0)))
    if unscaled := used - scaled:
        expected = f"a range for feature {min(unscaled)}, which {path} uses"
        raise mismatch(range_path, expected, "none (truncated, or from other data?)")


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
