"""What every way of tuning shares: the words to aim at, and the record of one attempt."""

from collections.abc import Sequence
from dataclasses import dataclass

from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.corpus.utterances import TranscribedUtterance
from svmhtk.errors import mismatch
from svmhtk.evaluation.comparison import Matching
from svmhtk.evaluation.tally import Sentence, Tally


@dataclass(frozen=True, kw_only=True)
class Trial:
    """Some settings, and how well they did."""

    scoring: ScoringOptions | None = None  # unless only the two weights are searched
    penalty: float
    grammar_scale: float
    tally: Tally

    def __str__(self) -> str:
        text = f"-p {self.penalty:g} -s {self.grammar_scale:g}: {self.tally.accuracy:.2f}%"
        if not (scoring := self.scoring):
            return text
        slope = "" if "slope" in scoring.unused() else f"--slope {scoring.slope:g} "
        scale, weight = scoring.acoustic_scale, scoring.prior_weight
        return f"{slope}--acoustic-scale {scale:g} --prior-weight {weight:g} {text}"


class References:
    """Utterances whose words are known. No hypothesis is aligned with those twice."""

    def __init__(
        self, utterances: Sequence[TranscribedUtterance], equivalences: Sequence[Sequence[str]] = ()
    ) -> None:
        self.utterances = utterances
        self._matching = Matching(equivalences=equivalences)
        self._sentences: list[dict[tuple[str, ...], Sentence]] = [{} for _ in utterances]

    def tally(self, recognised: Sequence[Sequence[str]]) -> Tally:
        """Compare each utterance's recognised words with its reference."""
        tally, heard = Tally(), map(tuple, recognised)
        for utterance, known, words in zip(self.utterances, self._sentences, heard, strict=True):
            if words not in known:
                name, pairs = utterance.entry.name, self._matching.pairs(utterance.labels, words)
                known[words] = Sentence(reference_name=name, recognised_name=name, pairs=pairs)
            tally.add(known[words])
        if not tally.words:
            raise mismatch("the references", "words to score", "only hidden or dropped ones")
        return tally
