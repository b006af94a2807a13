"""HParse grammars: ``$name = expression;`` definitions, then one ``( expression )``."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from svmhtk.errors import SvmhtkError, mismatch
from svmhtk.formats.text import place_in, read_text, unescape
from svmhtk.limits import MOST

_TOKEN = re.compile(
    r"\s+|/\*.*?\*/|(/\*|<<|[{}\[\]<>()=;|]|%%|(?:/|%|\\.|[^\s{}\[\]<>()=;|/%])"
    r"(?:\\.|[^\s{}\[\]<>()=;|/%])*)",
    re.ASCII | re.DOTALL,
)


class _Bracket(NamedTuple):
    """An opening bracket's partner, and what the pair makes of its contents."""

    closing: str
    optional: bool = False
    repeated: bool = False


_BRACKETS = {
    "(": _Bracket(")"),
    "[": _Bracket("]", optional=True),
    "<": _Bracket(">", repeated=True),
    "{": _Bracket("}", optional=True, repeated=True),
}
_ENDS_SEQUENCE = ("", ")", "]", ">", "}", "|", ";", "=")
MAX_DEPTH = MOST["levels of nesting"]
MAX_WORDS = MOST["words once expanded"]


@dataclass(frozen=True)
class Expression:
    """A word, or ``parts`` in sequence or as alternatives. Variables are shared, not copied."""

    form: Literal["word", "sequence", "choice"]
    word: str = ""
    parts: tuple["Expression", ...] = ()
    optional: bool = False
    repeated: bool = False
    size: int = 1  # words when expanded
    depth: int = 0


def read_grammar(path: str) -> Expression:
    """Return the expression of a grammar's network, with its variables filled in."""
    return parse_grammar(read_text(path), path)


def parse_grammar(text: str, path: str) -> Expression:
    """Do the same for the text of the file ``path``."""
    return _GrammarParser(text, path).parse_file()


def is_grammar(text: str) -> bool:
    """Tell a grammar from an SLF file, by how it starts."""
    return text.lstrip().startswith(("$", "(", "/*"))


class _GrammarParser:
    """A recursive-descent parser, with one method for each rule of the notation."""

    def __init__(self, text: str, path: str) -> None:
        self.path, self.text = path, text
        tokens = [(match[1], match.start()) for match in _TOKEN.finditer(self.text) if match[1]]
        self.tokens = [*tokens, ("", len(self.text.rstrip()))]
        self.position = 0
        self.variables: dict[str, Expression] = {}

    @property
    def token(self) -> str:
        return self.tokens[self.position][0]

    def unexpected(self, expected: str, found: str | None = None) -> SvmhtkError:
        special = {
            "": "the end of the file",
            "/*": "a comment that is never closed",
            "<<": "'<<' (context-dependent loops are not supported; nest loops as '< <')",
        }
        place = place_in(self.path, self.text, self.tokens[self.position][1])
        return mismatch(place, expected, found or special.get(self.token, repr(self.token)))

    def expect(self, token: str, expected: str | None = None) -> None:
        if self.token != token:
            raise self.unexpected(expected or repr(token))
        self.position += 1

    def parse_file(self) -> Expression:
        while (name := self.token).startswith("$"):
            self.position += 1
            self.expect("=")
            self.variables[name] = self.choice(depth=0)
            self.expect(";")
        self.expect("(", "a $variable's definition, or '(' to open the network")
        network = self.choice(depth=0)
        self.expect(")")
        self.expect("", "the end of the file after the network")
        return network

    def choice(self, depth: int) -> Expression:
        if depth > MAX_DEPTH:
            raise self.unexpected(f"at most {MAX_DEPTH} levels of nesting", "more")
        alternatives = []
        while True:
            factors = [self.factor(depth)]
            while self.token not in _ENDS_SEQUENCE:
                factors.append(self.factor(depth))
            alternatives.append(self.combine("sequence", factors))
            if self.token != "|":
                return self.combine("choice", alternatives)
            self.position += 1

    def factor(self, depth: int) -> Expression:
        token = self.token
        if token in (*_ENDS_SEQUENCE, "/*", "<<") or token.startswith("%"):
            raise self.unexpected("a word, a $variable or an opening bracket")
        if token.startswith("$") and token not in self.variables:
            raise self.unexpected("a variable defined earlier")
        self.position += 1
        if token.startswith("$"):
            return self.variables[token]
        if token in _BRACKETS:
            bracket = _BRACKETS[token]
            inner = self.choice(depth + 1)
            self.expect(bracket.closing)
            return self.combine(
                "sequence", [inner], optional=bracket.optional, repeated=bracket.repeated
            )
        if self.token.startswith("%"):  # an output name, which SLF has no place for
            self.position += 1
        return Expression("word", unescape(token))

    def combine(
        self,
        form: Literal["sequence", "choice"],
        parts: list[Expression],
        *,
        optional: bool = False,
        repeated: bool = False,
    ) -> Expression:
        if len(parts) == 1 and not (optional or repeated):
            return parts[0]
        size = sum(part.size for part in parts)
        depth = 1 + max(part.depth for part in parts)
        if size > MAX_WORDS:
            raise self.unexpected(f"at most {MAX_WORDS} words once expanded", str(size))
        if depth > MAX_DEPTH:
            raise self.unexpected(f"at most {MAX_DEPTH} levels of nesting", "more")
        return Expression(
            form, parts=tuple(parts), optional=optional, repeated=repeated, size=size, depth=depth
        )
