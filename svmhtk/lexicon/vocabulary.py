"""Find one spoken word's phones: in the dictionary, as a host and its clitics, or by a guess."""

from functools import cache, cached_property

from svmhtk.lexicon.characters import folded, is_in_word, without_accents
from svmhtk.lexicon.clitics import Clitics
from svmhtk.lexicon.guessing import Guesser
from svmhtk.lexicon.lookup import Lexicon
from svmhtk.lexicon.spelling_rules import SpellingRules
from svmhtk.lexicon.words import SPOKEN_NOISE, Origin, Reading, SpokenWord, Variant

_LEAST_WORDS_TO_GUESS_FROM = 100


class Vocabulary:
    """A dictionary's words, and any others: guessed if ``guesses`` allows that, or else noise.

    A language's ``rules`` guess in place of the dictionary's.
    """

    def __init__(
        self, lexicon: Lexicon, *, guesses: bool, rules: SpellingRules | None = None
    ) -> None:
        self.rules = rules
        self._lexicon, self._clitics = lexicon, Clitics(lexicon)
        self._guesses = guesses
        self.spoken = cache(self._spoken)

    def listed(self, spelling: str) -> SpokenWord | None:
        """Return a word if the dictionary has it. A lone 'll is had from its contractions."""
        variants = self._clitics.alone(spelling)
        return SpokenWord(folded(spelling), tuple(variants)) if variants else None

    def known(self, word: str) -> Reading:
        """Return a word if the dictionary has it, or has it apart from its accents or clitics."""
        for spelling in (word, word.strip("'"), without_accents(word)):
            if listed := self.listed(spelling):
                return (listed,)
        proclitics, host, enclitics = self._clitics.split(word)
        if host != word and (listed := self.listed(host) or self.listed(without_accents(host))):
            return self._joined(proclitics, listed, enclitics)
        return ()

    def letters(self, word: str) -> Reading:
        """Return a word's letters, if the dictionary has them all."""
        letters = [self.listed(f"{letter}.") or self.listed(letter) for letter in word]
        return tuple(filter(None, letters)) if all(letters) else ()

    @cached_property
    def guesser(self) -> Guesser | None:
        """The dictionary's spelling rules, if guesses are allowed and it has words enough."""
        if self.rules or not self._guesses:
            return None
        words = [word for word in self._lexicon.spellings if is_in_word(word[:1] or " ")]
        if len(words) < _LEAST_WORDS_TO_GUESS_FROM:
            return None
        return Guesser(words, self._lexicon.first_phones)

    def _spoken(self, word: str) -> Reading:
        if known := self.known(word):
            return known
        proclitics, host, enclitics = self._clitics.split(word)
        if guessed := self._guessed(folded(host)):
            return self._joined(proclitics, guessed, enclitics)
        pieces = [self.listed(piece) for piece in word.split("'")]  # l and ami, for l'ami
        return tuple(filter(None, pieces)) if all(pieces) else (as_noise(word),)

    def _joined(self, proclitics: list[str], host: SpokenWord, enclitics: list[str]) -> Reading:
        words = [*filter(None, map(self.listed, proclitics)), host]
        for enclitic in enclitics:
            words.append(self._clitics.after(words[-1], enclitic))
        return tuple(words)

    def _guessed(self, word: str) -> SpokenWord | None:
        if any(map(str.isdigit, word)):
            return None
        if self.rules and (variants := self.rules.variants(word)):
            return SpokenWord(word, variants, Origin.GUESSED)
        if not self.guesser:
            return None
        phones = self.guesser.guess(word) or self.guesser.guess(without_accents(word))
        return SpokenWord(word, (Variant(phones),), Origin.GUESSED) if phones else None


def as_noise(spelling: str) -> SpokenWord:
    """Return a word whose one phone is spoken noise."""
    return SpokenWord(folded(spelling), (Variant((SPOKEN_NOISE,)),), Origin.NOISE)
