"""Standard lattice format (SLF): word networks and lattices."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from svmhtk.errors import mismatch
from svmhtk.formats.text import (
    NUMBER,
    STRING,
    Line,
    parse_float,
    parse_int,
    quote,
    read_lines,
    unquote,
)
from svmhtk.limits import require_within_limit
from svmhtk.storage.output import write_lines

NULL_WORD = "!NULL"
_SHORT_NAMES = {"NODES": "N", "LINKS": "L"}
_FIELD = re.compile(rf"\s*(?:#.*|([^\s=]+)=({STRING})|(\S+))", re.ASCII)


class Node(NamedTuple):
    """A word, or a junction that takes no time."""

    word: str | None = None  # None is !NULL
    time: float | None = None  # seconds, at the word's end
    variant: int | None = None  # pronunciation, from 1
    line: str = ""  # where the word was read, for messages


class Link(NamedTuple):
    """A way from one node to another, by their numbers."""

    start: int
    end: int
    language: float | None = None  # natural log
    acoustic: float | None = None
    models: tuple[tuple[str, float, float], ...] = ()  # each with its seconds and score


@dataclass
class Lattice:
    """A word network or a lattice."""

    nodes: list[Node]
    links: list[Link]
    header: dict[str, str] = field(default_factory=dict)
    path: str = "network"

    def terminals(self) -> tuple[int, int]:
        """Return the only node without predecessors, and the only one without successors."""
        ends = []
        for role, linked in (
            ("start node (no links in)", {link.end for link in self.links}),
            ("end node (no links out)", {link.start for link in self.links}),
        ):
            free = [node for node in range(len(self.nodes)) if node not in linked]
            if len(free) != 1:
                which = f" (I={free[0]}, I={free[1]})" if free else ""
                raise mismatch(self.path, f"exactly one {role}", f"{len(free)}{which}")
            ends += free
        return ends[0], ends[1]


def read_slf(path: str) -> Lattice:
    """Read a flat network. Scores are returned as natural logs, and words on the nodes."""
    return parse_slf(read_lines(path), path)


def parse_slf(lines: Iterator[Line], path: str) -> Lattice:
    """Do the same for the lines of the file ``path``."""
    header, size_place = _read_header(lines, path)
    node_count = parse_int(header.pop("N"), size_place)
    link_count = parse_int(header.pop("L"), size_place)
    require_within_limit(node_count, "nodes", size_place)
    require_within_limit(link_count, "links", size_place)
    base = parse_float(header.pop("base"), size_place) if "base" in header else math.e
    if base < 0 or base == 1:
        raise mismatch(size_place, "base=0 or a logarithm base", f"base={base:g}")
    nodes: dict[int, Node] = {}
    links: dict[int, Link] = {}
    link_words = []
    for line in lines:
        place = line.place
        # Only the first letter of a field's name counts on these lines.
        fields = {name[0]: value for name, value in _fields(line).items()}
        if "I" in fields:
            if "L" in fields:
                raise mismatch(place, "a flat network", "a sub-lattice (expand it with HBuild -x)")
            time = parse_float(fields["t"], place) if "t" in fields else None
            variant = parse_int(fields["v"], place) if "v" in fields else None
            number = _number(fields, "I", node_count, place, taken=nodes)
            nodes[number] = Node(word=_word(fields), time=time, variant=variant, line=place)
        elif "J" in fields:
            start = _number(fields, "S", node_count, place)
            end = _number(fields, "E", node_count, place)
            language = _natural_log(fields.get("l"), base, place)
            acoustic = _natural_log(fields.get("a"), base, place)
            number = _number(fields, "J", link_count, place, taken=links)
            links[number] = Link(start, end, language=language, acoustic=acoustic)
            if word := _word(fields):
                link_words.append((end, word, place))
    for what, count, read in (("nodes", node_count, nodes), ("links", link_count, links)):
        if len(read) != count or count < 1:
            raise mismatch(size_place, f"{max(count, 1)} {what}", f"{len(read)} (truncated?)")
    for end, word, place in link_words:  # a word on a link belongs to its end node
        if nodes[end].word not in (None, word):
            raise mismatch(place, f"the word {nodes[end].word!r} into node {end}", repr(word))
        nodes[end] = nodes[end]._replace(word=word, line=place)
    return Lattice(
        nodes=[nodes[number] for number in range(node_count)],
        links=[links[number] for number in range(link_count)],
        header=header,
        path=path,
    )


def _read_header(lines: Iterator[Line], path: str) -> tuple[dict[str, str], str]:
    header: dict[str, str] = {}
    for line in lines:
        fields = _fields(line)
        if "SUBLAT" in fields:
            raise mismatch(line.place, "a flat network", "a sub-lattice (expand it with HBuild -x)")
        if "I" in fields or "J" in fields:
            raise mismatch(line.place, "N= and L= before any node or link", repr(line.text))
        header |= {_SHORT_NAMES.get(name, name): value for name, value in fields.items()}
        if "N" in header and "L" in header:
            return header, line.place
    raise mismatch(path, "a header with N= and L=", "the end of the file")


def _fields(line: Line) -> dict[str, str]:
    fields = {}
    for name, value, stray in _FIELD.findall(line.text):
        if stray and line.text != ".":
            raise mismatch(line.place, "SLF fields of the form name=value", repr(stray[:60]))
        if name:
            fields[name] = unquote(value, line.place)
    return fields


def _word(fields: dict[str, str]) -> str | None:
    return None if fields.get("W") == NULL_WORD else fields.get("W")


def _number(
    fields: dict[str, str], key: str, count: int, place: str, taken: Iterable[int] = ()
) -> int:
    """Return the node or link number in a field, which must be below ``count`` and not taken."""
    expected = f"{key}= from 0 to {count - 1}"
    if key not in fields:
        raise mismatch(place, expected, "no such field")
    number = parse_int(fields[key], place, expected)
    if not 0 <= number < count or number in taken:
        raise mismatch(place, expected, f"{number} again" if number in taken else number)
    return number


def _natural_log(text: str | None, base: float, place: str) -> float | None:
    if text is None:
        return None
    value = parse_float(text, place)
    if base:
        return value * math.log(base)
    if value < 0:
        raise mismatch(place, "a probability, as base=0", text)
    return math.log(value) if value else -math.inf


def write_slf(path: str, lattice: Lattice, octal: bool = True) -> None:
    """Write a network or a lattice. ``octal`` escapes bytes that are not ASCII."""
    lines = format_slf(
        lattice.header,
        lattice.nodes,
        lattice.links,
        node_count=len(lattice.nodes),
        link_count=len(lattice.links),
        octal=octal,
    )
    write_lines(path, lines)


def format_slf(
    header: dict[str, str],
    nodes: Iterable[Node],
    links: Iterable[Link],
    *,
    node_count: int,
    link_count: int,
    octal: bool = True,
) -> Iterator[str]:
    """Yield the lines of a lattice whose nodes and links need not all be in memory."""
    yield "VERSION=1.0"
    for name, value in header.items():
        if name != "VERSION":
            yield f"{name}={value if NUMBER.fullmatch(value) else quote(value)}"
    yield f"N={node_count} L={link_count}"
    spellings: dict[str | None, str] = {None: NULL_WORD}
    for number, node in enumerate(nodes):
        if node.word not in spellings:
            spellings[node.word] = quote(str(node.word), octal=octal)
        time = "" if node.time is None else f" t={_format_seconds(node.time)}"
        variant = "" if node.variant is None else f" v={node.variant}"
        yield f"I={number}{time} W={spellings[node.word]}{variant}"
    for number, link in enumerate(links):
        acoustic = "" if link.acoustic is None else f" a={link.acoustic:.6f}"
        language = "" if link.language is None else f" l={link.language:.3f}"
        models = f" d={quote(_format_models(link), octal=octal)}" if link.models else ""
        yield f"J={number} S={link.start} E={link.end}{acoustic}{language}{models}"


def _format_models(link: Link) -> str:
    fields = [
        f"{name},{_format_seconds(seconds)},{score:.2f}" for name, seconds, score in link.models
    ]
    return f":{':'.join(fields)}:"


def _format_seconds(seconds: float) -> str:
    """Write two decimals as HTK does, and more for frame periods that need them."""
    text = f"{seconds:.7f}"
    return text[:-5] + text[-5:].rstrip("0")
