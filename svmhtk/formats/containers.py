"""Check an audio file's own account of its length against its bytes.

libsndfile trusts a header, and stops without complaint at the end of a file or of its first stream.
So each container is walked here, without decoding, and cut into the pieces that it reads whole.
"""

import io
import re
import struct
import sys
from collections.abc import Iterator
from itertools import pairwise
from typing import BinaryIO, Literal, NamedTuple

from svmhtk.errors import SvmhtkError, mismatch
from svmhtk.formats.binary import bytes_at, size_of
from svmhtk.formats.media import media_format

_SIGNATURES = (b"RIFF", b"RIFX", b"RF64", b"riff", b"fLaC", b"NIST", b"FORM", b".snd", b"OggS")
_ID3_START = re.compile(rb"ID3[\x02-\x04]\x00")
# The sync bits, a version of MPEG, layer III, a bit rate and a sample rate.
_MP3_FRAME = re.compile(rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb][\x10-\xef].", re.DOTALL)
_FLAC_START = re.compile(rb"fLaC[\x00\x80]\x00\x00\x22")
_WIDE_SIZES = {b"RF64": (20, 8), b"riff": (16, 0)}  # where each is, and the bytes it leaves out
_SPHERE_CODINGS = {b"ulaw": "ULAW", b"mu-law": "ULAW", b"alaw": "ALAW"}
_TAGS = (b"ID3", b"TAG", b"APETAGEX", b"LYRICS")
_STREAMED_SIZE = 0x7F000000  # programs that write to a pipe declare this much or more, or 0
_MP3_KILOBITS = {
    True: (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320),  # of MPEG-1
    False: (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160),
}
_MP3_RATES = (44100, 48000, 32000)  # of MPEG-1; the other versions have a half and a quarter

Order = Literal["little", "big"]


class RawLayout(NamedTuple):
    """How samples with no usable header are stored. None takes a field from the file's header."""

    period: float | None
    coding: str | None  # as soundfile names it, such as PCM_16, ALAW or ULAW
    big_endian: bool
    channels: int | None = 1


class Piece(NamedTuple):
    """One stream of audio, in a form that libsndfile reads to its end."""

    data: bytes | None = None  # None is the file as it stands
    samples: int | None = None  # if only that many count, whatever follows
    layout: RawLayout | None = None


def has_audio_signature(start: bytes, *, or_mp3: bool = True) -> bool:
    """Tell whether a file's first bytes are those of an audio container, or of a tag before one.

    Those of MP3 and AAC are so few that headerless samples and HTK files can have them too.
    """
    media = media_format(start)
    if media == "aac" or _ID3_START.match(start) or _MP3_FRAME.match(start):
        return or_mp3
    return start.startswith(_SIGNATURES) or media is not None


def pieces_of(file: BinaryIO, path: str) -> list[Piece]:
    """Return the streams of a file in turn, or refuse one that is cut short or misdescribed."""
    first = _after_tags(file, 0)
    signature = bytes_at(file, first, 4)
    if first and signature in _SIGNATURES:
        data = bytes_at(file, first, -1)
        pieces = pieces_of(io.BytesIO(data), path)
        return [piece._replace(data=piece.data or data) for piece in pieces]
    if signature in (b"RIFF", b"RIFX", b"FORM"):
        return [_chunked(file, path, "little" if signature == b"RIFF" else "big")]
    if signature in _WIDE_SIZES:
        return [_wide_wav(file, path, *_WIDE_SIZES[signature])]
    if signature == b".snd":
        return [_au(file, path)]
    if signature == b"NIST":
        return [_sphere(file, path)]
    if signature == b"OggS":
        return _ogg_streams(file, path)
    if signature == b"fLaC":
        return _flac_streams(bytes_at(file, 0, -1), path)
    if first or _MP3_FRAME.match(signature):
        return _mp3_streams(bytes_at(file, 0, -1), path)
    return [Piece()]


def _after_tags(file: BinaryIO, offset: int) -> int:
    """Return the offset after any ID3v2 tags, whose sizes have seven bits to a byte."""
    while _ID3_START.match(header := bytes_at(file, offset, 10)) and len(header) == 10:
        size = sum((byte & 127) << 7 * place for place, byte in enumerate(reversed(header[6:])))
        offset += size + (20 if header[5] & 16 else 10)
    return offset


def _truncated(path: str, expected: str, found: object) -> SvmhtkError:
    return mismatch(f"{path}: end of file", expected, f"{found} (truncated file)")


def _understated(path: str, declared: int, present: int) -> SvmhtkError:
    found = f"{present} (a wrong length, or files that were joined; sox --ignore-length reads all)"
    return mismatch(f"{path}: header", f"{declared} bytes of samples, as it says", found)


def _chunks(file: BinaryIO, offset: int, order: Order) -> Iterator[tuple[bytes, int, int]]:
    """Yield the name, the start of the contents and the size of each chunk from ``offset`` on."""
    while len(header := bytes_at(file, offset, 8)) == 8:
        size = int.from_bytes(header[4:], order)
        yield header[:4], offset + 8, size
        offset += 8 + size + size % 2


