"""Guess a pronunciation by analogy with a dictionary's words (Dedina and Nusbaum, 1991).

Each letter is said as it is in the words that share the longest stretches of letters around it.
All that is learnt is which phones go with which letter, and that is kept in the cache.
"""

import random
import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate, chain, islice

import numpy as np

from svmhtk.storage.cache import cached

Phones = tuple[str, ...]

_EDGE = "\n"  # before and after each word
_SAMPLE_WORDS = 3000
_ROUNDS = 4
_MOST_LETTERS = 40
_MOST_EXAMPLES = 12  # of one stretch
_PART_EXAMPLES = 60  # of a word's start or end
_MOST_PART_GUESSES = 3
_LEAST_SHARE = 0.1  # of the examples, for a guess at a part
_MOST_CONTEXT = 4  # letters on each side that add to a stretch's weight
_RARE = 1e-4  # the count of what has not been seen


class Guesser:
    """The spelling rules of ``words``, whose pronunciations ``phones_of`` gives."""

    def __init__(self, words: Sequence[str], phones_of: Callable[[str], Phones]) -> None:
        self._words = [word for word in words if len(word) <= _MOST_LETTERS]
        random.Random(0).shuffle(self._words)  # so that the first examples are a fair sample
        self._phones_of = cache(phones_of)
        self._examples = cache(self._find_examples)
        self.guess_part = cache(self._guess_part)
        self._text = _IndexedText(_EDGE + _EDGE.join(self._words) + _EDGE)
        self._starts = list(accumulate((len(word) + 1 for word in self._words), initial=1))
        sample = self._words[:_SAMPLE_WORDS]
        self._sounds = _LetterSounds([(word, phones_of(word)) for word in sample])

    def guess(self, word: str) -> Phones:
        """Return the likeliest phones, or none if a letter is foreign to the dictionary."""
        if len(word) > _MOST_LETTERS:
            return ()
        spelt = _EDGE + word + _EDGE
        stretches = [(span, self._examples(spelt[slice(*span)])) for span in self._spans(spelt)]
        numbers = sorted({number for _, examples in stretches for number, _ in examples})
        pairs = [(self._words[n], self._phones_of(self._words[n])) for n in numbers]
        sounds_of = dict(zip(numbers, self._sounds.by_letter(pairs), strict=True))

        votes: list[dict[Phones, float]] = [defaultdict(float) for _ in word]
        for (first, end), examples in stretches:
            for position in range(max(first, 1), min(end, len(word) + 1)):
                weight = _weight(before=position - first, after=end - 1 - position) / len(examples)
                for number, offset in examples:
                    if sounds := sounds_of[number]:
                        votes[position - 1][sounds[offset + position - first]] += weight
        if not all(votes):
            return ()
        return tuple(phone for tally in votes for phone in max(tally, key=tally.__getitem__))

    def _guess_part(self, letters: str, *, is_start: bool) -> list[Phones]:
        """Return the commonest ways to say some letters at the start of a word, or at its end."""
        stretch = _EDGE + letters if is_start else letters + _EDGE
        words = [self._words[n] for n, _ in self._find_examples(stretch, _PART_EXAMPLES)]
        pairs = [(word, self._phones_of(word)) for word in words if word != letters]
        span = slice(len(letters)) if is_start else slice(-len(letters), None)
        counts = Counter(tuple(chain(*sounds[span])) for sounds in self._sounds.by_letter(pairs))
        guesses = [
            phones
            for phones, count in counts.most_common(_MOST_PART_GUESSES)
            if phones and count >= _LEAST_SHARE * len(pairs)
        ]
        return guesses or list(filter(None, [self.guess(letters)]))

    def _spans(self, spelt: str) -> Iterator[tuple[int, int]]:
        """Yield, from each letter on, the two longest stretches that some word has too."""
        end = 0
        for first in range(len(spelt) - 1):
            end = max(end, first)
            while end < len(spelt) and self._text.places(spelt[first : end + 1], 1):
                end += 1
            yield from ((first, last) for last in (end, end - 1) if last > max(first, 1))

    def _find_examples(self, stretch: str, most: int = _MOST_EXAMPLES) -> list[tuple[int, int]]:
        """Return the numbers of some words that have a stretch, and where it starts in each."""
        places = self._text.places(stretch, most)
        numbers = (bisect(self._starts, place + stretch.startswith(_EDGE)) - 1 for place in places)
        return [(n, place - self._starts[n]) for n, place in zip(numbers, places, strict=True)]


class _IndexedText:
    """A long text, with its places sorted by a hash of the three letters that start at each."""

    def __init__(self, text: str) -> None:
        self._text, hashes = text, _hashes_of(text)
        self._sorted = np.argsort(hashes, kind="stable").astype(np.int32)
        self._firsts = np.append(0, np.cumsum(np.bincount(hashes, minlength=1 << 16)))

    def places(self, stretch: str, most: int) -> list[int]:
        """Return the first few at which a stretch of letters starts."""
        if len(stretch) < 3:
            matches = re.finditer(f"(?={re.escape(stretch)})", self._text)
            return [match.start() for match in islice(matches, most)]
        hashes = _hashes_of(stretch).astype(int)
        rarest = int((self._firsts[hashes + 1] - self._firsts[hashes]).argmin())
        first, end = self._firsts[hashes[rarest] :][:2]
        places = (self._sorted[first:end] - rarest).tolist()
        return list(islice((at for at in places if self._text.startswith(stretch, at)), most))


