"""Pronounce a language with no dictionary, by the rules of the package orthography2ipa."""

import logging
from contextlib import suppress

from svmhtk.errors import Parameter, SvmhtkError, how_to_install, mismatch
from svmhtk.lexicon.characters import script_of, without_accents
from svmhtk.lexicon.ipa import split_phones
from svmhtk.lexicon.words import Variant

# Common words that the rules get wrong, and those that gain a consonant before a vowel.
_EXCEPTIONS = {
    "fr": """
        les le lez, des de dez, mes me mez, tes te tez, ses se sez, ces se sez, aux o oz, à a,
        est ɛ ɛt, es ɛ, et e, elle ɛl, elles ɛl ɛlz, ils il ilz, cet sɛt, cette sɛt, nous nu nuz,
        vous vu vuz, vos vo voz, nos no noz, un œ̃ œ̃n, on ɔ̃ ɔ̃n, en ɑ̃ ɑ̃n, plus ply plys plyz,
        tous tu tus, sept sɛt, huit ɥit ɥi, six sis si siz, dix dis di diz, soixante swasɑ̃t,
        mille mil, ville vil, femme fam, monsieur məsjø, compte kɔ̃t, eu y, c'est sɛ sɛt,
        n'est nɛ nɛt, s'est sɛ sɛt, qu'il kil, où u
    """,
    "ru": "что ʂto, чтобы ʂtobɨ, его jɪvo, сегодня sʲɪvodʲnʲə",
}


class SpellingRules:
    """Those of one language, which is named by a code of BCP 47 or ISO 639-3, as es or pt-BR."""

    def __init__(self, language: str) -> None:
        try:
            from orthography2ipa import G2P
        except ImportError:
            message = f"--language with no dictionary needs {how_to_install('languages')}"
            raise SvmhtkError(message) from None
        # It warns of each optional plug-in that is not installed.
        logging.getLogger("orthography2ipa").setLevel(logging.ERROR)
        try:
            self._rules = G2P(language, on_unmapped="raise")
        except (KeyError, ValueError, OSError):
            expected = "the code of a language, such as es or pt-BR"
            raise mismatch(Parameter("language"), expected, repr(language)) from None
        self.name: str = self._rules.spec.name
        self._scripts = set(map(script_of, "".join(self._rules.spec.graphemes)))
        entries = _EXCEPTIONS.get(self._rules.spec.code.partition("-")[0], "").split(",")
        self._exceptions = {fields[0]: fields[1:] for fields in map(str.split, entries) if fields}

    def variants(self, word: str) -> tuple[Variant, ...]:
        """Return the ways to say a word in small letters. It has none if a letter is foreign."""
        ways = self._exceptions.get(word) or [self._transcribed(word)]
        return tuple(Variant(phones) for way in ways if (phones := tuple(split_phones(way))))

    def has_script_of(self, word: str) -> bool:
        """Tell whether all of a word's letters are from the scripts that the rules read."""
        return self._scripts.issuperset(map(script_of, filter(str.isalpha, word)))

    def _transcribed(self, word: str) -> str:
        from orthography2ipa.exceptions import UnmappedScriptError

        bare = word.replace("'", "")
        for spelling in dict.fromkeys([word, bare, without_accents(bare)]):
            with suppress(UnmappedScriptError):
                return str(self._rules.transcribe_word(spelling))
        return ""
