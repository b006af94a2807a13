"""An alignment as rows of tables: one for each phone, and one for each doubt."""

from collections.abc import Iterator

from svmhtk.formats.alignments import AlignedRecording
from svmhtk.formats.doubts import find_doubts
from svmhtk.formats.spreadsheets import csv_text, tsv_line

PHONES_HEADER = (
    "file,speaker,word,phone,start,end,duration,confidence,pronunciation_guessed,stress_guessed,"
    "pronunciation,word_number,phone_number,word_start,word_end,word_confidence"
)
DOUBTS_HEADER = tsv_line(["file", "speaker", "kind", "start", "end", "text", "confidence"])


def phone_lines(recording: AlignedRecording) -> Iterator[str]:
    """Yield the CSV rows of the phones. Words are numbered from 1, in the JSON file's order."""
    file = csv_text(recording.name)
    for word_number, (word, _, turn) in enumerate(recording.in_order, start=1):
        if not word.phones:
            continue
        names = f"{file},{csv_text(turn.speaker)},{csv_text(word.text)}"
        guesses = f"{word.pronunciation == 'guessed'},{bool(word.stress_guessed)}".upper()
        measures = f"{word.start:.4f},{word.end:.4f},{word.confidence:.4f}"
        for number, (text, start, end, confidence) in enumerate(word.phones, start=1):
            yield (
                f"{names},{csv_text(text)},{start:.4f},{end:.4f},{end - start:.4f},"
                f"{confidence:.4f},{guesses},{word.pronunciation},{word_number},{number},{measures}"
            )


def doubt_lines(recording: AlignedRecording) -> Iterator[str]:
    """Yield the TSV rows of the doubts. No one is known to speak in an untranscribed stretch."""
    speakers = {turn.tier: turn.speaker for turn in recording.turns}
    for doubt in find_doubts(recording):
        speaker = "" if doubt.kind == "untranscribed" else speakers[doubt.speaker]
        times = f"{doubt.start:.3f}", f"{doubt.end:.3f}"
        confidence = "" if doubt.confidence is None else f"{doubt.confidence:.4f}"
        yield tsv_line([recording.name, speaker, doubt.kind, *times, doubt.text, confidence])
