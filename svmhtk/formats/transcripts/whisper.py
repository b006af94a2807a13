"""The JSON of Whisper and its kin: openai-whisper, WhisperX, whisper.cpp, and OpenAI's service."""

import json
from typing import Any

from svmhtk.errors import mismatch
from svmhtk.formats.transcripts.cues import Cue, not_a_transcript, require_times

_EXPECTED = "Whisper's JSON, with its segments"
# whisper.cpp has a transcription, and Hugging Face's pipeline has chunks.
_LISTS = ("segments", "transcription", "chunks", "words")


def parse_whisper(text: str, path: str) -> list[Cue]:
    """Return a cue for each segment. Its own text counts, since that is what people correct."""
    try:
        whole = json.loads(text, parse_int=float, strict=False)
    except json.JSONDecodeError as error:
        raise mismatch(f"{path}:{error.lineno}", "JSON", f"an error ({error.msg})") from None
    except RecursionError:
        raise mismatch(path, _EXPECTED, "lists or objects nested too deeply") from None
    whole = whole if isinstance(whole, dict) else {"segments": whole}
    if "recording" in whole and "words" in whole:
        raise not_a_transcript(path, _EXPECTED, "an alignment, as align writes it")
    for key in _LISTS:
        segments = whole.get(key)
        if isinstance(segments, list) and any(_text_of(item) is not None for item in segments):
            cues = [
                _cue(segment, f"{path}: segment {number}")
                for number, segment in enumerate(segments, start=1)
            ]
            return _whole_words(cues) if key == "transcription" else cues
    if isinstance(whole.get("text"), str):
        return [Cue(whole["text"])]
    raise not_a_transcript(path, _EXPECTED, "JSON of another kind")


def _text_of(segment: Any) -> str | None:
    text = segment.get("text", segment.get("word")) if isinstance(segment, dict) else None
    return text if isinstance(text, str) else None


def _cue(segment: Any, place: str) -> Cue:
    if (text := _text_of(segment)) is None:
        raise mismatch(place, "an object with a text", repr(segment)[:60])
    units_a_second, times = 1, [segment.get("start"), segment.get("end")]
    if isinstance(offsets := segment.get("offsets"), dict):
        units_a_second, times = 1000, [offsets.get("from"), offsets.get("to")]
    elif isinstance(pair := segment.get("timestamp"), list) and len(pair) == 2:
        times = pair
    if not all(time is None or isinstance(time, float) for time in times):
        raise mismatch(place, "a start and an end that are numbers", repr(times)[:60])
    start, end = (None if time is None else time / units_a_second for time in times)
    if start is not None:
        end = None if end is not None and end < start else end  # as Whisper sometimes has it
        require_times(start, end, place)
    speaker = segment.get("speaker")
    speaker = f"{speaker:g}" if isinstance(speaker, float) else speaker
    return Cue(text, speaker if speaker and isinstance(speaker, str) else None, start, end)


def _whole_words(cues: list[Cue]) -> list[Cue]:
    """With ``--max-len 1`` whisper.cpp lists tokens, of which a word's first has a space."""
    are_tokens = all(len(cue.text.split()) < 2 for cue in cues)
    if not are_tokens or not any(cue.text.startswith(" ") for cue in cues):
        return cues
    words: list[list[Cue]] = []
    for cue in cues:
        if not words or cue.text.startswith(" "):
            words.append([])
        words[-1].append(cue)
    return [
        tokens[0]._replace(text="".join(token.text for token in tokens), end=tokens[-1].end)
        for tokens in words
    ]
