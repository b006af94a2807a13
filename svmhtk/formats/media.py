"""The sound of phone and video files, which FFmpeg decodes through PyAV (the extra ``media``)."""

import re
import tempfile
from typing import Any, BinaryIO

import numpy as np

from svmhtk.errors import how_to_install, mismatch
from svmhtk.limits import require_within_limit

# FFmpeg is told the format, since some that it might guess make it open other files.
_FORMATS = {
    "mov": re.compile(rb".{4}(ftyp|moov|mdat|wide|free|skip)", re.DOTALL),  # .m4a, .mp4, .3gp
    "matroska": re.compile(rb"\x1a\x45\xdf\xa3"),  # with .webm
    "asf": re.compile(rb"\x30\x26\xb2\x75"),  # .wma and .wmv
    "aac": re.compile(rb"\xff[\xf1\xf9]"),
    "amr": re.compile(rb"#!AMR"),
    "avi": re.compile(rb"RIFF.{4}AVI ", re.DOTALL),
    "caf": re.compile(rb"caff\0\x01"),
    "flv": re.compile(rb"FLV\x01"),
    # The fifth byte tells this from an HTK file of 442 frames.
    "mpeg": re.compile(rb"\0\0\x01\xba[\x21-\x7f]"),
    # A packet that starts a table of programmes. A camera's .mts has a time before each packet.
    "mpegts": re.compile(rb"(.{4})?\x47[\x40\x60][\x00\x11][\x10-\x3f]", re.DOTALL),
}
_WITHOUT_DURATION = ("aac", "amr", "mpeg", "mpegts")  # FFmpeg estimates one
_MOST_MISSING_SECONDS = 0.25  # an encoder's padding counts in a declared duration


def media_format(start: bytes) -> str | None:
    """Return FFmpeg's name for the format of a file that starts with these bytes, if any."""
    return next((name for name, signature in _FORMATS.items() if signature.match(start)), None)


def decode_media(file: BinaryIO, path: str, format_name: str) -> tuple[np.ndarray, int]:
    """Return the first sound track as mapped (samples, channels) int16, and its rate in Hz."""
    try:
        import av
    except ImportError:
        found = f"a phone or video file, which needs PyAV ({how_to_install('media')})"
        raise mismatch(path, "WAV, FLAC, Ogg or MP3", found) from None

    file.seek(0)
    try:
        with av.open(file, "r", format_name) as container, tempfile.TemporaryFile() as decoded:
            if not container.streams.audio:
                raise mismatch(path, "a sound track", "none")
            stream, length = container.streams.audio[0], 0
            resampler = av.AudioResampler("s16")  # which keeps the rate and the channels
            for frame in container.decode(stream):
                for packed in resampler.resample(frame):
                    rate, channels = packed.sample_rate, packed.layout.nb_channels
                    length += packed.samples
                    require_within_limit(length * channels, "samples", path)
                    decoded.write(packed.to_ndarray().data)
            is_declared = format_name not in _WITHOUT_DURATION
            declared = _declared_seconds(container, stream) if is_declared else 0
            if not length or length / rate < declared - _MOST_MISSING_SECONDS:
                found = f"{length and length / rate:.2f} (truncated file)"
                raise mismatch(f"{path}: end of file", f"{declared:.2f} s of sound", found)
            decoded.flush()
            return np.memmap(decoded, np.int16, "r", shape=(length, channels)), rate
    except (av.FFmpegError, ValueError) as error:
        found = f"a truncated, corrupt or unknown form ({getattr(error, 'strerror', error)})"
        raise mismatch(path, "readable audio", found) from None


def _declared_seconds(container: Any, stream: Any) -> float:
    """A browser's WebM declares none, and a film's own duration says nothing of its sound."""
    if stream.duration:
        return float(stream.duration * stream.time_base)
    return 0 if container.streams.video else (container.duration or 0) / 1e6
