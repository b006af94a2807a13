"""Back-off n-gram models in the ARPA format, as SRILM, KenLM, IRSTLM and HLM write them."""

import bz2
import gzip
import io
import lzma
import math
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import Any, NamedTuple, TextIO

import numpy as np

from svmhtk.errors import SvmhtkError, mismatch
from svmhtk.formats.text import BLANKS
from svmhtk.limits import require_within_limit
from svmhtk.storage.encoding import from_bytes, to_bytes

_COMPRESSIONS: dict[bytes, tuple[str, Callable[..., Any]]] = {  # by a file's first bytes
    b"\x1f\x8b": ("gzip", gzip.open),
    b"BZh": ("bzip2", bz2.open),
    b"\xfd7zXZ\0": ("xz", lzma.open),
}
_BLOCK_LINES = 4096
_COUNT = re.compile(r"ngram\s+(\d{1,9})\s*=\s*(\d{1,18})", re.ASCII)
_IMPOSSIBLE = -99.0  # the format's own stand-in for log10 of zero
_IRSTLM_FORMS = ("iARPA", "qARPA")  # they look like ARPA files, but their numbers mean otherwise


class Ngrams(NamedTuple):
    """The n-grams of one order. Logarithms are natural ones."""

    words: np.ndarray  # (n-grams, order) numbers in the vocabulary
    log_probabilities: np.ndarray
    back_offs: np.ndarray  # 0 where the file has none


@dataclass(frozen=True)
class BackOffModel:
    """P(w | h) is that of the n-gram h w if there is one, else back_off(h) P(w | h less a word)."""

    path: str
    vocabulary: list[str]
    orders: list[Ngrams]  # from the unigrams up

    def sentence_marks(self) -> tuple[str, str]:
        """Return the words for a sentence's start and end, which the vocabulary may lack."""
        for start, end in (("<s>", "</s>"), ("!ENTER", "!EXIT"), ("<S>", "</S>")):
            if start in self.vocabulary or end in self.vocabulary:
                return start, end
        return "<s>", "</s>"


@dataclass(frozen=True)
class ArpaFile:
    """An ARPA file's bytes, plain or compressed. They are read once, so that it can be a pipe."""

    path: str
    data: bytes

    @classmethod
    def read(cls, path: str) -> "ArpaFile":
        """Read the file, but do not parse it yet."""
        with open(path, "rb") as file:
            return cls(path, file.read())

    def parse(self) -> BackOffModel:
        """Return the model. Any text before ``\\data\\`` or after ``\\end\\`` is a comment."""
        with self._text() as text:
            model = _ArpaParser(self.path, text).model()
            text.read()  # a checksum comes only at the end
        return model

    def vocabulary(self) -> list[str]:
        """Return the words, for which only the unigrams are read."""
        with self._text() as text:
            return _ArpaParser(self.path, text).model(highest_order=1).vocabulary

    @contextmanager
    def _text(self) -> Iterator[TextIO]:
        name, stream = "text", io.BytesIO(self.data)
        for magic, (compression, decompressing) in _COMPRESSIONS.items():
            if self.data.startswith(magic):
                name, stream = compression, decompressing(stream)
        try:
            yield io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape")
        except (EOFError, zlib.error, lzma.LZMAError, OSError) as error:
            raise mismatch(self.path, f"a whole {name} file", f"a damaged one ({error})") from None


