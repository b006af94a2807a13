"""An alignment as time-marked labels: NIST's CTM, and HTK's MLF. Unspoken words have no label."""

import re

from svmhtk.formats.alignments import AlignedPhone, AlignedRecording, AlignedWord
from svmhtk.formats.labels import HtkLabel
from svmhtk.formats.mlf import format_mlf_entry

_BLANK = re.compile(r"\s")


def ctm_lines(recording: AlignedRecording, *, phones: bool) -> list[str]:
    """Return the words or the phones. Each tier has a channel, counted from 1."""
    name, lines = _BLANK.sub("_", recording.stem), []
    for channel, words in enumerate(recording.words_of.values(), start=1):
        units: list[AlignedWord] | list[AlignedPhone] = words
        if phones:
            units = [phone for word in words for phone in word.phones]
        for unit in units:
            if unit.start is not None and unit.end is not None:
                times = f"{unit.start:.4f} {unit.end - unit.start:.4f}"
                text = _BLANK.sub("_", unit.text)
                lines.append(f"{name} {channel} {times} {text} {unit.confidence:.4f}")
    return lines


def mlf_lines(recording: AlignedRecording, silence: str) -> list[str]:
    """Return an entry for each speaker, as HVite -m -o S would write it."""
    lines, last_tick = [], round(1e7 * recording.seconds)
    for tier in recording.speaking_tiers:
        labels, reached = [], 0
        for word in recording.words_of[tier]:
            for number, phone in enumerate(word.phones):
                start, end = round(1e7 * phone.start), round(1e7 * phone.end)
                if start > reached:
                    labels.append(HtkLabel(silence, reached, start))
                auxiliary = () if number else ((word.text, 0.0),)
                labels.append(HtkLabel(phone.text, start, end, auxiliary=auxiliary))
                reached = end
        if reached < last_tick:
            labels.append(HtkLabel(silence, reached, last_tick))
        suffix = f" - {tier}" if recording.distinguishes(tier) else ""
        lines += format_mlf_entry(f"*/{recording.stem}{suffix}.lab", [labels], octal=False)
    return lines
