"""Look a typed word up in several dictionaries, whatever its capitals."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain, islice

from svmhtk.errors import mismatch
from svmhtk.formats.dictionary import NUMBERED_VARIANT, read_dictionary
from svmhtk.lexicon.characters import folded, normalised, script_of
from svmhtk.lexicon.words import Variant

_RECENT_WORDS = 10_000  # whose lines need not be parsed again
_SAMPLE_WORDS = 200
_MOST_NEAR_MATCHES = 5
_MOST_LETTERS_TO_MATCH = 40


class Lexicon:
    """The dictionaries at ``paths``, pooled. A word of ``additions`` replaces their entries for it.

    ``phones`` are the model's, if they are known.
    """

    def __init__(
        self,
        paths: Sequence[str],
        *,
        additions: Sequence[str] = (),
        phones: Collection[str] | None = None,
    ) -> None:
        self._pooled = [_File(path, phones) for path in paths]
        self._additions = [_File(path, phones) for path in additions]
        first, *others = [file.spellings for file in (*self._pooled, *self._additions)] or [{}]
        self.spellings: Collection[str] = dict.fromkeys(chain(first, *others)) if others else first
        if paths and not self.spellings:
            raise mismatch(paths[0], "at least one word with phones", "none")
        self.variants = lru_cache(_RECENT_WORDS)(self._variants)

    def _variants(self, word: str) -> list[Variant]:
        """Return a word's pronunciations, in the order of the files."""
        key = folded(word)
        if key not in self.spellings:
            return []
        pooled = [variant for file in self._pooled for variant in file.variants(word)]
        added = [variant for file in self._additions for variant in file.variants(word)]
        if word.islower() and all(file.has_only_as_name(word) for file in self._additions):
            added = [*pooled, *added]  # to add Nice is not to lose nice
        distinct: dict[tuple[str, ...], Variant] = {}
        for variant in added or pooled:
            distinct.setdefault(variant.phones, variant)
        return list(distinct.values())

    def first_phones(self, word: str) -> tuple[str, ...]:
        """Return the phones of a word's first pronunciation, without HTK's final pause."""
        variants = self.variants(word)
        phones = variants[0].phones if variants else ()
        return tuple(phone for phone in phones if phone not in ("sp", "sil"))

    def sample_of_phones(self) -> list[str]:
        """Return those of some words from all over the first dictionary."""
        spellings = self._pooled[0].spellings
        words = islice(spellings, 0, None, 1 + len(spellings) // _SAMPLE_WORDS)
        return [phone for word in words for phone in self.first_phones(word)]

    def has_script_of(self, word: str) -> bool:
        """Tell whether any letter of a word is from a script that the dictionaries use."""
        return not self._scripts.isdisjoint(map(script_of, filter(str.isalpha, word)))

    @cached_property
    def _scripts(self) -> set[str]:
        return set(map(script_of, set("".join(self.spellings))))

    def near_matches(self, word: str) -> list[str]:
        """Return some of the words that are at edit distance 1."""
        if len(word) > _MOST_LETTERS_TO_MATCH:
            return []
        edits = dict.fromkeys(_single_edits(folded(word), self._alphabet))
        return list(islice(filter(self.spellings.__contains__, edits), _MOST_NEAR_MATCHES))

    @cached_property
    def _alphabet(self) -> list[str]:
        letters = Counter("".join(list(self.spellings)[::7]))
        return [letter for letter, _ in letters.most_common(100)]


class _File:
    """One dictionary, with its spellings listed under their folded forms."""

    def __init__(self, path: str, phones: Collection[str] | None) -> None:
        self._words = read_dictionary(path, lazily=True, phones=phones).words
        self.spellings: dict[str, tuple[str, ...]] = {}
        for word in self._words:
            if not (word.endswith(")") and NUMBERED_VARIANT.fullmatch(word)):
                key = word.lower() if word.isascii() and "`" not in word else folded(word)
                self.spellings[key] = (*self.spellings.get(key, ()), word)

    def variants(self, word: str) -> list[Variant]:
        """Return a word's pronunciations. If the file has its very case, only those."""
        spellings = self.spellings.get(folded(word), ())
        exact = [spelling for spelling in spellings if normalised(spelling) == normalised(word)]
        if "`" in word and word in exact:  # X-SAMPA's retroflex, and not an apostrophe
            exact = [word]
        entries = (entry for name in exact or spellings for entry in self._words[name])
        return [Variant(entry.phones, entry.probability) for entry in entries if entry.phones]

    def has_only_as_name(self, word: str) -> bool:
        """Tell whether every spelling that it has of a word starts with its only capital."""
        spellings = self.spellings.get(folded(word), ())
        return all(spelling[0].isupper() and spelling[1:].islower() for spelling in spellings)


def _single_edits(word: str, alphabet: list[str]) -> Iterator[str]:
    """Yield the word with two letters swapped, then with one left out, put in or changed."""
    cuts = [(word[:place], word[place:]) for place in range(len(word) + 1)]
    yield from (left + right[1] + right[0] + right[2:] for left, right in cuts[:-2])
    yield from (left + right[1:] for left, right in cuts[:-1])
    yield from (left + letter + right for left, right in cuts for letter in alphabet)
    yield from (left + letter + right[1:] for left, right in cuts[:-1] for letter in alphabet)
