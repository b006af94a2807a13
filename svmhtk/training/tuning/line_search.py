"""Find the fewest errors along one grid of whole numbers."""

from collections.abc import Callable, Collection

_GROWTH = 2  # points that are added when the best is at an edge


def best_points(
    errors_at: Callable[[int], int],
    *,
    start: int,
    radius: int,
    limit: int,
    past_plateaus: bool = False,
) -> list[int]:
    """Return the points with the fewest errors, in rising order.

    The range begins within ``radius`` of ``start``. While the best points lie at one edge it grows
    that way, but no further than ``limit`` from 0. ``past_plateaus`` also grows a range in which
    all points tie, unless they make no errors.
    """
    low, high = max(start - radius, -limit), min(start + radius, limit)
    errors: dict[int, int] = {}
    while True:
        for point in range(low, high + 1):
            if point not in errors:
                errors[point] = errors_at(point)
        fewest = min(errors.values())
        best = sorted(point for point in errors if errors[point] == fewest)
        on_plateau = past_plateaus and len(best) == len(errors) and fewest > 0
        at_low_edge = best[0] == low and best[-1] <= low + 1
        at_high_edge = best[-1] == high and best[0] >= high - 1

        if on_plateau and (low > -limit or high < limit):
            low, high = max(low - _GROWTH, -limit), min(high + _GROWTH, limit)
        elif at_low_edge and low > -limit:
            low = max(low - _GROWTH, -limit)
        elif at_high_edge and high < limit:
            high = min(high + _GROWTH, limit)
        else:
            return best


def nearest(points: Collection[int], target: int) -> int:
    """Return the point that is nearest to ``target``."""
    return min(points, key=lambda point: abs(point - target))
