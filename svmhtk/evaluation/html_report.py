"""An experiment's results as one HTML page, which needs no other file and runs no script."""

import base64
import html
from collections.abc import Iterable, Iterator, Mapping, Sequence

from svmhtk.evaluation.pictures import draw_accuracies, draw_reliability
from svmhtk.evaluation.reliability import Reliability
from svmhtk.evaluation.significance import paired_p_value
from svmhtk.evaluation.tally import Tally
from svmhtk.formats.text import legible

_ROWS = 10
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; max-width: 56em; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse; margin: 1em 0 }
th, td { padding: .2em .8em; border-bottom: 1px solid #ddd; text-align: right }
.text { text-align: left; overflow-wrap: anywhere }
img { max-width: 100% }
"""


def format_page(
    title: str,
    systems: Mapping[str, Tally],
    notes: Sequence[str],
    speaker_mask: str | None,
    reliability: tuple[str, Reliability] | None,
) -> Iterator[str]:
    """All ``systems`` have the same utterances. ``reliability`` has a model's name too."""
    yield '<!DOCTYPE html>\n<html lang="en">\n<meta charset="utf-8">'
    yield from (_tag("title", title), f"<style>{_STYLE}</style>", _tag("h1", title))
    yield from (_tag("p", note) for note in notes)
    yield from _accuracy(systems)
    if len(systems) > 1:
        yield from _significance(systems)
    yield from _speakers(systems, speaker_mask)
    for name, tally in systems.items():
        yield from _errors(name, tally)
    yield _tag("h2", "Reliability")
    if reliability:
        name, bins = reliability
        yield _tag(
            "p",
            f"The posteriors of {name}, on {bins.frames.sum()} frames: the expected calibration "
            f"error is {bins.calibration_error:.3f}. A frame is right if its likeliest class is "
            "the one that the model's own alignment to the reference words gives it.",
        )
        yield _image(draw_reliability(bins), "Accuracy against confidence")
    else:
        yield _tag("p", "Give --model, --dict and -S to see how well posteriors are calibrated.")
    yield "</html>"


def _accuracy(systems: Mapping[str, Tally]) -> Iterator[str]:
    yield _tag("h2", "Word accuracy")
    yield from _table(
        ("System", "Accuracy, 95% interval", "Substituted", "Deleted", "Inserted", "Words"),
        (
            (
                name,
                f"{t.accuracy:.2f} ± {t.interval:.2f}",
                t.substitutions,
                t.deletions,
                t.insertions,
                t.words,
            )
            for name, t in systems.items()
        ),
    )
    yield _image(draw_accuracies(systems), "Each system's accuracy and interval")


def _significance(systems: Mapping[str, Tally]) -> Iterator[str]:
    (first, baseline), *others = systems.items()
    errors = {sentence.reference_name: sentence.errors for sentence in baseline.sentences}
    rows = []
    for name, tally in others:
        changes = [s.errors - errors[s.reference_name] for s in tally.sentences]
        better, worse = sum(c < 0 for c in changes), sum(c > 0 for c in changes)
        p = paired_p_value(changes)
        verdict = "could be chance" if p >= 0.05 else "better" if sum(changes) < 0 else "worse"
        rows.append((name, f"{sum(changes):+d}", better, worse, f"{max(p, 1e-300):.2g}", verdict))
    yield _tag("h2", f"Against {first}")
    yield _tag("p", "An exact two-sided permutation test, paired by utterance.")
    headings = ("System", "Errors", "Utterances better", "Worse", "p", "At the 5% level")
    yield from _table(headings, rows)


def _speakers(systems: Mapping[str, Tally], mask: str | None) -> Iterator[str]:
    yield _tag("h2", "Worst speakers")
    split = [t.by_speaker(mask) if mask else t.by_folder() for t in systems.values()]
    if not mask and min(map(len, split)) < 2:
        yield _tag("p", "The names have no folders to tell speakers by: give a mask with -k.")
        return
    names = [name for name in split[0] if all(name in speakers for speakers in split)]
    names.sort(key=lambda name: sum(speakers[name].accuracy for speakers in split))
    yield from _table(
        ("Speaker", "Words", *systems),
        (
            (name, split[0][name].words, *(f"{each[name].accuracy:.1f}" for each in split))
            for name in names[:_ROWS]
        ),
    )


def _errors(name: str, tally: Tally) -> Iterator[str]:
    yield _tag("h2", f"Errors of {name}")
    wrong = [(pair, n) for pair, n in tally.confusions.most_common() if pair[0] != pair[1]]
    if not wrong:
        yield _tag("p", "None.")
        return
    rows = ((said or "(nothing)", heard or "(nothing)", n) for (said, heard), n in wrong[:_ROWS])
    yield from _table(("Said", "Recognised", "Times"), rows, texts=2)
    worst = sorted((s for s in tally.sentences if s.errors), key=lambda s: -s.errors)[:5]
    yield from _table(
        ("Utterance", "Said", "Recognised", "Errors"),
        (
            (
                s.recognised_name.rpartition("/")[2],
                *(" ".join(filter(None, side)) for side in zip(*s.pairs, strict=True)),
                s.errors,
            )
            for s in worst
        ),
        texts=3,
    )


def _tag(name: str, text: object, attributes: str = "") -> str:
    """All text reaches the page through here."""
    return f"<{name}{attributes}>{html.escape(legible(str(text)))}</{name}>"


def _table(
    headings: Sequence[str], rows: Iterable[Sequence[object]], texts: int = 1
) -> Iterator[str]:
    """The first ``texts`` columns are set to the left."""
    yield "<table>"
    for number, row in enumerate([headings, *rows]):
        name = "td" if number else "th"
        cells = (_tag(name, cell, ' class="text"' * (at < texts)) for at, cell in enumerate(row))
        yield f"<tr>{''.join(cells)}</tr>"
    yield "</table>"


def _image(png: bytes, description: str) -> str:
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    return f'<img alt="{html.escape(description)}" src="{source}">'
