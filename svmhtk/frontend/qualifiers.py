"""HTK's conversion on load: add or drop differences, energy and mean removal."""

from dataclasses import replace

import numpy as np

from svmhtk.errors import mismatch
from svmhtk.formats.kinds import Kind
from svmhtk.formats.parameters import Parameters
from svmhtk.frontend.coding import change_base
from svmhtk.frontend.settings import CHAINED_BASES, FrontEnd


def convert_kind(stored: Parameters, settings: FrontEnd, path: str) -> Parameters:
    """Convert features to the target kind of ``settings``. ``path`` names them in messages."""
    source, target = stored.kind, settings.targetkind
    if target is None or target == source:
        return stored
    if obstacle := _obstacle(source, target):
        raise mismatch(f"{path}: header", f"parameter kind {target}", f"{source} ({obstacle})")
    width, remainder = divmod(stored.frames.shape[1], 1 + source.differences)
    coefficients = width - len(source.extras)
    if remainder or coefficients < 1:
        expected = f"a number of columns that suits {source}"
        raise mismatch(f"{path}: header", expected, stored.frames.shape[1])

    # A row is one block of statics and a block for each order of difference.
    kept = [coefficients + source.extras.index(extra) for extra in target.extras]
    reused = 1
    if (source.base, source.extras) == (target.base, target.extras):  # else HTK starts afresh
        reused += min(source.differences, target.differences)
    blocks = []
    for block in np.hsplit(stored.frames.astype(np.float64), 1 + source.differences)[:reused]:
        based = change_base(block[:, :coefficients], source.base, target.base, settings, path)
        blocks.append(np.hstack([based, block[:, kept]]))
    windows = (settings.deltawindow, settings.accwindow, settings.thirdwindow)
    for window in windows[len(blocks) - 1 : target.differences]:
        blocks.append(_differences(blocks[-1], window, settings.simplediffs))
    if "Z" in target and "Z" not in source:
        cepstra = blocks[0][:, :-1] if "E" in target else blocks[0]  # C0 too, never energy
        cepstra -= cepstra.mean(axis=0)
    if "N" in target:
        blocks[0] = blocks[0][:, :-1]
    return Parameters(
        frames=np.hstack(blocks, dtype=np.float32),
        period=stored.period,
        kind=target,
        sample_period=stored.sample_period,
    )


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


def _differences(values: np.ndarray, window: int, simple: bool) -> np.ndarray:
    """Return sum_w w (x[t+w] - x[t-w]) / (2 sum_w w^2), repeating the first and last frames."""
    padded = np.pad(values, ((window, window), (0, 0)), mode="edge")
    lags = [window] if simple else range(1, window + 1)
    total, count = np.zeros_like(values), len(values)
    for lag in lags:
        later = padded[window + lag : window + lag + count]
        earlier = padded[window - lag : window - lag + count]
        total += lag * (later - earlier)
    total /= 2 * sum(lag * lag for lag in lags)
    return total
