"""An experiment's results as one HTML page, which needs no other file and runs no script."""

import base64
import html
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from svmhtk.evaluation.pictures import draw_accuracies, draw_reliability
from svmhtk.evaluation.reliability import Reliability
from svmhtk.evaluation.significance import paired_p_value
from svmhtk.evaluation.tally import Tally
from svmhtk.formats.text import legible

_MOST_ROWS = 10
_MOST_UTTERANCES = 5
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; max-width: 56em; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse; margin: 1em 0 }
th, td { padding: .2em .8em; border-bottom: 1px solid #ddd; text-align: right }
.text { text-align: left; overflow-wrap: anywhere }
img { max-width: 100% }
"""


class ModelReliability(NamedTuple):
    """The reliability of one model's posteriors."""

    model_name: str
    bins: Reliability


def format_page(
    systems: Mapping[str, Tally],
    *,
    title: str,
    notes: Sequence[str],
    speaker_mask: str | None,
    reliability: ModelReliability | None,
) -> Iterator[str]:
    """Yield the page's lines. The systems have the same utterances; the first is the baseline."""
    yield '<!DOCTYPE html>\n<html lang="en">\n<meta charset="utf-8">'
    yield _tag("title", title)
    yield f"<style>{_STYLE}</style>"
    yield _tag("h1", title)
    for note in notes:
        yield _tag("p", note)
    yield from _accuracy(systems)
    if len(systems) > 1:
        yield from _significance(systems)
    yield from _speakers(systems, speaker_mask)
    for name, tally in systems.items():
        yield from _errors(name, tally)
    yield from _reliability(reliability)
    yield "</html>"


def _accuracy(systems: Mapping[str, Tally]) -> Iterator[str]:
    headings = ("System", "Accuracy, 95% interval", "Substituted", "Deleted", "Inserted", "Words")
    rows = []
    for name, tally in systems.items():
        accuracy = f"{tally.accuracy:.2f} ± {tally.interval:.2f}"
        rows.append(
            (name, accuracy, tally.substitutions, tally.deletions, tally.insertions, tally.words)
        )
    yield _tag("h2", "Word accuracy")
    yield from _table(headings, rows)
    yield _image(draw_accuracies(systems), "Each system's accuracy and interval")


def _significance(systems: Mapping[str, Tally]) -> Iterator[str]:
    (baseline_name, baseline), *others = systems.items()
    baseline_errors = {sentence.reference_name: sentence.errors for sentence in baseline.sentences}
    rows = []
    for name, tally in others:
        changes = [
            sentence.errors - baseline_errors[sentence.reference_name]
            for sentence in tally.sentences
        ]
        better = sum(change < 0 for change in changes)
        worse = sum(change > 0 for change in changes)
        p = paired_p_value(changes)
        if p >= 0.05:
            verdict = "could be chance"
        elif sum(changes) < 0:
            verdict = "better"
        else:
            verdict = "worse"
        rows.append((name, f"{sum(changes):+d}", better, worse, f"{max(p, 1e-300):.2g}", verdict))
    yield _tag("h2", f"Against {baseline_name}")
    yield _tag("p", "An exact two-sided permutation test, paired by utterance.")
    headings = ("System", "Errors", "Utterances better", "Worse", "p", "At the 5% level")
    yield from _table(headings, rows)


def _speakers(systems: Mapping[str, Tally], mask: str | None) -> Iterator[str]:
    yield _tag("h2", "Worst speakers")
    splits = [tally.by_speaker(mask) for tally in systems.values()]
    if not mask and min(map(len, splits)) < 2:
        yield _tag("p", "The names have no folders to tell speakers by: give a mask with -k.")
        return
    speakers = [speaker for speaker in splits[0] if all(speaker in split for split in splits)]
    speakers.sort(key=lambda speaker: sum(split[speaker].accuracy for split in splits))
    rows = []
    for speaker in speakers[:_MOST_ROWS]:
        accuracies = [f"{split[speaker].accuracy:.1f}" for split in splits]
        rows.append((speaker, splits[0][speaker].words, *accuracies))
    yield from _table(("Speaker", "Words", *systems), rows)


def _errors(name: str, tally: Tally) -> Iterator[str]:
    yield _tag("h2", f"Errors of {name}")
    confusions = [
        (said or "(nothing)", heard or "(nothing)", count)
        for (said, heard), count in tally.confusions.most_common()
        if said != heard
    ]
    if not confusions:
        yield _tag("p", "None.")
        return
    yield from _table(("Said", "Recognised", "Times"), confusions[:_MOST_ROWS], text_columns=2)

    wrong = [sentence for sentence in tally.sentences if not sentence.correct]
    wrong.sort(key=lambda sentence: sentence.errors, reverse=True)
    rows = []
    for sentence in wrong[:_MOST_UTTERANCES]:
        said = " ".join(word for word, _ in sentence.pairs if word)
        heard = " ".join(word for _, word in sentence.pairs if word)
        rows.append((os.path.basename(sentence.recognised_name), said, heard, sentence.errors))
    yield from _table(("Utterance", "Said", "Recognised", "Errors"), rows, text_columns=3)


def _reliability(reliability: ModelReliability | None) -> Iterator[str]:
    yield _tag("h2", "Reliability")
    if reliability is None:
        yield _tag("p", "Give --model, --dict and -S to see how well posteriors are calibrated.")
        return
    name, bins = reliability
    yield _tag(
        "p",
        f"The posteriors of {name}, on {bins.frames.sum()} frames: the expected calibration "
        f"error is {bins.calibration_error:.3f}. A frame is right if its likeliest class is "
        "the one that the model's own alignment to the reference words gives it.",
    )
    yield _image(draw_reliability(bins), "Accuracy against confidence")


def _tag(name: str, text: object, attributes: str = "") -> str:
    """Return an element that holds ``text`` as text. All text reaches the page through here."""
    return f"<{name}{attributes}>{html.escape(legible(str(text)))}</{name}>"


def _table(
    headings: Sequence[str], rows: Sequence[Sequence[object]], text_columns: int = 1
) -> Iterator[str]:
    """Yield a table whose first ``text_columns`` columns are set to the left."""

    def line(tag: str, row: Sequence[object]) -> str:
        cells = [_tag(tag, cell, ' class="text"') for cell in row[:text_columns]]
        cells += [_tag(tag, cell) for cell in row[text_columns:]]
        return f"<tr>{''.join(cells)}</tr>"

    yield "<table>"
    yield line("th", headings)
    for row in rows:
        yield line("td", row)
    yield "</table>"


def _image(png: bytes, description: str) -> str:
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    return f'<img alt="{html.escape(description)}" src="{source}">'
