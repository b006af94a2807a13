"""Find how each typed word may be said: from the dictionary, from its parts, or by a guess."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import cache

from svmhtk.errors import mismatch
from svmhtk.lexicon.characters import folded, has_only_consonants
from svmhtk.lexicon.compounds import Compounds, likeliest
from svmhtk.lexicon.english_context import AS_ALONE, may_depend_on_context, readings_in_context
from svmhtk.lexicon.fragments import fragment_readings, spoken_letters
from svmhtk.lexicon.lookup import Lexicon
from svmhtk.lexicon.marks import words_if_prose
from svmhtk.lexicon.notations import Notation
from svmhtk.lexicon.numerals import Numerals, is_english
from svmhtk.lexicon.phone_map import PhoneMap
from svmhtk.lexicon.phone_transcripts import phonetic_words
from svmhtk.lexicon.segmentation import Segmenter
from svmhtk.lexicon.spelling_rules import SpellingRules
from svmhtk.lexicon.tokens import Kind, Token, Tokenizer
from svmhtk.lexicon.vocabulary import Vocabulary, as_noise
from svmhtk.lexicon.words import SPOKEN_NOISE, Origin, Reading, SpokenWord, Variant, WrittenWord

__all__ = [
    "SPOKEN_NOISE",
    "Origin",
    "Pronouncer",
    "Reading",
    "SpokenWord",
    "Variant",
    "WrittenWord",
]

_ENGLISH_WORDS = ("three", "which")
_NO_TOKEN = Token(Kind.PUNCTUATION, "")
_LOOK_AHEAD = 3  # words in which a false start may be completed
_DASH = re.compile("--|\u2014")
_SPACED_DASH = (" - ", " \u2013 ")


class Pronouncer:
    """The dictionaries at ``paths``, and the language of their numbers if that is known.

    The pronunciations of a word are pooled, but those in ``additions`` replace the others. A word
    that all lack is guessed if ``guesses`` allows that, and is otherwise spoken noise. With no
    dictionary, the language's rules pronounce every word, unless the text ``is_phonetic``.

    ``phones`` are the model's, to which other phones are mapped, first by the table ``phone_map``.
    With ``prefers_english``, that is the language of a dictionary that does not look foreign.
    """

    def __init__(
        self,
        paths: str | Sequence[str],
        *,
        additions: Sequence[str] = (),
        language: str | None = None,
        prefers_english: bool = False,
        guesses: bool = True,
        is_phonetic: bool = False,
        phones: Collection[str] | None = None,
        phone_map: str | None = None,
    ) -> None:
        paths = [paths] if isinstance(paths, str) else paths
        self.paths = [*paths, *additions, *filter(None, [phone_map])]  # every file that is read
        self._lexicon = lexicon = Lexicon(paths, additions=additions, phones=phones)
        self.spellings, self._is_phonetic = lexicon.spellings, is_phonetic
        self.rules = SpellingRules(language) if language and not (paths or is_phonetic) else None
        self.phone_map = None if phones is None else PhoneMap(phones, phone_map)
        self._notation: Notation | None = Notation.IPA
        if self.phone_map and paths:
            self._notation = self.phone_map.notation_of(lexicon.sample_of_phones())
        if prefers_english and (not self._notation or any(map(lexicon.variants, _ENGLISH_WORDS))):
            language = language or "en"

        numerals, segmenter = Numerals(language) if language else None, Segmenter(self.spellings)
        if self.rules and numerals and not numerals.is_supported():
            numerals = None
        may_be_english = not language or is_english(language)
        self._tokenizer = Tokenizer(lexicon, segmenter, may_be_english=may_be_english)
        self._vocabulary = Vocabulary(lexicon, guesses=guesses, rules=self.rules)
        self._compounds = Compounds(self._vocabulary, segmenter, numerals)
        self._alone = cache(self._read_alone)
        self._is_alike_everywhere = cache(self._needs_no_context)
        self._fragment = cache(self._read_fragment)
        self._from_phrases = cache(self._read_phrases)

    def read(self, text: str) -> list[WrittenWord]:
        """Return the words and annotations of a transcript. Its marks for pauses are left out."""
        phone_map, notation = self.phone_map, self._notation
        if self._is_phonetic:
            words = phonetic_words(text, phone_map.has if phone_map else lambda _: False)
            phones = [phone for word in words for phone in word.readings[0][0].variants[0].phones]
            notation = phone_map.notation_of(phones) if phone_map else None
        else:
            words = self._spelt_words(text)
        return [phone_map.applied(word, notation) for word in words] if phone_map else words

    def require_readable(self, texts: Iterable[list[WrittenWord]], name: str) -> None:
        """Refuse a recording if most words of each of its speakers are in another script."""
        foreign: list[str] = []
        for words in texts:
            lettered = [w for w in words if not w.is_annotation and any(map(str.isalpha, w.text))]
            own = [word.text for word in lettered if self._is_in_another_script(word)]
            if lettered and 2 * len(own) <= len(lettered):
                return
            foreign += own
        if foreign and self.rules:
            expected = f"text that the rules of {self.rules.name} can read"
            raise mismatch(name, expected, f"{foreign[0]!r} (give another --language, or a --dict)")
        if foreign:
            found = f"{foreign[0]!r} (give --language CODE and no dictionary, or another --dict)"
            raise mismatch(name, "text in the dictionary's script", found)

    def _is_in_another_script(self, word: WrittenWord) -> bool:
        is_noise = word.origin == Origin.NOISE
        return is_noise and not (self.rules or self._lexicon).has_script_of(word.text)

    def _spelt_words(self, text: str) -> list[WrittenWord]:
        tokens, typed = self._tokenizer.split(text)
        words = []
        for place, token in enumerate(tokens):
            if self._is_alike_everywhere(token):
                word = self._alone(token)
            else:
                follows_dash = place > 0 and typed[place - 1].endswith(_SPACED_DASH)
                before = tokens[place - 1] if place else _NO_TOKEN
                ahead = tokens[place + 1 : place + 1 + _LOOK_AHEAD]
                word = self._in_context(before, token, ahead, follows_dash=follows_dash)
            words.append(WrittenWord(word.text, word.readings, typed[place], word.is_annotation))
        return words

    def variants(self, word: str) -> list[Variant]:
        """Return a word's pronunciations. If the dictionary has its very case, only those."""
        return list(self._lexicon.variants(word))

    def near_matches(self, word: str) -> list[str]:
        """Return some of the dictionary's words that are at edit distance 1."""
        return self._lexicon.near_matches(word)

    def _read_alone(self, token: Token) -> WrittenWord:
        text = token.text
        if token.kind is Kind.ANNOTATION:
            return WrittenWord(text, self._annotation_readings(text), is_annotation=True)
        # The dictionary may have the word with an apostrophe or a full stop, as 'em and Mr. are.
        starts = ["", token.opening[-1:]] if folded(token.opening).endswith("'") else [""]
        ends = ["", token.closing[:1]] if folded(token.closing).startswith(("'", ".")) else [""]
        spellings = [start + text + end for start in starts for end in ends]
        known = {one: word for one in spellings if (word := self._vocabulary.listed(one))}
        if not known:
            return WrittenWord(text, tuple(self._compounds.readings(text) or [(as_noise(text),)]))
        # A full stop more often ends a sentence than a word, and two apostrophes are quotes.
        has_one_apostrophe = len(spellings) == 2 and not spellings[1].endswith(".")
        text = list(known)[-1 if has_one_apostrophe else 0]
        variants = dict.fromkeys(variant for word in known.values() for variant in word.variants)
        return WrittenWord(text, ((SpokenWord(folded(text), tuple(variants)),),))

    def _annotation_readings(self, text: str) -> tuple[Reading, ...]:
        if listed := self._vocabulary.listed(text):
            return ((listed,),)
        words = list(map(self._vocabulary.listed, words_if_prose(text)))
        aloud = [tuple(filter(None, words))] if words and all(words) else []
        return ((as_noise(text),), *aloud)

    def _needs_no_context(self, token: Token) -> bool:
        if token.kind is Kind.FRAGMENT or token.opening.endswith("+") or _DASH.match(token.closing):
            return False
        return not (self._compounds.english and may_depend_on_context(token))

    def _in_context(
        self, before: Token, token: Token, ahead: list[Token], *, follows_dash: bool
    ) -> WrittenWord:
        if token.kind is Kind.ANNOTATION:
            return self._alone(token)
        if token.kind is Kind.FRAGMENT and _is_suspended(token, ahead):
            whole = self._alone(Token(Kind.WORD, token.text[:-1]))
            return whole._replace(text=token.text)
        if token.kind is Kind.FRAGMENT:
            return self._fragment(token.text, _intended_word(token, ahead))
        if _DASH.match(token.closing) and (intended := _intended_word(token, ahead[:1])):
            # A dash cuts a word short too, as in "wh-- what".
            is_whole = self._vocabulary.known(token.text) and not has_only_consonants(token.text)
            if not is_whole and folded(intended) != folded(token.text):
                return self._fragment(f"{token.text}-", intended)._replace(text=token.text)
        if before.kind is Kind.FRAGMENT and token.opening.endswith("+"):
            # FAVE's "ti- +times" names the word that was meant, which need not have been said.
            return self._alone(token)._replace(is_annotation=True)
        if numbers := self._compounds.english:
            after = ahead[0] if ahead else _NO_TOKEN
            parts = readings_in_context(numbers, before, token, after, follows_dash=follows_dash)
            if parts and (word := self._from_phrases(token, tuple(map(tuple, parts)))).readings:
                return word
        return self._alone(token)

    def _read_fragment(self, text: str, intended: str) -> WrittenWord:
        return WrittenWord(text, tuple(fragment_readings(self._vocabulary, text, intended)))

    def _read_phrases(self, token: Token, parts: tuple[tuple[str, ...], ...]) -> WrittenWord:
        choices = []
        for phrases in parts:
            spelt_out = [phrase for phrase in phrases if phrase != AS_ALONE]
            readings = self._compounds.of_phrases(spelt_out)
            if AS_ALONE in phrases:
                alone = list(self._alone(token).readings)
                readings = alone + readings if phrases[0] == AS_ALONE else readings + alone
            # A word that the dictionary lacks, such as VIII, is known by what it stands for.
            choices.append(list(filter(_is_from_dictionary, readings)) or readings)
        return WrittenWord(token.text, tuple(likeliest(choices)))


def _is_from_dictionary(reading: Reading) -> bool:
    return all(word.origin == Origin.DICTIONARY for word in reading)


def _is_suspended(token: Token, ahead: list[Token]) -> bool:
    """Tell whether a hyphen waits for the end of a later compound, as in "pre- and post-war"."""
    if len(ahead) < 2 or not folded(token.text).endswith("-") or "[" in token.text:
        return False
    is_listed = folded(ahead[0].text) in ("and", "or", "to", "nor")
    return is_listed and "-" in folded(ahead[1].text).strip("-")


def _intended_word(token: Token, ahead: list[Token]) -> str:
    """Return the first of the next words that starts with a false start's letters."""
    letters = spoken_letters(token.text)
    if letters and not folded(token.text).startswith("-"):
        for later in ahead:
            word = folded(later.text)
            if later.kind is Kind.WORD and word.startswith(letters):
                return word
    return ""
