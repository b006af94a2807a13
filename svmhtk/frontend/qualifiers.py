"""HTK's conversion on load: add or drop differences, energy and mean removal."""

from dataclasses import replace
from functools import cache

import numpy as np

from svmhtk.errors import mismatch
from svmhtk.formats.kinds import Kind
from svmhtk.formats.parameters import Parameters
from svmhtk.frontend.extraction import change_base
from svmhtk.frontend.settings import CHAINED_BASES, FrontEnd
from svmhtk.runtime.instruction_sets import vector_kernels


def convert_kind(stored: Parameters, settings: FrontEnd, path: str) -> Parameters:
    """Convert features to the target kind of ``settings``. ``path`` names them in messages."""
    source, target, given = stored.kind, settings.targetkind, stored.frames
    if target is None or target == source:
        return stored
    if obstacle := _obstacle(source, target):
        raise mismatch(f"{path}: header", f"parameter kind {target}", f"{source} ({obstacle})")
    width, remainder = divmod(given.shape[1], 1 + source.differences)
    coefficients = width - len(source.extras)
    if remainder or coefficients < 1:
        expected = f"a number of columns that suits {source}"
        raise mismatch(f"{path}: header", expected, given.shape[1])

    # A row is one block of statics and a block for each order of difference.
    if (source.base, source.extras) == (target.base, target.extras):
        reused = min(source.differences, target.differences)
        given = given[:, : (1 + reused) * width]
    else:  # HTK starts afresh
        statics = given[:, :width].astype(np.float64)
        based = change_base(statics[:, :coefficients], source.base, target.base, settings, path)
        kept = [coefficients + source.extras.index(extra) for extra in target.extras]
        reused, given = 0, np.hstack([based, statics[:, kept]])
        width = given.shape[1]
    windows = (settings.deltawindow, settings.accwindow, settings.thirdwindow)
    centred = 0
    if "Z" in target and "Z" not in source:
        centred = width - ("E" in target)  # C0 too, never energy
    frames = np.empty((len(given), (1 + target.differences) * width), np.float32)
    given, added = np.ascontiguousarray(given, np.float64), windows[reused : target.differences]
    vector_kernels().qualify(given, width, added, settings.simplediffs, centred, frames)
    if "N" in target:
        frames = np.delete(frames, width - 1, axis=1)
    return Parameters(frames, stored.period, target, stored.sample_period)


def removed_mean(stored: Parameters, settings: FrontEnd, path: str) -> np.ndarray:
    """Return what ``convert_kind`` takes from every frame for _Z. It may be all zeros."""
    # The conversion is linear in cepstra, so that of their mean gives the mean of the conversions.
    if settings.targetkind and stored.kind.base == settings.targetkind.base:
        stored = replace(stored, frames=stored.frames.mean(axis=0, keepdims=True, dtype=float))
    converted = convert_kind(stored, settings, path)
    if "Z" not in converted.kind or "Z" in stored.kind:
        return np.zeros(converted.frames.shape[1], np.float32)
    with_mean = convert_kind(
        stored, replace(settings, targetkind=converted.kind.without("Z")), path
    )
    return np.asarray(with_mean.frames[0] - converted.frames[0])


@cache
def _obstacle(source: Kind, target: Kind) -> str | None:
    """Say why ``source`` cannot become ``target``, or return None if it can."""
    if source.base != target.base and not (
        {source.base, target.base} <= set(CHAINED_BASES)
        and CHAINED_BASES.index(source.base) < CHAINED_BASES.index(target.base)
    ):
        return f"{source.base} cannot become {target.base}"
    if "N" in source:
        return "its static energy is gone"
    if missing := [extra for extra in target.extras if extra not in source]:
        return f"_{missing[0]} cannot be added"
    return None
