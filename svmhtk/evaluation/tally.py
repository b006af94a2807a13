"""Pair hypotheses with their references and count the errors."""

import math
import os
import re
import string
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from svmhtk.corpus.label_finder import LabelIndex
from svmhtk.errors import mismatch
from svmhtk.evaluation.word_alignment import Pair, align
from svmhtk.formats.labels import Label, strip_context
from svmhtk.formats.mlf import MlfEntry
from svmhtk.formats.script import derived_name

_UPPER_CASE = str.maketrans(string.ascii_lowercase, string.ascii_uppercase)


@dataclass(frozen=True)
class Matching:
    """What makes two transcriptions the same."""

    equivalences: Sequence[Sequence[str]] = ()  # each (X, Y) rewrites Y as X
    removed: str = "???"  # a label made equivalent to this one is dropped
    strip_contexts: bool = False
    ignore_case: bool = False
    nist: bool = False
    alternatives: int = 1  # the best of so many counts

    def words(self, names: Iterable[str]) -> list[str]:
        words = [self._cased(strip_context(n) if self.strip_contexts else n) for n in names]
        for kept, replaced in (map(self._cased, pair) for pair in self.equivalences):
            words = [kept if word == replaced else word for word in words]
        return [word for word in words if word != self._cased(self.removed)]

    def _cased(self, name: str) -> str:
        return name.translate(_UPPER_CASE) if self.ignore_case else name


@dataclass(frozen=True)
class Sentence:
    reference_name: str
    recognised_name: str
    pairs: list[Pair]

    @property
    def errors(self) -> int:
        return sum(said != heard for said, heard in self.pairs)

    @property
    def correct(self) -> bool:
        return not self.errors

    def all_deleted(self) -> "Sentence":
        return replace(self, pairs=[(said, None) for said, _ in self.pairs if said is not None])


@dataclass
class Tally:
    sentences: list[Sentence] = field(default_factory=list)
    confusions: Counter[Pair] = field(default_factory=Counter)
    unrecognised: list[str] = field(default_factory=list)  # references with no hypothesis

    @classmethod
    def of(cls, sentences: Sequence[Sentence]) -> "Tally":
        return cls(list(sentences), Counter(pair for s in sentences for pair in s.pairs))

    def by_speaker(self, mask: str) -> dict[str, "Tally"]:
        """A speaker is the characters of a file's name that the mask's ``%`` match."""
        wildcards = {"%": "(.)", "?": ".", "*": ".*?"}
        pattern = re.compile("".join(wildcards.get(c, re.escape(c)) for c in mask))
        speakers: dict[str, Tally] = {}
        for sentence in self.sentences:
            name = sentence.recognised_name
            forms = (name, f"/{name}", name.rpartition("/")[2])
            if not (match := next(filter(None, map(pattern.fullmatch, forms)), None)):
                raise mismatch(name, f"a name that the mask -k {mask} matches", "no match")
            speakers.setdefault("".join(match.groups()), Tally()).add(sentence)
        return dict(sorted(speakers.items()))

    def by_folder(self) -> dict[str, "Tally"]:
        folders: dict[str, Tally] = {}
        for sentence in self.sentences:
            name = os.path.basename(os.path.dirname(sentence.recognised_name))
            folders.setdefault(name, Tally()).add(sentence)
        return folders

    def add(self, sentence: Sentence) -> None:
        self.sentences.append(sentence)
        self.confusions.update(sentence.pairs)

    @property
    def words(self) -> int:
        return sum(count for (said, _), count in self.confusions.items() if said is not None)

    @property
    def hits(self) -> int:
        return sum(count for (said, heard), count in self.confusions.items() if said == heard)

    @property
    def deletions(self) -> int:
        return sum(count for (_, heard), count in self.confusions.items() if heard is None)

    @property
    def insertions(self) -> int:
        return self.confusions.total() - self.words

    @property
    def substitutions(self) -> int:
        return self.words - self.hits - self.deletions

    @property
    def accuracy(self) -> float:
        return 100 * (self.hits - self.insertions) / max(self.words, 1)

    @property
    def interval(self) -> float:
        """Half the 95% interval of the accuracy p (eq. 21): 1.96 sqrt(p (100 - p) / n)."""
        p = max(self.accuracy, 0.0)
        return 1.96 * math.sqrt(p * (100 - p) / self.words)


def compare(
    references: LabelIndex,
    hypotheses: Iterable[MlfEntry],
    matching: Matching,
    *,
    strict: bool = False,
    label_folder: str | None = None,
    label_extension: str = "lab",
) -> Tally:
    """``strict`` counts missing hypotheses as empty."""

    def aligned(reference: MlfEntry, heard: list[Label]) -> list[Pair]:
        sides = (reference.transcription[0], heard)
        said, recognised = (matching.words(label.name for label in side) for side in sides)
        return align(said, recognised, matching.nist)

    tally, used = Tally(), set()
    for hypothesis in hypotheses:
        name = derived_name(hypothesis.name, label_folder, label_extension)
        if (reference := references.find(name)) is None:
            raise mismatch(hypothesis.place, f"a reference transcription for {name}", "none")
        if not reference.transcription[0]:
            raise mismatch(reference.place, f"reference words for {name}", "an empty entry")
        used.add(reference.pattern)
        tried = hypothesis.transcription[: matching.alternatives]
        sentences = (Sentence(name, hypothesis.name, aligned(reference, heard)) for heard in tried)
        tally.add(min(sentences, key=lambda sentence: sentence.errors))
    for reference in references.entries:
        if reference.pattern not in used and reference.names_one_file:
            used.add(reference.pattern)
            tally.unrecognised.append(reference.name)
            if strict:
                missing = derived_name(reference.name, None, "rec")
                tally.add(Sentence(reference.name, missing, aligned(reference, [])))
    return tally
