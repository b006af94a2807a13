"""Give one spelling to words that look alike."""

import re
import unicodedata

APOSTROPHES = "'`\u00b4\u02b9\u02bb\u02bc\u2018\u2019\u201b\u2032\uff07"
HYPHENS = "-\u2010\u2011\u2212\uff0d"  # the fourth is the minus sign
# The soft hyphen, zero-width spaces, directional marks, variation selectors and byte order mark.
_INVISIBLE = (
    "\u00ad\u034f\u061c\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff"
    "\U000e0100-\U000e01ef"
)
_JOINERS = "\u200c\u200d"  # inside a word, they are a part of Persian and Indic spelling
_NOT_IN_LABELS = re.compile(f"[{_INVISIBLE}]")
_NOT_IN_SPELLINGS = re.compile(f"[{_INVISIBLE}{_JOINERS}]")
# Ligatures, Arabic's shapes, full and half widths, and styled letters. NFKC on all characters
# would merge IPA's aspiration with h, and a square with the digit 2.
_PRESENTATION_FORMS = re.compile("[\ufb00-\ufdff\ufe70-\uffee\U0001d400-\U0001d7ff]+")
_LOOK_ALIKES = str.maketrans(dict.fromkeys(APOSTROPHES, "'") | dict.fromkeys(HYPHENS, "-"))


def visible(text: str) -> str:
    """Return text without the characters that only steer its layout."""
    return text if text.isascii() else _NOT_IN_LABELS.sub("", text).strip(_JOINERS)


def normalised(word: str) -> str:
    """Return a word with composed accents, plain letters and signs, and nothing invisible."""
    if word.isascii():
        return word.replace("`", "'")
    word = _NOT_IN_SPELLINGS.sub("", word)
    word = _PRESENTATION_FORMS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), word)
    return unicodedata.normalize("NFC", word).translate(_LOOK_ALIKES)


def folded(word: str) -> str:
    """Return a word's normalised spelling in lower case."""
    return normalised(word).lower()


def is_in_word(character: str) -> bool:
    """Tell whether a character is a letter, an accent or a digit."""
    return unicodedata.category(character)[0] in "LMN"


def script_of(letter: str) -> str:
    """Return the first word of its name in Unicode, such as LATIN or CJK."""
    return unicodedata.name(letter, "").partition(" ")[0]


def has_only_consonants(word: str) -> bool:
    """Tell whether a word has only the Latin consonants, so that a dictionary would spell it."""
    return bool(re.fullmatch("y?[b-df-hj-np-tv-xz]*", word.lower()))


def without_accents(word: str) -> str:
    """Turn café into cafe."""
    letters = unicodedata.normalize("NFKD", word)
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
