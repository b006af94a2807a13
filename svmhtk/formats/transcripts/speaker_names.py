"""Tell a speaker's name before a colon from prose, such as "He said: come here".

A name that is left in the text is only a word that was not spoken, but a word that is taken for a
name is lost. So one that could be either stays in the text.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from svmhtk.formats.transcripts.cues import Cue

# Not \w, which lacks the combining marks of accents and of Indic vowels.
_IN_A_NAME = r'[^\s:,;!?*"()\[\]<>=/|\u201c\u201d\u3001\u3002\uff01-\uff1f]'
NAME = rf"[^\W\d_]{_IN_A_NAME}{{0,30}}(?:[ \t\xa0]{_IN_A_NAME}{{1,30}}){{0,3}}"
_LABEL = re.compile(
    rf"\s*[*\[]{{0,2}}(?P<name>{NAME})[*\]]{{0,2}}"
    r"(?:\s?\([^()\d]{1,40}\))?"  # such as (laughing)
    r"\s{0,3}(?::(?![\d/])|\uff1a)\*{0,2}"
)
_ROLE = re.compile(
    r"(?:unknown |unidentified |male |female )?"
    r"(?:speaker|spkr?|interviewer|interviewee|participant|respondent|moderator|narrator)"
    r"(?:[\s_-]?#?(?:\d+|[a-z]))?|[sp]\d{1,3}",
    re.IGNORECASE,
)
_PARTICLES = {"al", "bin", "da", "de", "del", "der", "di", "du", "la", "le", "van", "von", "&"}
_WORDS_OF_PROSE = frozenset(
    re.findall(
        r"\w+",
        """
        note notes nb ps warning caution attention important remember reminder notice tip hint
        example examples question answer problem solution result results reason summary conclusion
        chapter part section step rule lesson exercise item number point figure table page act scene
        first second third fourth next then finally lastly also again now so well look listen
        one two three four five six seven eight nine ten yes no okay please update breaking news
        title subject date time place location duration file name address to from re source topic
        ingredients method directions instructions pros cons quote moral fact error
        today tomorrow yesterday monday tuesday wednesday thursday friday saturday sunday
        said says say asked asks replied wrote is are was were he she it we they you this that
        nota ejemplo aviso remarque exemple hinweis achtung beispiel
        """,
    )
)
# Chinese for said and asked, and a clause that is too long for a name.
_PROSE_WITHOUT_SPACES = re.compile(r".[说說道问問答曰]$|[\u3040-\u309f\u4e00-\u9fff]{6}")
_LEAST_SHARE_OF_LINES = 0.2  # that have names, in a dialogue that starts with a title


class Label(NamedTuple):
    """A speaker's name at the start of a line, and the rest of that line."""

    name: str
    rest: str


def is_role(name: str) -> bool:
    """Tell whether a name is one such as Speaker 1 or INTERVIEWER, which prose does not have."""
    return bool(_ROLE.fullmatch(name))


def looks_like_a_name(name: str) -> bool:
    """Tell whether words have a name's capitals, and none of them usually introduces prose."""
    return is_role(name) or (_has_capitals(name) and not _is_prose(name))


def possible_label(line: str) -> Label | None:
    """Return what precedes a colon, if the rest of the file could show it to be a name."""
    if not (match := _LABEL.match(line)):
        return None
    name = " ".join(match["name"].split())
    if looks_like_a_name(name) or (" " not in name and not _is_prose(name)):
        return Label(name, line[match.end() :].strip())
    return None


def labels_of(lines: Sequence[str], *, are_stamped: bool = False) -> list[Label | None]:
    """Return each line's label, or None. Lines with time stamps are known to be no plain prose."""
    labels = [possible_label(line) for line in lines]
    counts = Counter(label.name for label in labels if label)
    are_all_small = all(labels) and len(counts) > 1
    labels = [
        label
        if label and (looks_like_a_name(label.name) or counts[label.name] > 1 or are_all_small)
        else None
        for label in labels
    ]
    if _is_dialogue(labels, are_stamped):
        return labels
    return [label if label and _is_surely_a_name(label) else None for label in labels]


def with_one_spelling(cues: Sequence[Cue]) -> list[Cue]:
    """Give names that differ only in capitals, encoding or a last dot their first spelling."""
    spellings: dict[str, str] = {}

    def first_spelling(name: str) -> str:
        key = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        return spellings.setdefault(key, name)

    return [cue._replace(speaker=cue.speaker and first_spelling(cue.speaker)) for cue in cues]


def _is_dialogue(labels: list[Label | None], are_stamped: bool) -> bool:
    counts = Counter(label.name for label in labels if label)
    if not counts:
        return False
    if labels[0] and (counts.total() > 1 or are_stamped):
        return True
    has_many_labels = counts.total() >= _LEAST_SHARE_OF_LINES * len(labels)
    recurring = sum(count > 1 for count in counts.values())
    return (
        (has_many_labels and recurring > 0)
        or (len(counts) > 1 and counts.total() > len(labels) / 2)
        or sum(count > 2 for count in counts.values()) > 1
    )


def _is_surely_a_name(label: Label) -> bool:
    return is_role(label.name) or (label.name.isupper() and not label.rest.isupper())


def _is_prose(name: str) -> bool:
    words = name.casefold().replace(".", "").split()
    return not _WORDS_OF_PROSE.isdisjoint(words) or bool(_PROSE_WITHOUT_SPACES.search(name))


def _has_capitals(name: str) -> bool:
    words = name.split()
    return any(word[0].isupper() for word in words) and not any(
        word[0].islower() and word not in _PARTICLES for word in words
    )
