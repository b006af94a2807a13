"""Word segmentation by the dictionary, for scripts that have no spaces."""

import re
from collections.abc import Collection
from functools import cached_property

from svmhtk.lexicon.characters import folded, is_in_word

_SCRIPTS = (
    "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ecd"  # Thai and Lao
    "\u1000-\u103f\u1780-\u17d3"  # Burmese and Khmer
    "\u3005-\u3007\u3041-\u309f\u30a1-\u30fa\u30fc-\u30ff\uff66-\uff9f"  # kana
    "\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"  # Chinese characters
)
# Marks that belong to the letter before them: vowels, tones, voicing and variation selectors.
_MARKS = (
    "\u0e31\u0e33-\u0e3a\u0e47-\u0e4e\u0eb1\u0eb3-\u0ebc\u0ec8-\u0ecd\u102b-\u103e\u17b6-\u17d3"
    "\u3099\u309a\uff9e\uff9f\ufe00-\ufe0f\U000e0100-\U000e01ef"
)
_UNSPACED = re.compile(f"[{_SCRIPTS}]")
_UNIT = re.compile(f"[{_SCRIPTS}][{_MARKS}]*|[^{_SCRIPTS}]+")  # what is never divided
_MOST_UNITS = 40  # of one word, which keeps the search linear


class Segmenter:
    """Divides text into ``words``, with the fewest unknown characters and then the fewest words."""

    def __init__(self, words: Collection[str]) -> None:
        self._words = words

    def split(self, text: str) -> list[str]:
        """Return pieces that join to give the text. Unknown characters in a row are one piece."""
        if text.isascii() or not _UNSPACED.search(text):
            return [text]
        units: list[str] = _UNIT.findall(text)
        pieces: list[list[str]] = []
        follows_unknown = False
        for start, end in self._best_spans(list(map(folded, units))):
            piece = "".join(units[start:end])
            is_unknown = bool(_UNSPACED.match(piece)) and folded(piece) not in self._words
            if not (is_unknown and follows_unknown):
                pieces.append([])
            pieces[-1].append(piece)
            follows_unknown = is_unknown
        return ["".join(piece) for piece in pieces]

    def _best_spans(self, units: list[str]) -> list[tuple[int, int]]:
        """The Viterbi algorithm. Of equal paths it takes the one whose last word is longest."""
        # For each place: the unknown characters and the words before it, and the last one's start.
        best = [(0, 0, 0)] + [(len(units) + 1, 0, 0)] * len(units)
        for start, unit in enumerate(units):
            unknown, count, _ = best[start]
            best[start + 1] = min(
                best[start + 1], (unknown + is_in_word(unit[:1] or " "), count + 1, start)
            )
            word = ""
            for end in range(start + 1, min(start + _MOST_UNITS, len(units)) + 1):
                word += units[end - 1]
                if word in self._words:
                    best[end] = min(best[end], (unknown, count + 1, start))
                if word not in self._beginnings:
                    break
        spans, end = [], len(units)
        while end:
            spans.append((best[end][2], end))
            end = best[end][2]
        return spans[::-1]

    @cached_property
    def _beginnings(self) -> set[str]:
        words = [word for word in self._words if not word.isascii() and _UNSPACED.search(word)]
        return {word[:end] for word in words for end in range(1, min(len(word), 4 * _MOST_UNITS))}