def _hashes_of(text: str) -> np.ndarray:
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32).astype(np.uint16)
    return np.asarray((codes[:-2] * 37 + codes[1:-1]) * 37 + codes[2:])


def _weight(*, before: int, after: int) -> float:
    """A stretch says more about a letter the more it has around it, and above all on both sides."""
    before, after = min(before, _MOST_CONTEXT), min(after, _MOST_CONTEXT)
    return float(2 ** (before + after) * 4 ** min(before, after))


class _LetterSounds:
    """How likely each letter is to stand for no phone, for one, or for two."""

    def __init__(self, pairs: Sequence[tuple[str, Phones]]) -> None:
        letters = sorted({letter for word, _ in pairs for letter in word})
        phones = sorted({phone for _, sounds in pairs for phone in sounds})
        # Number 0 is for any other letter or phone.
        self._letter_numbers = {letter: n for n, letter in enumerate(letters, start=1)}
        self._phone_numbers = {phone: n for n, phone in enumerate(phones, start=1)}
        self._silent = len(phones) + 1  # the columns after the phones'
        self._double = len(phones) + 2
        self._logs = cached("letter-sounds", [pairs], lambda: {"logs": self._learnt(pairs)})["logs"]

    def _learnt(self, pairs: Sequence[tuple[str, Phones]]) -> np.ndarray:
        # At first, a letter goes with whatever lies at about its own place in the phones.
        guesses = [
            [sounds[place * len(sounds) // len(word) :][:1] for place in range(len(word))]
            for word, sounds in pairs
        ]
        self._learn(pairs, guesses, rare=1.0)
        self._logs[:, self._silent], self._logs[:, self._double] = np.log(0.1), np.log(0.1)
        for _ in range(_ROUNDS):
            self._learn(pairs, self.by_letter(pairs), rare=_RARE)
        return self._logs

    def by_letter(self, pairs: Sequence[tuple[str, Phones]]) -> list[list[Phones]]:
        """Share out each word's phones among its letters. One with too many gets no list."""
        if not pairs:
            return []
        letters = _numbered([word for word, _ in pairs], self._letter_numbers)
        phones = _numbered([sounds for _, sounds in pairs], self._phone_numbers)
        # The Viterbi algorithm, on all the words at once: best[w, j] has used j of w's phones.
        best = np.full((len(pairs), phones.shape[1] + 1), -np.inf, np.float32)
        best[:, 0] = 0
        choices = []
        for letter in letters.T[:, :, None]:
            singles = self._logs[letter, phones]
            doubles = self._logs[letter, self._double] + singles[:, :-1] + singles[:, 1:]
            ways = np.full((3, *best.shape), -np.inf, np.float32)
            ways[0] = best + self._logs[letter, self._silent]
            ways[1, :, 1:] = best[:, :-1] + singles
            ways[2, :, 2:] = best[:, :-2] + doubles
            best = ways.max(axis=0)
            choices.append(ways.argmax(axis=0))
        return [_traced(choices, row, *pair) for row, pair in enumerate(pairs)]

    def _learn(
        self, pairs: Sequence[tuple[str, Phones]], sounds: list[list[Phones]], *, rare: float
    ) -> None:
        counts = np.full((len(self._letter_numbers) + 1, self._double + 1), rare)
        counts[:, self._silent :] += 0.1
        for (word, _), word_sounds in zip(pairs, sounds, strict=True):
            for letter, phones in zip(word, word_sounds, strict=False):
                row = counts[self._letter_numbers[letter]]
                if len(phones) != 1:
                    row[self._double if phones else self._silent] += 1
                for phone in phones:
                    row[self._phone_numbers[phone]] += 1
        self._logs = np.log(counts / counts.sum(axis=1, keepdims=True)).astype(np.float32)


def _numbered(sequences: Sequence[Sequence[str]], numbers: dict[str, int]) -> np.ndarray:
    rows = np.zeros((len(sequences), max(2, *map(len, sequences))), np.intp)
    for row, sequence in zip(rows, sequences, strict=True):
        row[: len(sequence)] = [numbers.get(symbol, 0) for symbol in sequence]
    return rows


def _traced(choices: list[np.ndarray], row: int, word: str, phones: Phones) -> list[Phones]:
    if not 0 < len(phones) <= 2 * len(word):
        return []
    sounds, end = [], len(phones)
    for place in reversed(range(len(word))):
        count = choices[place].item(row, end)
        sounds.append(phones[end - count : end])
        end -= count
    return sounds[::-1]
