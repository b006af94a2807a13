"""The drawings of ``plot``, ``compare`` and ``report``."""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from svmhtk.errors import SvmhtkError, how_to_install
from svmhtk.evaluation.reliability import Reliability
from svmhtk.evaluation.tally import Tally
from svmhtk.formats.labels import HtkLabel
from svmhtk.formats.text import legible
from svmhtk.formats.textgrid import Tier

try:
    from matplotlib import rc_context
    from matplotlib.figure import Figure
except ImportError:
    raise SvmhtkError(f"pictures need matplotlib: {how_to_install('plot')}") from None

_BLUE = "#1f5fa8"
_PALE_BLUE = "#e3ecf7"
_GREY = "#777777"
_MOST_ROWS = 60
_FAINT = 0.1  # a row whose posterior never rises above this is left out
_MOST_ERROR = 100  # ms; larger ones are drawn in the outer bins


class Excerpt(NamedTuple):
    """A stretch of some tiers."""

    title: str
    seconds: tuple[float, float]
    tiers: Sequence[Tier]


@contextmanager
def _drawing(
    file: io.BytesIO, *, width: float, height: float, file_format: str = "png"
) -> Iterator[Figure]:
    """Yield a figure, and save it afterwards. In its labels a ``$`` starts no formula."""
    style: Any = {"text.parse_math": False, "text.usetex": False, "font.size": 9}
    with rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((width, height), dpi=130, layout="constrained")
        yield figure
        figure.savefig(file, format=file_format)


def draw_posteriors(
    posteriors: np.ndarray,
    *,
    title: str,
    row_names: Sequence[str],
    seconds: tuple[float, float],
    words: Sequence[HtkLabel],
    file_format: str,
) -> bytes:
    """Draw (frames, rows) posteriors under the words, with the rows in the order of their peaks."""
    peaks = posteriors.max(axis=0)
    row_count = np.clip((peaks > _FAINT).sum(), 2, _MOST_ROWS)
    shown = np.argsort(-peaks, kind="stable")[:row_count]
    shown = shown[np.argsort(posteriors[:, shown].argmax(axis=0), kind="stable")]
    first_second, last_second = seconds
    width = float(np.clip(2 * (last_second - first_second), 9, 40))
    height = 0.15 * len(shown) + 0.5
    file = io.BytesIO()
    with _drawing(file, width=width, height=height + 1.2, file_format=file_format) as figure:
        above, axes = figure.subplots(2, sharex=True, height_ratios=[0.35, height])
        image = axes.imshow(
            posteriors[:, shown].T,
            cmap="Blues",
            vmin=0,
            vmax=1,
            aspect="auto",
            interpolation="nearest",
            extent=(first_second, last_second, len(shown) - 0.5, -0.5),
        )
        axes.set_yticks(range(len(shown)), [legible(row_names[row]) for row in shown])
        axes.set_xlabel("Seconds")
        for word in words:
            start, end = np.clip(np.array([word.start, word.end]) / 1e7, first_second, last_second)
            if start < end:
                above.axvspan(start, end, facecolor=_PALE_BLUE, edgecolor=_GREY, linewidth=0.6)
                above.text((start + end) / 2, 0.5, legible(word.name), ha="center", va="center")
                for edge in (start, end):
                    axes.axvline(edge, color=_GREY, linewidth=0.5)
        above.set_axis_off()
        above.set_title(legible(title))
        figure.colorbar(image, ax=axes, label="Posterior", pad=0.01, aspect=30)
    return file.getvalue()


def draw_alignment(
    spectrogram: np.ndarray,
    *,
    title: str,
    seconds: tuple[float, float],
    top_frequency: float,
    tiers: Sequence[Tier],
    file_format: str,
) -> bytes:
    """Draw a (times, frequencies) spectrogram, with a row of labels under it for each tier."""
    first_second, last_second = seconds
    width = float(np.clip(4 * (last_second - first_second), 9, 80))
    heights = [2.4] + [0.35] * len(tiers)
    file = io.BytesIO()
    with _drawing(file, width=width, height=sum(heights) + 0.7, file_format=file_format) as figure:
        above, *rows = figure.subplots(
            len(heights), sharex=True, height_ratios=heights, squeeze=False
        ).ravel()
        extent = (first_second, last_second, 0, top_frequency / 1000)
        above.imshow(spectrogram.T, cmap="Greys", aspect="auto", origin="lower", extent=extent)
        above.set(title=legible(title), ylabel="kHz")
        for axes, tier in zip(rows, tiers, strict=True):
            for edge in _draw_tier(axes, tier, seconds):
                above.axvline(edge, color=_BLUE, linewidth=0.5)
        figure.axes[-1].set_xlabel("Seconds")
    return file.getvalue()


