"""The picture of ``compare``: the errors of each tier, and the worst places of the worst files."""

from collections.abc import Callable, Sequence

from svmhtk.evaluation.boundary_errors import KINDS, BoundaryErrors
from svmhtk.evaluation.interval_pairs import segment_tiers
from svmhtk.evaluation.pictures import Excerpt, draw_boundary_errors
from svmhtk.formats.textgrid import Tier

_MOST_TIERS, _MOST_FILES = 4, 5
_SECONDS_A_SIDE = 0.8

BothTextGrids = tuple[Sequence[Tier], Sequence[Tier]]


def plot_boundary_errors(
    errors: BoundaryErrors,
    tiers_of: Callable[[str], BothTextGrids],
    *,
    worst: int,
    file_format: str,
) -> bytes:
    """``tiers_of`` reads a file's reference, and what was found."""
    shown = list(errors.edges)[:_MOST_TIERS]
    by_tier = {
        tier: {kind: [e.error for e in errors.edges[tier] if e.kind == kind] for kind in KINDS}
        for tier in shown
    }
    excerpts = []
    for mean, edge in errors.by_file()[: min(worst, _MOST_FILES)]:
        reference, found = map(segment_tiers, tiers_of(edge.file))
        shared = [name for name in reference if name in found]
        finest = max(
            shared, key=lambda name: sum(abs(one.start - edge.time) < 2 for one in reference[name])
        )
        ends = sorted([edge.time, edge.time + edge.error / 1000])
        excerpts.append(
            Excerpt(
                title=f"{edge.file}: {mean:.1f} ms",
                seconds=(max(0.0, ends[0] - _SECONDS_A_SIDE), ends[1] + _SECONDS_A_SIDE),
                tiers=[Tier("reference", reference[finest]), Tier("found", found[finest])],
            )
        )
    return draw_boundary_errors(by_tier, excerpts, file_format=file_format)
