"""Print a tally in HResults' layout."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from svmhtk.errors import listing, mismatch
from svmhtk.evaluation.comparison import Matching
from svmhtk.evaluation.tally import Sentence, Tally
from svmhtk.formats.hmmlist import read_hmmlist

_WIDTH = 67
_SPEAKER_WIDTH = 78
_NAME_LETTERS = 5  # of a column's name in the confusion matrix
_MOST_NAMED_FILES = 5


@dataclass(frozen=True, kw_only=True)
class Layout:
    """The parts that a report has besides the totals."""

    aligned: bool = False  # -t
    by_file: bool = False  # -f
    speaker_mask: str | None = None  # -k
    matrix_words: Sequence[str] | None = None  # -p
    sentence_label: str = "SENT"  # -a
    word_label: str = "WORD"  # -b
    was_cut_short: bool = False  # by -m


def read_matrix_words(path: str, tally: Tally, matching: Matching) -> list[str]:
    """Read the words of a confusion matrix, which must include all those of the tally."""
    listed = list(read_hmmlist(path))
    words = dict.fromkeys([*listed, *matching.words(listed)])  # HResults demands the latter too
    seen = {word for pair in tally.confusions for word in pair if word is not None}
    if unlisted := sorted(seen - words.keys()):
        raise mismatch(path, "every label to be listed for -p", f"no {listing(unlisted)}")
    return list(words)


def format_report(
    tally: Tally, layout: Layout, *, references: Sequence[str], recognised: Sequence[str]
) -> Iterator[str]:
    """Yield HResults' block, unchanged for the scripts that read it, and then the interval."""
    width = _SPEAKER_WIDTH if layout.speaker_mask else _WIDTH
    header = list(_header(references, recognised, width))
    if layout.by_file:
        yield _bar("-", "Sentence Scores", _WIDTH)
        yield from header
        yield _bar("-", "File Results", width)

    def file_row(sentence: Sentence) -> list[str]:
        name = os.path.basename(sentence.recognised_name)
        return [f"{name}:  {_counts(Tally.of([sentence]), digits=3)}"]

    yield from sentence_lines(tally, layout, file_row)
    if not layout.by_file:
        yield from header
    if layout.speaker_mask:
        yield from _speakers(tally.by_speaker(layout.speaker_mask))
    yield _bar("-", "Overall Results", width)
    total, right = len(tally.sentences), tally.correct_sentences
    yield (
        f"{layout.sentence_label}: %Correct={100 * right / total:.2f} "
        f"[H={right}, S={total - right}, N={total}]"
    )
    yield (
        f"{layout.word_label}: %Corr={100 * tally.hits / tally.words:.2f}, "
        f"Acc={tally.accuracy:.2f} "
        f"[H={tally.hits}, D={tally.deletions}, S={tally.substitutions}, "
        f"I={tally.insertions}, N={tally.words}]"
    )
    if layout.matrix_words is not None:
        yield from confusion_matrix(tally, layout.matrix_words, width)
    yield "=" * width
    yield interval_line(tally)


def sentence_lines(
    tally: Tally, layout: Layout, file_row: Callable[[Sentence], list[str]]
) -> Iterator[str]:
    """Yield what HResults prints while it reads, which is before the totals."""
    for sentence in tally.sentences:
        if layout.by_file:
            yield from file_row(sentence)
        if layout.aligned and not sentence.correct:
            yield from _aligned(sentence)
    if layout.was_cut_short:
        yield from ("", f"** HResults terminated after {len(tally.sentences)} files **", "")


def clipped(name: str, width: int) -> str:
    """Keep the end of a name that is too long, after a mark."""
    return name if len(name) <= width else ">" + name[1 - width :]


def interval_line(tally: Tally) -> str:
    """Return the one line that HResults lacks."""
    low, high = tally.accuracy - tally.interval, tally.accuracy + tally.interval
    return (
        f"95% interval of word accuracy: {tally.accuracy:.2f} +/- {tally.interval:.2f} "
        f"[{low:.2f}, {high:.2f}]"
    )


def _header(references: Sequence[str], recognised: Sequence[str], width: int) -> Iterator[str]:
    yield _bar("=", "HTK Results Analysis", width)
    yield f"  Date: {time.ctime()}"
    if len(recognised) > _MOST_NAMED_FILES:
        others = len(recognised) - _MOST_NAMED_FILES
        recognised = [*recognised[:_MOST_NAMED_FILES], f"and {others} more"]
    for title, names in (("Ref", references), ("Rec", recognised)):
        for number, name in enumerate(names):
            yield f"  {title if number == 0 else '':3} : {name}"


def _bar(character: str, title: str, width: int) -> str:
    left = character * ((width - 1 - len(title)) // 2 - 1)
    return f"{left} {title} ".ljust(width, character)


def _aligned(sentence: Sentence) -> Iterator[str]:
    said_line, heard_line = " LAB: ", " REC: "
    for said, heard in sentence.pairs:
        width = 1 + max(len(said or ""), len(heard or ""))
        said_line += (said or "").ljust(width)
        heard_line += (heard or "").ljust(width)
    yield f"Aligned transcription: {sentence.reference_name} vs {sentence.recognised_name}"
    yield said_line
    yield heard_line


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
        right, total = tally.correct_sentences, len(tally.sentences)
        counts = _counts(tally, digits=4)
        yield f"{clipped(name, 8)}: {counts} {100 * right / total:6.2f} [N={total:3}]"


def confusion_matrix(tally: Tally, words: Sequence[str], width: int = _WIDTH) -> Iterator[str]:
    """Yield the matrix under a bar of that ``width``."""
    yield _bar("-", "Confusion Matrix", width)
    counts, total = tally.confusions, tally.words
    ever_said = {said for said, _ in counts}
    ever_heard = {heard for _, heard in counts}
    rows = [word for word in words if word in ever_said]
    columns = [word for word in words if word in ever_heard]
    height = min(_NAME_LETTERS, max(map(len, words)))
    for letter in range(height):
        heading = " " * 5 + "".join(f"  {word[letter : letter + 1]:1} " for word in columns)
        yield heading + (" Del [ %c / %e]" if letter == height - 1 else "")
    for said in rows:
        cells = [counts[said, word] for word in columns]
        row = "".join(f"{count:3} " if count < 100 else f"{count:4}" for count in cells)
        row = f"{said[:4]:>4} {row}{counts[said, None]:4}"
        if wrong := sum(cells) - counts[said, said]:
            row += f" [{100 * counts[said, said] / sum(cells):4.1f}/{100 * wrong / total:3.1f}]"
        yield row
    yield "Ins " + "".join(f"{counts[None, word]:4}" for word in columns)
