"""Pair hypotheses with their references and count the errors."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from svmhtk.errors import mismatch
from svmhtk.evaluation.alignment import Pair, align
from svmhtk.formats.mlf import LabelIndex, MlfEntry
from svmhtk.formats.script import derived_name

_REMOVED = "???"  # a label made equivalent to this one is dropped


@dataclass(frozen=True)
class Sentence:
    reference_name: str
    recognised_name: str
    pairs: list[Pair]

    @property
    def correct(self) -> bool:
        return all(said == heard for said, heard in self.pairs)


@dataclass
class Tally:
    sentences: list[Sentence] = field(default_factory=list)
    confusions: Counter[Pair] = field(default_factory=Counter)
    unrecognised: list[str] = field(default_factory=list)  # references with no hypothesis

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
        return 100 * (self.hits - self.insertions) / self.words

    @property
    def interval(self) -> float:
        """Half the 95% interval of the accuracy p (eq. 21): 1.96 sqrt(p (100 - p) / n)."""
        p = max(self.accuracy, 0.0)
        return 1.96 * math.sqrt(p * (100 - p) / self.words)


def apply_equivalences(words: Sequence[str], equivalences: Sequence[Sequence[str]]) -> list[str]:
    """Each equivalence (X, Y) rewrites Y as X."""
    for kept, replaced in equivalences:
        words = [kept if word == replaced else word for word in words]
    return [word for word in words if word != _REMOVED]


def compare(
    references: LabelIndex,
    hypotheses: Iterable[MlfEntry],
    equivalences: Sequence[Sequence[str]] = (),
    *,
    strict: bool = False,
    label_folder: str | None = None,
    label_extension: str = "lab",
) -> Tally:
    """``strict`` counts missing hypotheses as empty."""

    def words(entry: MlfEntry) -> list[str]:
        return apply_equivalences([label.name for label in entry.transcription[0]], equivalences)

    tally, used = Tally(), set()
    for hypothesis in hypotheses:
        name = derived_name(hypothesis.name, label_folder, label_extension)
        if (reference := references.find(name)) is None:
            raise mismatch(hypothesis.place, f"a reference transcription for {name}", "none")
        if not reference.transcription[0]:
            raise mismatch(reference.place, f"reference words for {name}", "an empty entry")
        used.add(reference.pattern)
        tally.add(Sentence(name, hypothesis.name, align(words(reference), words(hypothesis))))
    for reference in references.entries:
        if reference.pattern not in used and reference.names_one_file:
            used.add(reference.pattern)
            tally.unrecognised.append(reference.name)
            if strict:
                tally.add(Sentence(reference.name, "(none)", align(words(reference), [])))
    return tally
