"""Pair recognised words with their references, as HResults does."""

import string
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from svmhtk.corpus.label_finder import LabelFinder
from svmhtk.errors import listing, mismatch
from svmhtk.evaluation.tally import Sentence, Tally
from svmhtk.evaluation.word_alignment import Pair, align
from svmhtk.formats.labels import HtkLabel, strip_context
from svmhtk.formats.mlf import MlfEntry, read_mlf
from svmhtk.formats.script import derived_name

_UPPER_CASE = str.maketrans(string.ascii_lowercase, string.ascii_uppercase)


@dataclass(frozen=True, kw_only=True)
class Matching:
    """What makes two transcriptions the same."""

    equivalences: Sequence[Sequence[str]] = ()  # each (X, Y) rewrites Y as X
    removed: str = "???"  # a label made equivalent to this one is dropped
    strip_contexts: bool = False
    ignore_case: bool = False
    nist: bool = False
    alternatives: int = 1  # of an N-best list, of which the best counts

    def words(self, names: Iterable[str]) -> list[str]:
        """Return labels in the form in which they are compared."""
        if self.strip_contexts:
            names = map(strip_context, names)
        words = list(names)
        for kept, replaced in reversed(self.equivalences):  # as in HResults, the last comes first
            words = [kept if word == replaced else word for word in words]
        return [word for word in map(self._cased, words) if word != self.removed]

    def pairs(self, said: Iterable[str], heard: Iterable[str]) -> list[Pair]:
        """Align the reference words with the recognised ones."""
        return align(self.words(said), self.words(heard), nist=self.nist)

    def _cased(self, name: str) -> str:
        return name.translate(_UPPER_CASE) if self.ignore_case else name


def compare_files(
    paths: Sequence[str],
    references: LabelFinder,
    matching: Matching,
    *,
    strict: bool = False,
    most: int | None = None,
) -> Tally:
    """Score recognised MLFs or label files. ``strict`` counts missing hypotheses as empty.

    Only the first ``most`` hypotheses count, if that is given.
    """
    tally = Tally()
    used_patterns = set()
    hypotheses = (entry for path in paths for entry in read_mlf(path, or_labels=True))
    for hypothesis in islice(hypotheses, most):
        name = derived_name(hypothesis.name, references.folder, references.extensions[0])
        reference = references.index.find(name)
        if reference is None:
            raise mismatch(hypothesis.place, f"a reference transcription for {name}", "none")
        if not reference.transcription[0]:
            raise mismatch(reference.place, f"reference words for {name}", "an empty entry")
        references.warn_of_words_in_a_row(reference)
        used_patterns.add(reference.pattern)
        sentences = [
            Sentence(
                reference_name=name,
                recognised_name=hypothesis.name,
                pairs=_pairs(reference, heard, matching),
            )
            for heard in hypothesis.transcription[: matching.alternatives]
        ]
        tally.add(min(sentences, key=lambda sentence: sentence.errors))

    for reference in references.index.entries:
        if reference.pattern in used_patterns or not reference.names_one_file:
            continue
        used_patterns.add(reference.pattern)
        tally.unrecognised.append(reference.name)
        if strict:
            missing = Sentence(
                reference_name=reference.name,
                recognised_name=derived_name(reference.name, None, "rec"),
                pairs=_pairs(reference, [], matching),
            )
            tally.add(missing)
    if not tally.words:
        found = f"none in {len(tally.sentences)} recognised utterances"
        raise mismatch(paths[0], "reference words to score", found)
    return tally


def _pairs(reference: MlfEntry, heard: list[HtkLabel], matching: Matching) -> list[Pair]:
    said = reference.transcription[0]
    return matching.pairs([label.name for label in said], [label.name for label in heard])


def level_systems(tallies: Mapping[str, Tally], *, strict: bool) -> list[str]:
    """Give several systems' tallies the same utterances, and return notes on what that took.

    An utterance that only some systems have counts as deleted for the others.
    """
    notes = []
    never_recognised = set.intersection(*[set(tally.unrecognised) for tally in tallies.values()])
    if never_recognised and not strict:
        names = listing(sorted(never_recognised), most=3)
        notes.append(
            f"Left out, since no system has them: {len(never_recognised)} references ({names})."
        )
    every = {
        sentence.reference_name: sentence
        for tally in tallies.values()
        for sentence in tally.sentences
    }
    for path, tally in tallies.items():
        recognised = {sentence.reference_name for sentence in tally.sentences}
        if repeats := len(tally.sentences) - len(recognised):
            raise mismatch(path, "each utterance once", f"{repeats} repeats")
        lacking = [name for name in every if name not in recognised]
        if lacking:
            notes.append(
                f"Counted as deleted for {path}, which lacks them: {listing(lacking, most=3)}."
            )
        for name in lacking:
            tally.add(every[name].all_deleted())
    return notes
