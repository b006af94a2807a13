"""The drawings of ``plot`` and ``report``."""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from svmhtk.errors import SvmhtkError
from svmhtk.evaluation.reliability import Reliability
from svmhtk.evaluation.tally import Tally
from svmhtk.formats.labels import Label
from svmhtk.formats.text import legible

try:
    from matplotlib import rc_context
    from matplotlib.figure import Figure
except ImportError:
    raise SvmhtkError("pictures need matplotlib: pip install 'svmhtk[plot]'") from None

FORMATS = ("png", "svg", "pdf")
_BLUE, _GREY = "#1f5fa8", "#777777"
_MOST_ROWS, _FAINT = 60, 0.1


@contextmanager
def _drawing(width: float, height: float, out: io.BytesIO, form: str = "png") -> Iterator[Figure]:
    """Users' labels are drawn as they are: a ``$`` starts no formula."""
    style: Any = {"text.parse_math": False, "text.usetex": False, "font.size": 9}
    with rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield (figure := Figure((width, height), dpi=130, layout="constrained"))
        figure.savefig(out, format=form)


def draw_posteriors(
    title: str,
    posteriors: np.ndarray,
    rows: Sequence[str],
    seconds: tuple[float, float],
    words: Sequence[Label],
    form: str,
) -> bytes:
    """Rows that are never likely are left out, and the rest run in the order of their peaks."""
    peaks = posteriors.max(axis=0)
    shown = np.argsort(-peaks, kind="stable")[: np.clip((peaks > _FAINT).sum(), 2, _MOST_ROWS)]
    shown = shown[np.argsort(posteriors[:, shown].argmax(axis=0), kind="stable")]
    width, height = np.clip(2 * (seconds[1] - seconds[0]), 9, 40), 0.15 * len(shown) + 0.5
    with _drawing(float(width), height + 1.2, out := io.BytesIO(), form) as figure:
        above, axes = figure.subplots(2, sharex=True, height_ratios=[0.35, height])
        image = axes.imshow(
            posteriors[:, shown].T,
            cmap="Blues",
            vmin=0,
            vmax=1,
            aspect="auto",
            interpolation="nearest",
            extent=(*seconds, len(shown) - 0.5, -0.5),
        )
        axes.set_yticks(range(len(shown)), [legible(rows[row]) for row in shown])
        axes.set_xlabel("Seconds")
        for word in words:
            start, end = np.clip(np.array([word.start, word.end]) / 1e7, *seconds)
            if start < end:
                above.axvspan(start, end, facecolor="#e3ecf7", edgecolor=_GREY, linewidth=0.6)
                above.text((start + end) / 2, 0.5, legible(word.name), ha="center", va="center")
                for edge in (start, end):
                    axes.axvline(edge, color=_GREY, linewidth=0.5)
        above.set_axis_off()
        above.set_title(legible(title))
        figure.colorbar(image, ax=axes, label="Posterior", pad=0.01, aspect=30)
    return out.getvalue()


def draw_accuracies(systems: Mapping[str, Tally]) -> bytes:
    with _drawing(7, 0.8 + 0.35 * len(systems), out := io.BytesIO()) as figure:
        axes, rows = figure.subplots(), range(len(systems))
        accuracies, intervals = np.array([(t.accuracy, t.interval) for t in systems.values()]).T
        axes.errorbar(accuracies, rows, xerr=intervals, fmt="o", color=_BLUE, capsize=3)
        axes.set_yticks(rows, [legible(name)[-40:] for name in systems])
        axes.set(xlabel="Word accuracy, %", ylim=(len(systems) - 0.5, -0.5))
        axes.grid(axis="x", alpha=0.3)
    return out.getvalue()


def draw_reliability(bins: Reliability) -> bytes:
    used, count = bins.frames > 0, len(bins.frames)
    with _drawing(4.5, 5, out := io.BytesIO()) as figure:
        axes, below = figure.subplots(2, sharex=True, height_ratios=[4, 1])
        axes.plot([0, 1], [0, 1], "--", color=_GREY, label="Perfect calibration")
        means = (sums[used] / bins.frames[used] for sums in (bins.confidence, bins.correct))
        axes.plot(*means, "o-", color=_BLUE, label="The model", clip_on=False)
        axes.set(ylabel="Share of frames that are right", xlim=(0, 1), ylim=(0, 1))
        axes.legend(frameon=False)
        below.bar((np.arange(count) + 0.5) / count, bins.frames, 0.9 / count, color=_BLUE)
        below.set(xlabel="Highest posterior", ylabel="Frames")
    return out.getvalue()