def _chunked(file: BinaryIO, path: str, order: Order) -> Piece:
    """Check a WAV or an AIFF."""
    chunks = _chunks(file, 12, order)
    data = next((chunk for chunk in chunks if chunk[0] in (b"data", b"SSND")), None)
    if data is None:
        return Piece()  # of which libsndfile says what is wrong
    _, start, declared = data
    present = size_of(file) - start
    if present < declared < _STREAMED_SIZE:
        raise _truncated(path, f"{declared} bytes of samples", present)
    ends = {start + declared, start + declared + declared % 2}  # some writers do not pad
    if present <= declared or any(_holds_no_samples(file, end, order) for end in ends):
        return Piece()
    if declared:
        raise _understated(path, declared, present)
    as_in_the_header = RawLayout(None, None, big_endian=order == "big", channels=None)
    return Piece(bytes_at(file, start, -1), layout=as_in_the_header)


def _holds_no_samples(file: BinaryIO, offset: int, order: Order) -> bool:
    """Tell whether the rest of a file is only other chunks, tags and padding."""
    size = size_of(file)
    for name, start, length in _chunks(file, offset, order):
        is_chunk = re.fullmatch(rb"[ -~]{4}", name) and start + length <= size
        if not is_chunk or name in (*_SIGNATURES, b"data", b"SSND"):
            break
        offset = min(size, start + length + length % 2)
    rest = bytes_at(file, offset, -1).lstrip(b"\0")
    return len(rest) < 8 or rest.startswith(_TAGS)


def _wide_wav(file: BinaryIO, path: str, offset: int, uncounted: int) -> Piece:
    """Check a file of RF64 or Wave64, whose size in 64 bits lies at ``offset``."""
    declared = int.from_bytes(bytes_at(file, offset, 8), "little") + uncounted
    size = size_of(file)
    if size < declared < 1 << 62:
        raise _truncated(path, f"{declared} bytes", size)
    if declared < size and not _holds_no_samples(file, declared, "little"):
        raise _understated(path, declared, size)
    return Piece()


def _au(file: BinaryIO, path: str) -> Piece:
    start, declared = struct.unpack(">II", bytes_at(file, 4, 8).ljust(8, b"\0"))
    present = size_of(file) - start
    if present < declared < _STREAMED_SIZE:
        raise _truncated(path, f"{declared} bytes of samples", max(0, present))
    if declared < present and not _holds_no_samples(file, start + declared, "big"):
        raise _understated(path, declared, present)
    return Piece()


def _sphere(file: BinaryIO, path: str) -> Piece:
    """As in HTK, whatever follows the samples that the header counts is left out."""
    header = bytes_at(file, 0, 1024)
    if packing := re.search(rb"sample_coding.*embedded-([a-z]+)", header):
        found = f"{packing[1].decode()} compression (sph2pipe or w_decode undoes it)"
        raise mismatch(f"{path}: header", "plain samples", found)
    fields = dict(re.findall(rb"(\w+) -\w+ (\S+)", header.partition(b"end_head")[0]))
    numbers = {
        name: int(value) for name, value in fields.items() if re.fullmatch(rb"\d{1,18}", value)
    }
    samples, rate = numbers.get(b"sample_count") or None, numbers.get(b"sample_rate")
    if b"channel_count" in fields or not rate or b"end_head" not in header:
        return Piece(samples=samples)
    # libsndfile demands that field, which HTK takes to be 1 unless the channels are interleaved.
    layout = RawLayout(
        period=1e7 / rate,
        coding=_SPHERE_CODINGS.get(fields.get(b"sample_coding", b""), "PCM_16"),
        big_endian=fields.get(b"sample_byte_format") == b"10",
        channels=2 if fields.get(b"channels_interleaved") == b"TRUE" else 1,
    )
    if layout.coding == "PCM_16" and numbers.get(b"sample_n_bytes", 2) != 2:
        raise mismatch(f"{path}: header", "channel_count, or samples of two bytes", "neither")
    return Piece(bytes_at(file, len(header), -1), samples, layout)


def _flac_streams(data: bytes, path: str) -> list[Piece]:
    if is_tagged := data[-128:].startswith(b"TAG"):
        data = data[:-128]
    starts = [0, *(match.start() for match in _FLAC_START.finditer(data, 1))]
    streams = [data[start:end] for start, end in pairwise([*starts, len(data)])]
    for stream in streams:
        _require_no_more_frames(stream, path)
    return list(map(Piece, streams)) if is_tagged or len(streams) > 1 else [Piece()]


