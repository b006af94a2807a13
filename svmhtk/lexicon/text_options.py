"""A user's choices of how typed text is read, and the defaults that a model brings."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from svmhtk.bundled import english_dictionary_path
from svmhtk.lexicon.notations import has_cmudict_phones
from svmhtk.lexicon.numerals import Numerals, is_english
from svmhtk.lexicon.pronouncer import Pronouncer


@dataclass(frozen=True, kw_only=True)
class TextOptions:
    """The options of ``Pronouncer``, as they were given."""

    dictionaries: Sequence[str] = ()
    additions: Sequence[str] = ()
    language: str | None = None
    guesses: bool = True
    is_phonetic: bool = False
    phone_map: str | None = None

    def suffice_for(self, phones: Collection[str] | None) -> bool:
        """Tell whether words can be pronounced for a model with these phones, or with none yet."""
        is_given = bool(self.dictionaries or self.language or self.is_phonetic)
        return is_given or has_cmudict_phones(phones or ())

    def pronouncer(self, phones: Collection[str] | None) -> Pronouncer:
        """Open the dictionaries. A model with CMUdict's phones speaks English by default."""
        paths, language = self.dictionaries, self.language
        if not (paths or self.is_phonetic) and is_english(language or "en"):
            paths = [english_dictionary_path()]
        if paths and language:
            Numerals(language).require_support()
        return Pronouncer(
            paths,
            additions=self.additions,
            language=language,
            prefers_english=has_cmudict_phones(phones or ()),
            guesses=self.guesses,
            is_phonetic=self.is_phonetic,
            phones=phones,
            phone_map=self.phone_map,
        )
