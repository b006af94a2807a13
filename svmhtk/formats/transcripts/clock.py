"""Times as a clock shows them: ``1:02``, ``00:01:02.5``, and f4's ``00:01:02-5``."""

import re

CLOCK = r"(?:[0-9]{1,3}:[0-5]?[0-9]:[0-5]?[0-9]|[0-9]{1,3}:[0-5][0-9])(?:[.,][0-9]{1,9})?"


def seconds_of(clock: str) -> float:
    """Return the seconds of ``[hours:]minutes:seconds[.fraction]``."""
    seconds = 0.0
    for field in re.sub("[,-]", ".", clock).split(":"):
        seconds = 60 * seconds + float(field)
    return round(seconds, 9)