def _require_no_more_frames(flac: bytes, path: str) -> None:
    """Look for the frame after those that the header counts, at which libsndfile would stop.

    It would start with the first frame's four bytes, and then have its number, coded as in UTF-8.
    """
    samples, block = int.from_bytes(flac[21:26], "big") % 2**36, int.from_bytes(flac[10:12], "big")
    offset, is_last = 4, False
    while offset < len(flac) and not is_last:  # pass over the metadata
        is_last = flac[offset] >= 128
        offset += 4 + int.from_bytes(flac[offset + 1 : offset + 4], "big")
    if samples and block and (number := -(-samples // block)) <= sys.maxunicode:
        frame = flac[offset : offset + 4] + chr(number).encode(errors="surrogatepass")
        if frame.startswith(b"\xff\xf8") and flac.find(frame, offset) >= 0:
            expected = f"{samples} samples, as it says"
            raise mismatch(f"{path}: header", expected, "more (a wrong length)")


def _ogg_streams(file: BinaryIO, path: str) -> list[Piece]:
    """Cut a chain of streams apart. Each must end in a page that says that it is the last."""
    size, offset, open_streams, ends = size_of(file), 0, 0, [0]
    while (header := bytes_at(file, offset, 27)).startswith(b"OggS") and len(header) == 27:
        offset += 27 + header[26] + sum(file.read(header[26]))
        open_streams += bool(header[5] & 2) - bool(header[5] & 4)
        if not open_streams and offset <= size:
            ends.append(offset)
    if len(ends) == 1 or ends[-1] != offset or not _holds_no_samples(file, offset, "little"):
        found = f"none after byte {min(offset, size)} of {size}"
        raise _truncated(path, "the page that ends an Ogg stream", found)
    if ends == [0, size]:
        return [Piece()]
    return [Piece(bytes_at(file, start, end - start)) for start, end in pairwise(ends)]


def _mp3_streams(data: bytes, path: str) -> list[Piece]:
    """Gather the frames of each stream. One starts at every frame that gives a length."""
    whole, offset = io.BytesIO(data), 0
    streams: list[list[bytes]] = []
    while (offset := _after_tags(whole, offset)) < len(data):
        size = _mp3_frame_size(data[offset : offset + 4])
        if not size:
            offset = _next_mp3_frame(data, offset + 1)
            continue
        frame = data[offset : offset + size]
        if len(frame) < size:
            raise _truncated(path, f"a last MP3 frame of {size} bytes", len(frame))
        if not streams or _counted_frames(frame) is not None:
            streams.append([])
        streams[-1].append(frame)
        offset += size
    if not streams:
        raise mismatch(path, "audio after its tag", "no frame of MP3")
    return [Piece(_with_true_length(frames, path)) for frames in streams]


def _mp3_frame_size(header: bytes) -> int:
    """Return the bytes of the frame that has this header, or 0 if it is none."""
    if not _MP3_FRAME.match(header) or (rate_number := header[2] >> 2 & 3) == 3:
        return 0
    version = header[1] >> 3 & 3
    kilobits = _MP3_KILOBITS[version == 3][header[2] >> 4]
    rate = _MP3_RATES[rate_number] // {3: 1, 2: 2, 0: 4}[version]
    return (144_000 if version == 3 else 72_000) * kilobits // rate + (header[2] >> 1 & 1)


def _next_mp3_frame(data: bytes, offset: int) -> int:
    """Pass over what is no frame, such as a tag, to a tag or to three frames in a row."""
    for match in re.compile(_ID3_START.pattern + b"|\xff").finditer(data, offset):
        end, frames = match.start(), 0
        while frames < 3 and (size := _mp3_frame_size(data[end : end + 4])):
            end, frames = end + size, frames + 1
        if frames == 3 or _ID3_START.match(match[0]):
            return match.start()
    return len(data)


def _info_offset(frame: bytes) -> int:
    """Return where a frame may have Xing's note of the stream's length: after its side data."""
    is_mpeg_1, is_mono = frame[1] >> 3 & 3 == 3, frame[3] >> 6 == 3
    return 4 + {(True, False): 32, (False, True): 9}.get((is_mpeg_1, is_mono), 17)


def _counted_frames(frame: bytes) -> int | None:
    """Return the frames that such a note counts, 0 if it does not say, or None if there is none."""
    note = frame[_info_offset(frame) :][:12]
    if len(note) < 12 or note[:4] not in (b"Xing", b"Info"):
        return None
    return int.from_bytes(note[8:], "big") if note[7] & 1 else 0


def _with_true_length(frames: list[bytes], path: str) -> bytes:
    """Give a stream a note of its length, without which libsndfile guesses from the first frame."""
    counted = _counted_frames(frames[0])
    audio = frames if counted is None else frames[1:]
    if counted and counted - 1 > len(audio):
        raise _truncated(path, f"{counted} MP3 frames", len(audio))
    if counted and counted >= len(audio):
        return b"".join(frames)
    # This header has no checksum, and a bit rate that leaves room for the note.
    header = bytes([0xFF, frames[0][1] | 1, frames[0][2] & 0x0C | 0x90, frames[0][3]])
    note = header.ljust(_info_offset(header), b"\0") + b"Xing" + struct.pack(">II", 1, len(audio))
    return b"".join([note.ljust(_mp3_frame_size(header), b"\0"), *audio])