class _ArpaParser:
    """Reads the sections in turn. ``line`` is the one that has been read and not yet used."""

    def __init__(self, path: str, text: Iterator[str]) -> None:
        self.path = path
        self.lines = enumerate(text, start=1)
        self.number, self.line = 0, ""
        self.word_numbers: dict[bytes, int] = {}

    @property
    def place(self) -> str:
        return f"{self.path}:{self.number}"

    def advance(self) -> None:
        """Move to the next line that is not blank. At the end of the file, ``line`` is empty."""
        self.line = ""
        for number, line in self.lines:
            self.number, self.line = number, line.strip(BLANKS)
            if self.line:
                return

    def unexpected(self, expected: str) -> SvmhtkError:
        found = repr(self.line[:80]) if self.line else "the end of the file (truncated?)"
        return mismatch(self.place, expected, found)

    def model(self, highest_order: int | None = None) -> BackOffModel:
        self.skip_comments()
        orders = []
        for order, count in enumerate(self.counts(), start=1):
            heading = f"\\{order}-grams:"
            if self.line == heading:
                self.advance()
            elif count:
                raise self.unexpected(heading)
            orders.append(self.ngrams(order, count))
            if order == highest_order:
                break
        if highest_order is None and self.line != "\\end\\":
            raise self.unexpected("\\end\\")
        return BackOffModel(
            self.path, vocabulary=list(map(from_bytes, self.word_numbers)), orders=orders
        )

    def skip_comments(self) -> None:
        while self.line != "\\data\\":
            self.advance()
            if self.line.startswith(_IRSTLM_FORMS):
                found = f"IRSTLM's {self.line[:5]} (convert it with compile-lm --text=yes)"
                raise mismatch(self.place, "an ARPA file", found)
            if "\0" in self.line:
                raise mismatch(self.place, "an ARPA file", "NUL bytes (a binary or UTF-16 file)")
            if not self.line:
                raise mismatch(self.path, "an ARPA file, which has a line \\data\\", "no such line")
        self.advance()

    def counts(self) -> list[int]:
        counts: list[int] = []
        while (match := _COUNT.fullmatch(self.line)) and int(match[1]) == len(counts) + 1:
            counts.append(int(match[2]))
            require_within_limit(len(counts), "words in an n-gram", self.place)
            require_within_limit(sum(counts), "n-grams", self.place)
            self.advance()
        if not counts or not counts[0]:
            raise self.unexpected("'ngram 1=' and a count above 0")
        return counts

    def ngrams(self, order: int, count: int) -> Ngrams:
        """Read lines up to the next heading."""
        start = self.place
        words, logs = [np.empty((0, order), np.int32)], [np.empty((0, 2), np.float32)]
        while block := self.next_block():
            try:
                own_words, own_logs = self.in_bulk([line for _, line in block], order)
            except (ValueError, KeyError):
                raise self.first_fault(block, order) from None
            words.append(own_words)
            logs.append(own_logs)
        if not self.line:
            raise self.unexpected("\\end\\")
        if (found := sum(map(len, logs))) != count:
            raise mismatch(start, f"the {count} {order}-grams of the header", found)
        natural = np.vstack(logs) * math.log(10)
        return Ngrams(np.vstack(words), log_probabilities=natural[:, 0], back_offs=natural[:, 1])

    def next_block(self) -> list[tuple[int, str]]:
        """Take some of the section's lines, with their numbers."""
        if not self.line or self.line[0] == "\\":
            return []
        block = [(self.number, self.line)]
        for number, raw in islice(self.lines, _BLOCK_LINES):
            if line := raw.strip(BLANKS):
                if line[0] == "\\":
                    self.number, self.line = number, line
                    return block
                block.append((number, line))
        self.number = block[-1][0]
        self.advance()
        return block

    def in_bulk(self, lines: list[str], order: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the words' numbers and the two logs, or raise ``ValueError`` or ``KeyError``."""
        # As bytes, since a word may hold other kinds of space than ASCII's.
        rows = [line.split() for line in to_bytes("\n".join(lines)).split(b"\n")]
        if not {order + 1, order + 2}.issuperset(map(len, rows)):
            raise ValueError("a wrong number of fields")
        columns = [*zip_longest(*rows, fillvalue=b"0"), (b"0",) * len(rows)]
        logs = np.array([list(map(float, columns[n])) for n in (0, order + 1)]).T
        if not (logs < 99).all():
            raise ValueError("not a log probability")
        for word in columns[1] if order == 1 else ():
            self.word_numbers.setdefault(word, len(self.word_numbers))
        words = [
            list(map(self.word_numbers.__getitem__, column)) for column in columns[1 : order + 1]
        ]
        return np.array(words, np.int32).T, logs.clip(min=_IMPOSSIBLE).astype(np.float32)

    def first_fault(self, block: list[tuple[int, str]], order: int) -> SvmhtkError:
        """Find the line for which a block failed."""
        for number, line in block:
            self.number, self.line = number, line
            try:
                self.in_bulk([line], order)
            except KeyError as unknown:
                word = from_bytes(unknown.args[0])
                return mismatch(self.place, "words that have unigrams", repr(word))
            except ValueError:
                break
        said = "1 word" if order == 1 else f"{order} words"
        return self.unexpected(f"a log probability, {said} and perhaps a back-off weight")
