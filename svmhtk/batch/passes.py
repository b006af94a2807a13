"""A pass over a corpus whose results come back to the caller, and are not written as files."""

from collections.abc import Callable, Iterator, Sequence

from threadpoolctl import threadpool_limits

from svmhtk.runtime.parallel import Item, Result, in_order
from svmhtk.runtime.resources import Resources


def run_pass(
    work: Callable[[Item], Result], items: Sequence[Item], resources: Resources, things: str
) -> Iterator[Result]:
    """Yield ``work`` of each item in order, from threads or from a cluster.

    ``work`` must be fit to pickle. ``things`` is what the progress report calls the items.
    """
    with (
        threadpool_limits(1),  # our threads already fill the processors
        resources.workers(work, len(items)) as pool,
        resources.progress(len(items), things, in_logs=True) as advance,
    ):
        started = ((item, pool.submit(item)) for item in items)
        for _, future in in_order(started, 2 * pool.count):  # results may be large
            yield future.result()
            advance()
