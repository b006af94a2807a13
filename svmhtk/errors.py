"""The exception that bad input raises, and the wording of its messages."""


class Parameter(str):
    """A parameter's name, as the place of an error. The command line shows its flag instead."""


class SvmhtkError(Exception):
    """Bad input or an impossible request. The message is one line, fit to show a user."""

    place: object = None  # with which the message starts, if it is from ``mismatch``


class WorkerLost(SvmhtkError):
    """Each of a cluster's workers that tried one item died."""


class UsageError(Exception):
    """The options themselves are wrong, whatever the files hold. A command exits with 2."""


def how_to_install(extra: str) -> str:
    """Return the command that adds an extra, in any shell and however svmhtk was installed."""
    return f'pip install "svmhtk[{extra}]"'


def mismatch(place: object, expected: str, found: object) -> SvmhtkError:
    """Build the standard complaint: the file and place, what belongs there, what is there."""
    error = SvmhtkError(f"{place}: expected {expected}, found {found}")
    error.place = place
    return error


def describe(error: SvmhtkError | OSError) -> str:
    """Word a failure as one line that starts with the file it concerns."""
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}"
    return " ".join(str(error).splitlines())


def listing(names: list[str], most: int = 8) -> str:
    """Join names for a message, keeping it short however many there are."""
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def require_shapes(**found_and_expected: tuple[tuple[int, ...], tuple[int, ...]]) -> None:
    """Check each named array's shape. A model file's reader adds the file's name."""
    for name, (found, expected) in found_and_expected.items():
        if found != expected:
            raise ValueError(f"{name} has the shape {found}, not {expected}")
