"""Transcribers' marks: annotations such as [laughter], and pauses such as <sil> and (0.5).

What is in square brackets or braces is never a word. Parentheses and asterisks are also used in
prose that is read aloud, so they make an annotation only around a description of a sound.
"""

import re
from collections.abc import Iterator

_MARK = re.compile(
    r"""
      (?P<cut_off> (?<=\w)\[[\w']+\](?=-(?!\w)) | (?<=-)(?<!\w-)\[[\w']+\](?=\w) )  # wi[th]-
    | (?P<certain> \[\[[^\[\]\n]+\]\] | \[[^\[\]\n]+\] | <[^<>\s]+> | &=[\w:]+
                 | \{[^{}\n]+\}(?![a-z]) | \{[^{}\sa-z]+\}  # X-SAMPA has { and } for vowels
                 | [\u2669-\u266c\U0001f3b5\U0001f3b6]+ )  # musical notes
    | \(\([^()]{0,60}\)\) | \([^()]{1,60}\) | \uff08[^\uff08\uff09]{1,60}\uff09
    | \*[^*\s][^*\n]{0,60}\*(?!\w) | <[^<>\n]{1,60}>
    """,
    re.VERBOSE,
)
_PAUSE = re.compile(
    r"""
      [(\[{<*]+ \s* (?: (?:short|long|brief|\d+[ -]seconds?) [ _-] )?
        (?:sil|sp|sl|pau|silence|pauses?) (?: [\s:,] [\d\s.:,]* (?:m?s|secs?|seconds?)? )? [)\]}>*]+
    | \( (?: \.{1,3} | \u2026 | \d*\.\d+s? | \ds | [\d.]+\ ?(?:secs?|seconds?) ) \)
    | </?[sibup]> | <p:> | <eps>  # with HTML's tags for styles
    | !(?:sil|silence|enter|exit|null) | !?sent[-_](?:start|end) | h\# | (?-i:sil[BE])
    """,
    re.VERBOSE | re.IGNORECASE,
)
_LETTERS = re.compile(r"[^\W\d_]+")
_LONGEST_PAUSE_MARK = 40
PLAIN_PAUSES = frozenset(["sil", "SIL", "sp", "SP", "pau", "PAU", "#", "##", "###"])  # or words
PLAIN_ANNOTATIONS = frozenset(["xxx", "spn"])  # CHAT's and Kaldi's
SILENT_PHONES = frozenset(["sil", "sp", "silence", "pau", "<sil>", "<p:>"])  # in lower case

# These are seldom in the parentheses of prose.
_SOUNDS = re.compile(
    r"""
      (?:laugh|chuckl|giggl|cough|sigh|gasp|groan|grunt|sniff|sniffl|snort|sneez|sobb?|yawn|moan
        |mumbl|mutter|stammer|stutter|whisper|inhal|exhal|scoff|scream|shout|yell|cheer|clapp?
        |whistl|humm?|bark|beep|buzz|slamm?|knock|rustl|hiccup|gulp|nodd?|shrugg?|smil|applaud
        |paus)(?:e|e?s|ing)?
    | laughter | applause | inaudible | unintelligible | indistinct(?:ly)? | indiscernible
    | incomprehensible | crosstalk | throat | rings | ringing | crying | cries | singing | sings
    | breathes | breathing | chatter | overlapping | playing | plays | speaks | speaking
    | rires? | risas? | risos | lacht | lachen | unverständlich | смех | 笑 | 笑声 | 拍手
    """,
    re.VERBOSE,
)
# These describe a sound only if there is nothing with them but qualifiers.
_NOISES = re.compile(
    "music|noises?|static|breaths?|unclear|phonetic|ph|overlap|interruption|clicks?|(?:lip)?smack"
    "|foreign|cross|x{2,}"
)
_QUALIFIERS = re.compile("background|loud|soft|upbeat|deep|lip|talk|language|door|phone")
# Descriptions that no one reads aloud: most are verbs with no subject.
_NEVER_PROSE = re.compile(r"s\b|laugh|cough|applause|audible|intelligible|indis|talk|\bph|xx")
_PROSE = re.compile(
    "who|whom|whose|which|that|where|when|was|were|is|are|am|be|been|had|has|have|did|i|we|you"
    "|not|but|or|because|if|as|though|although|like|see|for|the|a|an|his|her|my|of|by|with"
)
_MOST_WORDS_OF_DESCRIPTION = 4


def find_marks(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each annotation or pause that is in brackets of some kind."""
    position = 0
    while match := _MARK.search(text, position):
        position = match.end()
        if match["cut_off"]:
            continue
        if match["certain"] or is_pause(match[0]) or _describes_sound(match[0]):
            yield match.span()
        else:
            position = match.start() + 1  # prose, which may have marks inside it


def is_pause(mark: str) -> bool:
    """Tell whether a mark stands for silence, or for a sentence's start or end."""
    return len(mark) <= _LONGEST_PAUSE_MARK and bool(_PAUSE.fullmatch(mark))


def words_if_prose(annotation: str) -> list[str]:
    """Return the words of an annotation that may yet have been read aloud, as (music) may."""
    is_doubtful = annotation[0] in "(*" and not _NEVER_PROSE.search(annotation.lower())
    return _LETTERS.findall(annotation) if is_doubtful else []


def _describes_sound(bracketed: str) -> bool:
    words = _LETTERS.findall(bracketed.lower())
    if not words:  # (( )) and (??) are speech that could not be made out
        return bool(re.fullmatch(r"\(\([\s?]*\)\)|\([\s?]+\)", bracketed))
    nouns = [word for word in words if not _QUALIFIERS.fullmatch(word)]
    if nouns and all(map(_NOISES.fullmatch, nouns)):
        return True
    if _SOUNDS.fullmatch(words[0]) and words[0].endswith("s"):  # (laughs at the joke)
        return True
    return (
        len(words) <= _MOST_WORDS_OF_DESCRIPTION
        and any(map(_SOUNDS.fullmatch, words))
        and (words[0] == "clears" or not any(map(_PROSE.fullmatch, words)))
    )
