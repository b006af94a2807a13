"""16-bit little-endian samples that come down a pipe, with or without a WAV header."""

import struct
from collections.abc import Iterator
from io import BufferedIOBase

import numpy as np

from svmhtk.errors import mismatch
from svmhtk.formats.containers import has_audio_signature

_RIFF_BYTES = 12
_CHUNK = struct.Struct("<4sI")
_FORMAT = struct.Struct("<HHIIHH")  # coding, channels, rate, bytes a second, bytes a frame, bits
_PCM, _EXTENSIBLE = 1, 0xFFFE
_BLOCK_BYTES = 1 << 15
_LARGEST_CHUNK = 1 << 24  # before the samples
_CONVERT = "convert it, as sox FILE -t wav -b 16 -e signed - does"


class PcmStream:
    """Reads any header at once. A header's lengths are ignored, since a pipe's are not known."""

    def __init__(self, file: BufferedIOBase, name: str) -> None:
        self._file, self._name = file, name
        self.rate: int | None = None  # in Hz, if a header gives it
        self.channels = 1
        self._waiting = file.read(_RIFF_BYTES)
        if self._waiting.startswith(b"RIFF") and self._waiting.endswith(b"WAVE"):
            self._waiting = b""
            self._read_header()
        elif has_audio_signature(self._waiting, or_mp3=self._waiting.startswith(b"ID3")):
            found = f"another kind of audio file ({_CONVERT})"
            raise mismatch(name, "16-bit samples or a WAV file", found)

    def blocks(self) -> Iterator[np.ndarray]:
        """Yield the samples as soon as they come, until the input ends. Channels are averaged."""
        size = 2 * self.channels
        while True:
            data = self._file.read1(_BLOCK_BYTES)
            joined = self._waiting + data
            whole = len(joined) // size * size
            self._waiting = joined[whole:]
            samples = np.frombuffer(joined[:whole], "<i2")
            if self.channels > 1:
                samples = np.trunc(samples.reshape(-1, self.channels).mean(axis=1))
            yield samples
            if not data:
                return

    def _read_header(self) -> None:
        while True:
            name, size = _CHUNK.unpack(self._read(_CHUNK.size))
            if name == b"data" and self.rate is not None:
                return
            if name == b"data" or size > _LARGEST_CHUNK:
                raise mismatch(f"{self._name}: header", "a WAV file's format and samples", name)
            contents = self._read(size + size % 2)
            if name == b"fmt " and size >= _FORMAT.size:
                coding, self.channels, self.rate, _, _, bits = _FORMAT.unpack_from(contents)
                if coding not in (_PCM, _EXTENSIBLE) or bits != 16 or not self.channels:
                    found = f"{self.channels} channels of {bits} bits in coding {coding}"
                    raise mismatch(f"{self._name}: header", "16-bit PCM", f"{found} ({_CONVERT})")

    def _read(self, count: int) -> bytes:
        data = self._file.read(count)
        if len(data) < count:
            raise mismatch(f"{self._name}: header", "a whole WAV header", "the end of the input")
        return data
