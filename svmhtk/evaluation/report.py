"""Print a tally in HResults' layout."""

import time
from collections.abc import Iterator, Sequence

from svmhtk.evaluation.tally import Tally

_WIDTH = 67
_NAME_LETTERS = 5  # of a column's name in the confusion matrix


def aligned_errors(tally: Tally) -> Iterator[str]:
    for sentence in tally.sentences:
        if not sentence.correct:
            yield f"Aligned transcription: {sentence.reference_name} vs {sentence.recognised_name}"
            widths = [1 + max(len(word or "") for word in pair) for pair in sentence.pairs]
            for side, title in enumerate((" LAB: ", " REC: ")):
                cells = zip(sentence.pairs, widths, strict=True)
                yield title + "".join((pair[side] or "").ljust(width) for pair, width in cells)


def summary(
    tally: Tally,
    references: Sequence[str],
    recognised: Sequence[str],
    matrix_words: Sequence[str] | None = None,
) -> Iterator[str]:
    """HResults' block, unchanged for the scripts that read it, and then the interval."""
    yield _bar("=", "HTK Results Analysis")
    yield f"  Date: {time.ctime()}"
    for title, names in (("Ref", references), ("Rec", recognised)):
        for number, name in enumerate(names):
            yield f"  {'' if number else title:3} : {name}"
    yield _bar("-", "Overall Results")
    total, right = len(tally.sentences), sum(sentence.correct for sentence in tally.sentences)
    yield f"SENT: %Correct={100 * right / total:.2f} [H={right}, S={total - right}, N={total}]"
    yield (
        f"WORD: %Corr={100 * tally.hits / tally.words:.2f}, Acc={tally.accuracy:.2f} "
        f"[H={tally.hits}, D={tally.deletions}, S={tally.substitutions}, "
        f"I={tally.insertions}, N={tally.words}]"
    )
    if matrix_words is not None:
        yield from _confusion_matrix(tally, matrix_words)
    yield "=" * _WIDTH
    low, high = tally.accuracy - tally.interval, tally.accuracy + tally.interval
    yield (
        f"95% interval of word accuracy: {tally.accuracy:.2f} +/- {tally.interval:.2f} "
        f"[{low:.2f}, {high:.2f}]"
    )


def _bar(character: str, title: str) -> str:
    return f" {title} ".center(_WIDTH - 1, character) + character


def _confusion_matrix(tally: Tally, words: Sequence[str]) -> Iterator[str]:
    counts, total = tally.confusions, tally.words
    spoken, heard = ({pair[side] for pair in counts} for side in (0, 1))
    columns = [word for word in words if word in heard]
    yield _bar("-", "Confusion Matrix")
    height = min(_NAME_LETTERS, max(map(len, words)))
    for letter in range(height):
        heading = " " * 5 + "".join(f"  {word[letter : letter + 1]:1} " for word in columns)
        yield heading + (" Del [ %c / %e]" if letter == height - 1 else "")
    for said in (word for word in words if word in spoken):
        cells = [counts[said, word] for word in columns]
        row = "".join(f"{count:3} " if count < 100 else f"{count:4}" for count in cells)
        row = f"{said[:4]:>4} {row}{counts[said, None]:4}"
        if wrong := sum(cells) - counts[said, said]:
            row += f" [{100 * counts[said, said] / sum(cells):4.1f}/{100 * wrong / total:3.1f}]"
        yield row
    yield "Ins " + "".join(f"{counts[None, word]:4}" for word in columns)