def draw_boundary_errors(
    by_tier: Mapping[str, Mapping[str, Sequence[float]]],
    excerpts: Sequence[Excerpt],
    *,
    file_format: str,
) -> bytes:
    """Draw a histogram of each kind of error in each tier, and under those some excerpts."""
    heights = [2.6] + [1.2] * len(excerpts)
    bins = np.arange(-_MOST_ERROR - 2.5, _MOST_ERROR + 5, 5)
    file = io.BytesIO()
    with _drawing(file, width=10, height=sum(heights), file_format=file_format) as figure:
        top, *others = figure.subfigures(len(heights), height_ratios=heights, squeeze=False).ravel()
        histograms = top.subplots(1, len(by_tier), squeeze=False).ravel()
        for axes, (tier, by_kind) in zip(histograms, by_tier.items(), strict=True):
            for kind, errors in filter(lambda pair: pair[1], by_kind.items()):
                counts, _ = np.histogram(np.clip(errors, -_MOST_ERROR, _MOST_ERROR), bins)
                axes.stairs(100 * counts / len(errors), bins, label=f"{kind} ({len(errors)})")
            axes.axvline(0, color=_GREY, linewidth=0.5)
            axes.set(title=legible(tier), xlabel="Found less reference, ms", ylabel="% of edges")
            axes.legend(frameon=False)
        for panel, excerpt in zip(others, excerpts, strict=True):
            rows = panel.subplots(len(excerpt.tiers), sharex=True)
            for axes, own in zip(rows, excerpt.tiers, strict=True):
                _draw_tier(axes, own, excerpt.seconds)
            rows[0].set(title=legible(excerpt.title), xlim=excerpt.seconds)
    return file.getvalue()


def _draw_tier(axes: Any, tier: Tier, seconds: tuple[float, float]) -> list[float]:
    """Draw a row of labels, and return the edges of those that show."""
    axes.set_yticks([0.5], [tier.name])
    edges: list[float] = []
    for text, *times in tier.intervals:
        start, end = np.clip(times, *seconds)
        if start < end:
            axes.axvspan(start, end, facecolor=_PALE_BLUE, edgecolor=_GREY, linewidth=0.6)
            label = axes.text((start + end) / 2, 0.5, text, ha="center", va="center")
            label.set(in_layout=False, fontsize=7 if tier.name.endswith("phones") else 9)
            edges += start, end
    return edges


def draw_accuracies(systems: Mapping[str, Tally]) -> bytes:
    """Draw each system's word accuracy with its interval."""
    rows = range(len(systems))
    accuracies = [tally.accuracy for tally in systems.values()]
    intervals = [tally.interval for tally in systems.values()]
    file = io.BytesIO()
    with _drawing(file, width=7, height=0.8 + 0.35 * len(systems)) as figure:
        axes = figure.subplots()
        axes.errorbar(accuracies, rows, xerr=intervals, fmt="o", color=_BLUE, capsize=3)
        axes.set_yticks(rows, [legible(name)[-40:] for name in systems])
        axes.set(xlabel="Word accuracy, %", ylim=(len(systems) - 0.5, -0.5))
        axes.grid(axis="x", alpha=0.3)
    return file.getvalue()


def draw_reliability(bins: Reliability) -> bytes:
    """Draw accuracy against confidence, above the number of frames in each bin."""
    used, count = bins.frames > 0, len(bins.frames)
    confidence = bins.confidence[used] / bins.frames[used]
    accuracy = bins.correct[used] / bins.frames[used]
    file = io.BytesIO()
    with _drawing(file, width=4.5, height=5) as figure:
        axes, below = figure.subplots(2, sharex=True, height_ratios=[4, 1])
        axes.plot([0, 1], [0, 1], "--", color=_GREY, label="Perfect calibration")
        axes.plot(confidence, accuracy, "o-", color=_BLUE, label="The model", clip_on=False)
        axes.set(ylabel="Share of frames that are right", xlim=(0, 1), ylim=(0, 1))
        axes.legend(frameon=False)
        below.bar((np.arange(count) + 0.5) / count, bins.frames, width=0.9 / count, color=_BLUE)
        below.set(xlabel="Highest posterior", ylabel="Frames")
    return file.getvalue()
