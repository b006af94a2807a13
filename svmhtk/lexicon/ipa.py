"""The International Phonetic Alphabet: where its phones end, and their articulatory features."""

import re
import unicodedata
from typing import NamedTuple


class Consonant(NamedTuple):
    """A cell of the IPA's chart."""

    manner: str
    place: float  # from the lips to the glottis, as in ``PLACES``
    is_voiced: bool
    is_syllabic: bool = False


class Vowel(NamedTuple):
    """A point of the vowel quadrilateral."""

    height: float  # from 0 for open to 6 for close
    backness: float  # from 0 to 2
    is_rounded: bool
    is_rhotic: bool = False
    is_glide: bool = False  # whether it is marked as non-syllabic
    is_voiced: bool = True


Segment = Consonant | Vowel

# The steps follow the sound: sibilants are alike, and a palatal is nearer to a velar than to them.
PLACES = {
    "bilabial": 0.0, "labiodental": 0.5, "dental": 2.0, "alveolar": 3.0, "postalveolar": 4.0,
    "retroflex": 4.2, "palatal": 5.5, "velar": 7.0, "uvular": 7.5, "pharyngeal": 8.5,
    "glottal": 9.0,
}  # fmt: skip
# For each manner and place, the voiceless letters and then the voiced ones.
_CHART = {
    "stop": "bilabial p/bɓ alveolar t/dɗ retroflex ʈ/ɖᶑ palatal c/ɟʄ velar k/ɡgɠ uvular q/ɢʛ "
    "pharyngeal ʡ/ glottal ʔ/",
    "click": "bilabial ʘ/ dental ǀ/ alveolar ǁǃ/ palatal ǂ/",
    "nasal": "bilabial /m labiodental /ɱ alveolar /n retroflex /ɳ palatal /ɲȵ velar /ŋ uvular /ɴ",
    "sibilant": "alveolar s/z postalveolar ʃɕɧ/ʒʑ retroflex ʂ/ʐ",
    "fricative": "bilabial ɸ/β labiodental f/v dental θ/ð palatal ç/ʝ velar x/ɣ uvular χ/ʁ "
    "pharyngeal ħʜ/ʕʢ glottal h/ɦ",
    "lateral fricative": "alveolar ɬ/ɮ retroflex ꞎ/",
    "lateral": "alveolar /lɫɺ retroflex /ɭ palatal /ʎ velar /ʟ",
    "tap": "labiodental /ⱱ alveolar /ɾ retroflex /ɽ",
    "trill": "bilabial /ʙ alveolar /r uvular /ʀ",
    "approximant": "bilabial ʍ/w labiodental /ʋ alveolar /ɹ retroflex /ɻ palatal /jɥ velar /ɰ",
}
# For each height: front, central and back, with the unrounded letters and then the rounded ones.
_QUADRILATERAL = {
    6: "i/y ɨɿʅ/ʉ ɯ/u", 5: "/ʏ ᵻ/ᵿ /", 4: "e/ø ɘ/ɵ ɤ/o", 3: "/ ə/ /",
    2: "ɛ/œ ɜ/ɞ /ɔ", 1: "æ/ ɐ/ /", 0: "/ɶ a/ ɑ/ɒ",
}  # fmt: skip
_OTHER_VOWELS = {
    "ɪ": Vowel(4.7, 0.3, False),
    "ʊ": Vowel(4.7, 1.6, True),
    "ʌ": Vowel(2, 1.4, False),  # as it is written for English
    "ɚ": Vowel(3, 1, False, is_rhotic=True),
    "ɝ": Vowel(2, 1, False, is_rhotic=True),
}
# Ligatures, look-alikes, and the letters of older or American practice.
_OTHER_SPELLINGS = str.maketrans({
    "ʦ": "ts", "ʣ": "dz", "ʧ": "tʃ", "ʤ": "dʒ", "ʨ": "tɕ", "ʥ": "dʑ", "ε": "ɛ", "ǝ": "ə", "γ": "ɣ",
    "š": "ʃ", "ž": "ʒ", "č": "tʃ", "ǰ": "dʒ", "ñ": "ɲ", "ł": "ɬ", "ɩ": "ɪ", "ɷ": "ʊ", "ʆ": "ɕ",
})  # fmt: skip
_TIES = "\u0361\u035c"
_VOICELESS, _VOICED, _SYLLABIC, _GLIDE = "\u0325\u030a", "\u032c", "\u0329\u030d", "\u032f\u0311"
_STRESS_AND_BREAKS = "ˈˌ.‿|‖"  # which belong to no phone
_MARKS = re.compile(r"[':~^0-9²³¹\u2070-\u2079\u2080-\u2089↗↘↑↓◌()⁽⁾⁻*-]")  # besides modifiers


