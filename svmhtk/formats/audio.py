"""Audio files, read by soundfile and brought to HTK's 16-bit scale."""

import os
import re
from dataclasses import dataclass

import numpy as np

from svmhtk.errors import mismatch
from svmhtk.limits import require_within_limit

_SIGNATURES = (b"RIFF", b"RIFX", b"RF64", b"riff", b"fLaC", b"NIST", b"FORM", b".snd", b"OggS")
_AT_MOST_16_BITS = ("PCM_16", "PCM_S8", "PCM_U8", "ULAW", "ALAW")
# libsndfile reads a truncated file without complaint, but logs the size it missed.
_SHORT_CHUNK = re.compile(r"(?:data|SSND|Data Size)\s*: (\d+) \(should be (\d+)\)")
_STREAMED_SIZE = 0x7F000000  # programs that write to a pipe declare this much or more
_TRUSTED_SAMPLES = 1 << 22


@dataclass(frozen=True)
class Audio:
    """The samples of one recording."""

    samples: np.ndarray  # (samples, channels) float32, full scale 32768
    period: float  # in 100 ns
    whole_numbers: bool = True  # stored in 16 bits or fewer


@dataclass(frozen=True)
class RawLayout:
    """How the mono samples of a file with no header are stored."""

    period: float
    coding: str  # PCM_16, ALAW or ULAW
    big_endian: bool


def has_audio_signature(start: bytes) -> bool:
    """Tell whether a file's first bytes are those of an audio container."""
    return start.startswith(_SIGNATURES)


def read_audio(
    path: str, segment: tuple[int, int] | None = None, headerless: RawLayout | None = None
) -> Audio:
    """Read a file or its half-open sample range ``segment``."""
    import soundfile

    layout: dict[str, object] = {}
    if headerless:
        endian = "BIG" if headerless.big_endian else "LITTLE"
        layout = {"format": "RAW", "subtype": headerless.coding, "endian": endian}
        layout |= {"samplerate": 1, "channels": 1}  # soundfile insists; the rate goes unused
    try:
        with open(path, "rb", buffering=0) as file:
            start = file.read(1024)
            file.seek(0)
            with soundfile.SoundFile(os.dup(file.fileno()), **layout) as sound:
                _require_whole(path, sound.extra_info, start, sound.frames)
                first, end = segment or (0, sound.frames)
                if end > sound.frames:
                    expected = f"a segment within samples 0 to {sound.frames - 1}"
                    raise mismatch(path, expected, f"[{first},{end - 1}]")
                require_within_limit((end - first) * sound.channels, "samples", f"{path}: header")
                # FLAC's size says little of its length, so a long claim is tried first.
                probed = end - first > _TRUSTED_SAMPLES
                if probed:
                    sound.seek(end - 1)
                if first or probed:
                    sound.seek(first)
                samples = sound.read(end - first, dtype="float32", always_2d=True)
                period = headerless.period if headerless else 1e7 / sound.samplerate
                whole_numbers = sound.subtype in _AT_MOST_16_BITS
    except soundfile.LibsndfileError as error:
        found = f"a truncated, corrupt or unknown form ({error.error_string.strip()})"
        raise mismatch(path, "readable audio", found) from None
    if len(samples) < end - first:
        found = f"{len(samples)} (truncated file)"
        raise mismatch(f"{path}: end of file", f"{end - first} samples", found)
    if not np.isfinite(samples).all():
        where = first + np.argwhere(~np.isfinite(samples))[0, 0]
        raise mismatch(f"{path}: sample {where}", "a finite number", "NaN or infinity")
    samples *= 32768
    return Audio(samples, period, whole_numbers)


def _require_whole(path: str, log: str, start: bytes, samples: int) -> None:
    """Refuse a file that holds fewer samples than its header declares."""
    place = f"{path}: end of file"
    if short_chunk := _SHORT_CHUNK.search(log):
        declared_bytes, present_bytes = map(int, short_chunk.groups())
        if present_bytes < declared_bytes < _STREAMED_SIZE:
            found = f"{present_bytes} (truncated file)"
            raise mismatch(place, f"{declared_bytes} bytes of samples", found)
    declared = start.startswith(b"NIST") and re.search(rb"sample_count -i (\d+)", start)
    if declared and samples < int(declared[1]):
        raise mismatch(place, f"{int(declared[1])} samples", f"{samples} (truncated file)")
