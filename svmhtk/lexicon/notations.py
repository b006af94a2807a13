"""The alphabets in which phones are written, and the way from each to the IPA."""

import re
from collections.abc import Collection
from enum import Enum

from svmhtk.lexicon.ipa import Segment, Vowel, is_affricate, segments_of


def _table(pairs: str) -> dict[str, str]:
    fields = pairs.split()
    return dict(zip(fields[::2], fields[1::2], strict=True))


# As Americans say them, with TIMIT's extra phones at the end.
_ARPABET = _table("""
    aa ɑ  ae æ  ah ʌ  ao ɔ  aw aʊ  ay aɪ  eh ɛ  er ɝ  ey eɪ  ih ɪ  iy i  ow oʊ  oy ɔɪ  uh ʊ  uw u
    b b  ch tʃ  d d  dh ð  f f  g ɡ  hh h  jh dʒ  k k  l l  m m  n n  ng ŋ  p p  r ɹ  s s  sh ʃ
    t t  th θ  v v  w w  y j  z z  zh ʒ
    ax ə  ax-h ə̥  axr ɚ  ix ɨ  ux ʉ  dx ɾ  el l̩  em m̩  en n̩  eng ŋ̩  nx n  hv ɦ  wh ʍ  q ʔ
""")
_CMUDICT_PHONES = 39
# J. Wells, Computer-coding the IPA, 1995. Small letters alone are as in the IPA.
_XSAMPA = _table(r"""
    A ɑ  B β  C ç  D ð  E ɛ  F ɱ  G ɣ  H ɥ  I ɪ  J ɲ  K ɬ  L ʎ  M ɯ  N ŋ  O ɔ  P ʋ  Q ɒ  R ʁ
    S ʃ  T θ  U ʊ  V ʌ  W ʍ  X χ  Y ʏ  Z ʒ  @ ə  { æ  } ʉ  & ɶ  ? ʔ
    1 ɨ  2 ø  3 ɜ  4 ɾ  5 ɫ  6 ɐ  7 ɤ  8 ɵ  9 œ
    d` ɖ  l` ɭ  n` ɳ  r` ɽ  s` ʂ  t` ʈ  z` ʐ  r\` ɻ  b_< ɓ  d_< ɗ  g_< ɠ  J\_< ʄ  G\_< ʛ
    h\ ɦ  j\ ʝ  l\ ɺ  p\ ɸ  r\ ɹ  s\ ɕ  v\ ʋ  x\ ɧ  z\ ʑ  B\ ʙ  G\ ɢ  H\ ʜ  I\ ᵻ  J\ ɟ  K\ ɮ
    L\ ʟ  M\ ɰ  N\ ɴ  O\ ʘ  R\ ʀ  U\ ᵿ  X\ ħ  @\ ɘ  3\ ɞ  ?\ ʕ  <\ ʢ  >\ ʡ  !\ ǃ  |\ ǀ  |\|\ ǁ
    =\ ǂ
""")
_XSAMPA_MARKS = {
    "_0": "\u0325",
    "_v": "\u032c",
    "=": "\u0329",
    "_=": "\u0329",
    "_^": "\u032f",
    "`": "˞",
}
_XSAMPA_LETTER = "|".join([*map(re.escape, sorted(_XSAMPA, key=len, reverse=True)), "[a-z]"])
_XSAMPA_MARK = re.compile(r"""_[^\s_]\\?|:\\?|[~=`'"%.^!)-]""")
_XSAMPA_PHONE = re.compile(rf"({_XSAMPA_LETTER})((?:{_XSAMPA_MARK.pattern})*)")
_XSAMPA_STRESS = "\"%'."
_XSAMPA_TIE = re.compile(r"(?<=[td])_(?=[SZsz])")
_LEAST_SHARE = 0.85  # of some phones, which a notation must have; vowels alone are twice the rest


class Notation(Enum):
    """An alphabet."""

    ARPABET = "ARPAbet"
    IPA = "IPA"
    XSAMPA = "X-SAMPA"

    @classmethod
    def of(cls, phones: Collection[str]) -> "Notation":
        """Tell the alphabet of some phones, each of which counts as often as it is listed."""
        if is_nearly_all([_arpabet_name(phone) in _ARPABET for phone in phones]):
            return cls.ARPABET
        return cls.XSAMPA if all(map(str.isascii, phones)) else cls.IPA

    def unstressed(self, phone: str) -> str:
        """Return a phone without ARPAbet's stress, in small letters if capitals do not count."""
        return _arpabet_name(phone) if self is Notation.ARPABET else phone

    def segments_of(self, phone: str) -> list[Segment] | None:
        """Return a phone's sounds, or None if this alphabet lacks it. Only the IPA is not ASCII."""
        if self is Notation.IPA or not phone.isascii():
            return segments_of(phone)
        if self is Notation.ARPABET:
            name = _arpabet_name(phone)
            return segments_of(_ARPABET[name]) if name in _ARPABET else None
        return _xsampa_segments(phone)


def has_cmudict_phones(phones: Collection[str]) -> bool:
    """Tell whether a model has all of them, in any capitals and with or without stress."""
    return set(map(_arpabet_name, phones)).issuperset(list(_ARPABET)[:_CMUDICT_PHONES])


def is_nearly_all(answers: list[bool]) -> bool:
    """Tell whether so many phones fit an alphabet that the others are slips or additions."""
    return sum(answers) >= _LEAST_SHARE * len(answers)


def split_xsampa(word: str) -> list[str]:
    """Divide a word in X-SAMPA, as ``ipa.split_phones`` does. Another is returned whole."""
    phones = [match[0] for match in _XSAMPA_PHONE.finditer(word)]
    if "".join(phones) != word.lstrip(_XSAMPA_STRESS):
        return [word]
    joined: list[str] = []
    for phone in phones:
        if joined and joined[-1] in ("t", "d") and phone[0] in "SZsz":
            joined[-1] += phone
        else:
            joined.append(phone)
    return [phone.rstrip('"%.-') for phone in joined]


def _arpabet_name(phone: str) -> str:
    return phone.lower().rstrip("012")


def _xsampa_segments(phone: str) -> list[Segment] | None:
    """Any letters would parse. So two that make no one phone, as ch or ny, are another alphabet."""
    phone = _XSAMPA_TIE.sub("", phone.lstrip(_XSAMPA_STRESS))
    parts = _XSAMPA_PHONE.findall(phone)
    if "".join(letter + marks for letter, marks in parts) != phone:
        return [] if _XSAMPA_MARK.sub("", phone) == "" else None
    ipa = "".join(
        _XSAMPA.get(letter, letter)
        + "".join(_XSAMPA_MARKS.get(mark, "") for mark in _XSAMPA_MARK.findall(marks))
        for letter, marks in parts
    )
    segments = segments_of(ipa) or []
    has_tone_number = bool(re.search("[a-z][1-5]$", phone))
    is_diphthong = (
        all(isinstance(part, Vowel) or part.manner == "approximant" for part in segments)
        and not has_tone_number
    )
    is_one_phone = len(set(segments)) == 1 or is_diphthong or is_affricate(segments)
    return segments if is_one_phone else None