def _letters() -> dict[str, Segment]:
    letters: dict[str, Segment] = dict(_OTHER_VOWELS)
    for manner, row in _CHART.items():
        for place, voiceless, voiced in re.findall(r"(\S+) (\S*)/(\S*)", row):
            for letter in voiceless + voiced:
                letters[letter] = Consonant(manner, PLACES[place], letter in voiced)
    for height, row in _QUADRILATERAL.items():
        for backness, (unrounded, rounded) in enumerate(re.findall(r"(\S*)/(\S*)", row)):
            for letter in unrounded + rounded:
                letters[letter] = Vowel(height, backness, letter in rounded)
    return letters


_LETTERS = _letters()


def segments_of(phone: str) -> list[Segment] | None:
    """Return the sounds of a phone, or None if it is not IPA.

    An affricate or a diphthong has two, and a tone or a stress has none.
    """
    segments: list[Segment] = []
    for character in _decomposed(phone):
        if character in _LETTERS:
            segments.append(_LETTERS[character])
        elif not (_is_mark(character) or character in _STRESS_AND_BREAKS):
            return None
        elif segments:
            segments[-1] = _modified(segments[-1], character)
    return segments


def split_phones(word: str) -> list[str]:
    """Divide a word in IPA. A phone keeps its diacritics and tones, and an affricate is one."""
    phones: list[str] = []
    pending = ""  # marks before the first letter of a phone, as in ⁿd
    may_join = False
    for character in unicodedata.normalize("NFC", word):
        if character in _STRESS_AND_BREAKS:
            may_join = False
        elif may_join and (_is_mark(character) or _continues(phones[-1], character)):
            phones[-1] += character
        elif _is_mark(character):
            pending += character
        else:
            phones.append(pending + character)
            pending, may_join = "", True
    return phones


def is_affricate(segments: list[Segment]) -> bool:
    """Tell whether some sounds are a stop, and a fricative at about the same place."""
    match segments:
        case [Consonant("stop") as stop, Consonant() as release]:
            is_fricative = release.manner in ("sibilant", "fricative", "lateral fricative")
            return is_fricative and abs(stop.place - release.place) < 1.5
    return False


def _continues(phone: str, letter: str) -> bool:
    segments = segments_of(phone + letter) or []
    has_sibilant = any(part[0] == "sibilant" for part in segments)
    return phone[-1] in _TIES or (has_sibilant and is_affricate(segments))


def _decomposed(phone: str) -> str:
    """The cedilla is the one accent that makes another letter."""
    phone = unicodedata.normalize("NFC", phone).translate(_OTHER_SPELLINGS)
    return unicodedata.normalize("NFD", phone).replace("c\u0327", "ç")


def _is_mark(character: str) -> bool:
    is_modifier = unicodedata.category(character) in ("Mn", "Lm", "Sk")
    return is_modifier or character == "\u2019" or bool(_MARKS.match(character))


def _modified(segment: Segment, mark: str) -> Segment:
    """Length, tone, phonation and secondary articulations hardly move a boundary."""
    if mark in _VOICELESS + _VOICED:
        return segment._replace(is_voiced=mark == _VOICED)
    if isinstance(segment, Consonant):
        return segment._replace(is_syllabic=True) if mark in _SYLLABIC else segment
    if mark == "˞":
        return segment._replace(is_rhotic=True)
    return segment._replace(is_glide=True) if mark in _GLIDE else segment
