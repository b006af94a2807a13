"""Cut a long passage at pauses between its anchors, into pieces of an utterance's length.

Each piece then has its own cepstral mean, as the utterances that a model is trained on do, and the
exact search needs little memory. Long stretches that hold none of the words are left out.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from svmhtk.alignment.anchors import Anchors
from svmhtk.recognition.adaptation import NEAR_FRAMES

# All in frames.
_LEAST_PIECE = 1200
_LEAST_PAUSE = 18
_MARGIN = 100  # that a piece keeps of a long gap
_LONG_GAP = 250
_LEAST_SPEECH = 200  # to take a mean from


class Piece(NamedTuple):
    """Some words of a passage, and the frames that hold them."""

    words: slice
    start: int
    end: int
    is_speech: np.ndarray | None  # for each of those frames, if enough of the words were found


def pieces_of(anchors: Anchors, frames: int) -> list[Piece]:
    """Cut only between anchors with no other word between them, since that could be anywhere."""
    found, starts, ends = np.flatnonzero(anchors.is_found).tolist(), anchors.starts, anchors.ends
    is_speech = np.zeros(frames, bool)
    for number in found:
        is_speech[max(0, starts[number] - NEAR_FRAMES) : ends[number] + NEAR_FRAMES] = True

    def piece(words: slice, start: int, end: int) -> Piece:
        own = is_speech[start:end]
        return Piece(words, int(start), int(end), own if own.sum() >= _LEAST_SPEECH else None)

    pieces, first, start = [], 0, 0
    if starts[0] >= _LONG_GAP:
        start = starts[0] - _MARGIN
    for left, right in pairwise(found):
        gap = starts[right] - ends[left]
        if gap < _LEAST_PAUSE or right > left + 1:
            continue
        is_due = ends[left] - start >= _LEAST_PIECE and frames - starts[right] >= _LEAST_PIECE / 2
        if is_due or gap >= _LONG_GAP:
            margin = min(_MARGIN, gap // 2)
            pieces.append(piece(slice(first, right), start, ends[left] + margin))
            first, start = right, starts[right] - margin
    is_trimmed = anchors.is_found[-1] and frames - ends[-1] >= _LONG_GAP
    end = ends[-1] + _MARGIN if is_trimmed else frames
    return [*pieces, piece(slice(first, len(starts)), start, end)]
