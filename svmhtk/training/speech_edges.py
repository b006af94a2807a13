"""Give back to the pauses of a training alignment what the phones beside them took.

Differences, and a machine's context in time, show a word some frames before it sounds. So HMMs
start words early and end them late, and whatever is trained on their alignments learns that too.
"""

from itertools import pairwise

import numpy as np

from svmhtk.formats.kinds import Kind

_PAUSE_FRAMES = 20  # beside a phone, which show the level of the background
_LEAST_PAUSE_FRAMES = 5
_LEAST_PHONE_FRAMES = 4
_HEARD = 0.35  # of a phone's peak above the background, in decibels


def level_column(kind: Kind, dimension: int) -> int | None:
    """Return that of C0, which hears weak fricatives best, or else of the log energy."""
    if "N" in kind or not ("0" in kind or "E" in kind):
        return None
    return dimension // (1 + kind.differences) - ("0" in kind) - ("E" in kind)


def with_wider_pauses(
    states: np.ndarray, levels: np.ndarray, is_silent: np.ndarray, starts_phone: np.ndarray
) -> np.ndarray:
    """Return an utterance's states, with each phone beside a pause cut to where it is heard.

    ``levels`` are the frames' log energies. The last two arguments have a value for each state.
    """
    states = states.copy()
    is_pause = is_silent[states]
    is_start = (np.diff(states, prepend=-1) != 0) & starts_phone[states] & ~is_pause
    is_start |= np.diff(is_pause, prepend=~is_pause[0])
    spans = [slice(*ends) for ends in pairwise([*np.flatnonzero(is_start), len(states)])]
    for earlier, later in pairwise(spans):
        both = slice(earlier.start, later.stop)
        if is_pause[earlier.start]:
            _widen_pause(states[both], levels[both], earlier.stop - earlier.start)
        elif is_pause[later.start]:
            pause = later.stop - later.start
            _widen_pause(states[both][::-1], levels[both][::-1], pause)
    return states


def _widen_pause(states: np.ndarray, levels: np.ndarray, pause: int) -> None:
    """Alter the ``states`` of so many frames of a ``pause``, and of one phone after it."""
    if pause < _LEAST_PAUSE_FRAMES:
        return
    background = np.median(levels[:pause][-_PAUSE_FRAMES:])
    heights = levels[pause:] - background
    phone = states[pause:]
    in_order = phone[np.diff(phone, prepend=-1) != 0]
    most = len(phone) - max(_LEAST_PHONE_FRAMES, len(in_order))
    taken = min(most, int(np.argmax(heights > _HEARD * heights.max())))
    if taken > 0:
        # Each state keeps a frame.
        ranks = np.cumsum(np.diff(phone, prepend=phone[0]) != 0)[taken:]
        phone[taken:] = in_order[np.minimum(ranks, np.arange(len(ranks)))]
        phone[:taken] = states[pause - 1]
