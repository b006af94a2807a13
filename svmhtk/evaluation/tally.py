"""Count the errors in some recognised sentences."""

import math
import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from svmhtk.corpus.speakers import masked_speaker
from svmhtk.errors import mismatch
from svmhtk.evaluation.word_alignment import Pair


@dataclass(frozen=True, kw_only=True)
class Sentence:
    """One utterance's reference words, aligned with those that were recognised."""

    reference_name: str
    recognised_name: str
    pairs: list[Pair]

    @property
    def errors(self) -> int:
        """The number of substitutions, deletions and insertions."""
        return sum(said != heard for said, heard in self.pairs)

    @property
    def correct(self) -> bool:
        """Whether there is no error at all."""
        return self.errors == 0

    def all_deleted(self) -> "Sentence":
        """Return the sentence as it would be had nothing been recognised."""
        return replace(self, pairs=[(said, None) for said, _ in self.pairs if said is not None])


@dataclass
class Tally:
    """Some sentences, and how often each word was recognised as each other one."""

    sentences: list[Sentence] = field(default_factory=list)
    confusions: Counter[Pair] = field(default_factory=Counter)
    unrecognised: list[str] = field(default_factory=list)  # references with no hypothesis

    @classmethod
    def of(cls, sentences: Iterable[Sentence]) -> "Tally":
        """Count these sentences."""
        tally = cls()
        for sentence in sentences:
            tally.add(sentence)
        return tally

    def add(self, sentence: Sentence) -> None:
        """Count one more sentence."""
        self.sentences.append(sentence)
        self.confusions.update(sentence.pairs)

    def by_speaker(self, mask: str | None) -> dict[str, "Tally"]:
        """Split the tally by what the mask's ``%`` match in each name, or else by its folder."""
        speakers: dict[str, Tally] = {}
        for sentence in self.sentences:
            name = sentence.recognised_name
            if not mask:
                speaker: str | None = os.path.basename(os.path.dirname(name))
            else:
                speaker = masked_speaker(mask, (name, f"/{name}", os.path.basename(name)))
            if speaker is None:
                raise mismatch(name, f"a name that the mask -k {mask} matches", "no match")
            speakers.setdefault(speaker, Tally()).add(sentence)
        return dict(sorted(speakers.items())) if mask else speakers

    @property
    def errors(self) -> int:
        """The number of substitutions, deletions and insertions."""
        return self.confusions.total() - self.hits

    @property
    def correct_sentences(self) -> int:
        """The number of sentences with no error."""
        return sum(sentence.correct for sentence in self.sentences)

    @property
    def words(self) -> int:
        """The number of words in the references: HResults' N."""
        return sum(count for (said, _), count in self.confusions.items() if said is not None)

    @property
    def hits(self) -> int:
        """The number of words that were recognised rightly."""
        return sum(count for (said, heard), count in self.confusions.items() if said == heard)

    @property
    def deletions(self) -> int:
        """The number of words that were missed."""
        return sum(count for (_, heard), count in self.confusions.items() if heard is None)

    @property
    def insertions(self) -> int:
        """The number of words that were added."""
        return self.confusions.total() - self.words

    @property
    def substitutions(self) -> int:
        """The number of words that were recognised as others."""
        return self.words - self.hits - self.deletions

    @property
    def accuracy(self) -> float:
        """The word accuracy in percent, which insertions lower."""
        return 100 * (self.hits - self.insertions) / max(self.words, 1)

    @property
    def interval(self) -> float:
        """Half the 95% interval of the accuracy p (eq. 21): 1.96 sqrt(p (100 - p) / n).

        Where the errors are as many as the words they are no share of them, but a Poisson count.
        """
        p = self.accuracy
        if p <= 0:
            return 1.96 * math.sqrt(100 * (100 - p) / self.words)
        return 1.96 * math.sqrt(p * (100 - p) / self.words)
