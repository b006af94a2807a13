"""Print a tally in HResults' layout."""

import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from svmhtk.evaluation.tally import Sentence, Tally

_WIDTH, _SPEAKER_WIDTH = 67, 78
_NAME_LETTERS = 5  # of a column's name in the confusion matrix


@dataclass(frozen=True)
class Layout:
    aligned: bool = False  # -t
    by_file: bool = False  # -f
    speaker_mask: str | None = None  # -k
    matrix_words: Sequence[str] | None = None  # -p


def format_report(
    tally: Tally, references: Sequence[str], recognised: Sequence[str], layout: Layout
) -> Iterator[str]:
    """HResults' block, unchanged for the scripts that read it, and then the interval."""
    width = _SPEAKER_WIDTH if layout.speaker_mask else _WIDTH
    header = [_bar("=", "HTK Results Analysis", width), f"  Date: {time.ctime()}"]
    for title, names in (("Ref", references), ("Rec", recognised)):
        header += [f"  {'' if number else title:3} : {name}" for number, name in enumerate(names)]
    if layout.by_file:
        yield from (_bar("-", "Sentence Scores", width), *header, _bar("-", "File Results", width))
    for sentence in tally.sentences:
        if layout.by_file:
            name = os.path.basename(sentence.recognised_name)
            yield f"{name}:  {_counts(Tally.of([sentence]), 3)}"
        if layout.aligned and not sentence.correct:
            yield from _aligned(sentence)
    if not layout.by_file:
        yield from header
    if layout.speaker_mask:
        yield from _speakers(tally.by_speaker(layout.speaker_mask))
    yield _bar("-", "Overall Results", width)
    total, right = len(tally.sentences), sum(sentence.correct for sentence in tally.sentences)
    yield f"SENT: %Correct={100 * right / total:.2f} [H={right}, S={total - right}, N={total}]"
    yield (
        f"WORD: %Corr={100 * tally.hits / tally.words:.2f}, Acc={tally.accuracy:.2f} "
        f"[H={tally.hits}, D={tally.deletions}, S={tally.substitutions}, "
        f"I={tally.insertions}, N={tally.words}]"
    )
    if layout.matrix_words is not None:
        yield _bar("-", "Confusion Matrix", width)
        yield from _confusion_matrix(tally, layout.matrix_words)
    yield "=" * width
    low, high = tally.accuracy - tally.interval, tally.accuracy + tally.interval
    yield (
        f"95% interval of word accuracy: {tally.accuracy:.2f} +/- {tally.interval:.2f} "
        f"[{low:.2f}, {high:.2f}]"
    )


def _bar(character: str, title: str, width: int) -> str:
    return f"{character * ((width - 1 - len(title)) // 2 - 1)} {title} ".ljust(width, character)


def _aligned(sentence: Sentence) -> Iterator[str]:
    yield f"Aligned transcription: {sentence.reference_name} vs {sentence.recognised_name}"
    widths = [1 + max(len(word or "") for word in pair) for pair in sentence.pairs]
    for side, title in enumerate((" LAB: ", " REC: ")):
        cells = zip(sentence.pairs, widths, strict=True)
        yield title + "".join((pair[side] or "").ljust(width) for pair, width in cells)


def _counts(tally: Tally, digits: int) -> str:
    return (
        f"{100 * tally.hits / max(tally.words, 1):6.2f}({tally.accuracy:6.2f})  "
        f"[H={tally.hits:4}, D={tally.deletions:3}, S={tally.substitutions:3}, "
        f"I={tally.insertions:3}, N={tally.words:{digits}}]"
    )


def _speakers(speakers: dict[str, Tally]) -> Iterator[str]:
    yield _bar("-", "Speaker Results", _SPEAKER_WIDTH)
    yield "spkr: %Corr( %Acc )  [ Hits, Dels, Subs, Ins, #Words] %S.Corr [ #Sent ]"
    yield "-" * _SPEAKER_WIDTH
    for name, tally in speakers.items():
        right, total = sum(s.correct for s in tally.sentences), len(tally.sentences)
        yield f"{name}: {_counts(tally, 4)} {100 * right / total:6.2f} [N={total:3}]"


def _confusion_matrix(tally: Tally, words: Sequence[str]) -> Iterator[str]:
    counts, total = tally.confusions, tally.words
    spoken, heard = ({pair[side] for pair in counts} for side in (0, 1))
    columns = [word for word in words if word in heard]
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
