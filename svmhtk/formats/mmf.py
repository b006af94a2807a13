"""Master macro files (MMFs): one-stream HMMs with diagonal Gaussian mixtures."""

import math
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from svmhtk.errors import SvmhtkError, mismatch
from svmhtk.formats import binary_mmf
from svmhtk.formats.kinds import Kind
from svmhtk.formats.text import decode_text, parse_float, parse_int, place_in, quote, unquote
from svmhtk.storage.output import write_lines

T = TypeVar("T")

_TOKEN = re.compile(
    r"""\s*(<[^<>\s]*>|~[a-zA-Z]|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[^\s<~]+|\S)""", re.ASCII
)
_NUMBERS = re.compile(r"[^<~]*")
_LARGEST_COUNT = 32767  # HTK keeps its counts in 16 bits
_UNSUPPORTED = {
    "<FULLC>": "full covariances",
    "<INVCOVAR>": "full covariances",
    "<LLTC>": "full covariances",
    "<LLTCOVAR>": "full covariances",
    "~I": "full covariances",
    "<XFORMC>": "transforms",
    "<INPUTXFORM>": "transforms",
    "<PARENTXFORM>": "transforms",
    "~A": "transforms",
    "~J": "transforms",
    "~X": "transforms",
    "~B": "adaptation classes",
    "~R": "adaptation classes",
    "<INVDIAGC>": "inverse variances",
    "<TMIX>": "tied mixtures",
    "<DPROB>": "discrete models",
    "<POISSOND>": "duration models",
    "<GAMMAD>": "duration models",
    "<GEND>": "duration models",
    "<DURATION>": "duration models",
    "~D": "duration models",
}


@dataclass(eq=False)
class Gaussian:
    """A Gaussian with a diagonal covariance."""

    mean: np.ndarray
    variance: np.ndarray
    gconst: float  # log density = -(gconst + sum((x - mean)^2 / variance)) / 2


@dataclass(eq=False)
class State:
    """An emitting state. Tied states are one and the same object."""

    mixture: list[tuple[float, Gaussian]]  # weight and component
    name: str | None = None  # of its ~s macro


@dataclass(eq=False)
class Hmm:
    """One physical HMM."""

    states: list[State]  # the emitting ones: HTK's states 2 to N-1
    transitions: np.ndarray  # (N, N) probabilities


@dataclass
class HmmSet:
    """The HMMs of one or more files, by physical name."""

    kind: Kind | None = None
    dimension: int | None = None
    hmms: dict[str, Hmm] = field(default_factory=dict)


def read_mmf(paths: Iterable[str], own_files: Mapping[str, str] | None = None) -> HmmSet:
    """Read files in order; a later one may use the macros of an earlier one.

    ``own_files`` says where to look for each HMM that those lack.
    """
    hmm_set = HmmSet()
    macros: dict[tuple[str, str], Any] = {}
    for path in paths:
        _MmfParser(path, hmm_set, macros).parse_file(os.path.basename(path))
    for name, path in (own_files or {}).items():
        if name not in hmm_set.hmms and os.path.isfile(path):
            _MmfParser(path, hmm_set, macros).parse_file(name)
    return hmm_set


class _MmfParser:
    """A recursive-descent parser that looks one token ahead. ``tag`` is that token in capitals."""

    def __init__(self, path: str, hmm_set: HmmSet, macros: dict[tuple[str, str], Any]) -> None:
        self.path, self.hmm_set, self.macros = path, hmm_set, macros
        with open(path, "rb") as file:
            data = file.read()
        self.line_bytes: list[int] = []  # where a binary file has each line
        if binary_mmf.is_binary_mmf(data):
            self.text, self.line_bytes = binary_mmf.as_text(data, path)
        else:
            self.text = decode_text(data, path)
        self.seek(0)

    def seek(self, offset: int) -> None:
        match = _TOKEN.match(self.text, offset)
        if match:
            self.token = match[1]
            self.start, self.end = match.span(1)
        else:
            self.token = ""
            self.start = self.end = len(self.text.rstrip())
        self.tag = self.token.upper()

    def place(self, offset: int | None = None) -> str:
        offset = self.start if offset is None else offset
        if self.line_bytes:
            line = self.text.count("\n", 0, offset)
            return f"{self.path}: byte {self.line_bytes[line]}"
        return place_in(self.path, self.text, offset)

    def unexpected(self, expected: str) -> SvmhtkError:
        found = self.token[:60] or "the end of the file (truncated?)"
        if self.tag in _UNSUPPORTED:
            found += f" ({_UNSUPPORTED[self.tag]} are not supported)"
        return mismatch(self.place(), expected, found)

    def accept(self, tag: str) -> bool:
        found = self.tag == tag.upper()
        if found:
            self.seek(self.end)
        return found

    def expect(self, tag: str) -> None:
        if not self.accept(tag):
            raise self.unexpected(tag)

    def value(self, parse: Callable[[str, str], T], expected: str) -> T:
        try:
            value = parse(self.token, self.path)
        except SvmhtkError:
            raise self.unexpected(expected) from None
        self.seek(self.end)
        return value

    def count(self, what: str, low: int = 1, high: int = _LARGEST_COUNT) -> int:
        start = self.start
        value = self.value(parse_int, what)
        if not low <= value <= high:
            allowed = str(low) if low == high else f"from {low} to {high}"
            raise mismatch(self.place(start), f"{what} ({allowed})", value)
        return value

    def numbers(self, size: int) -> np.ndarray:
        run = _NUMBERS.match(self.text, self.start)
        assert run  # the pattern matches the empty string
        fields = run[0].split()
        try:
            values = np.array(fields, np.float64)
        except ValueError:
            values = np.array([parse_float(text, self.place()) for text in fields])
        if len(values) != size:
            raise mismatch(self.place(), f"{size} numbers", len(values))
        if not np.isfinite(values).all():
            raise mismatch(self.place(), "finite numbers", "NaN or infinity")
        self.seek(run.end())
        return values

    def name(self) -> str:
        if not self.token or self.token[0] in "<~":
            raise self.unexpected("a macro name")
        return self.value(unquote, "a macro name")

    def parse_file(self, own_name: str) -> None:
        bodies = {
            "~s": self.state, "~m": self.gaussian, "~u": self.mean,
            "~v": self.variance, "~t": self.transitions, "~h": self.hmm,
            "~w": self.stream_weights,
        }  # fmt: skip
        if not self.token:
            raise self.unexpected("HMM definitions")
        while self.token:
            if self.accept("~o"):
                self.options()
                continue
            start, macro = self.start, self.token.lower()
            if self.tag == "<BEGINHMM>":  # a bare definition takes its file's name
                macro, name = "~h", own_name
            elif macro in bodies and self.accept(macro):
                name = self.name()
            else:
                raise self.unexpected("a macro (~o ~h ~s ~m ~u ~v ~t ~w)")
            if (macro, name) in self.macros:
                raise mismatch(self.place(start), f'one definition of {macro} "{name}"', "a second")
            body = self.macros[macro, name] = bodies[macro]()
            if isinstance(body, State):
                body.name = body.name or name
            elif isinstance(body, Hmm):
                self.hmm_set.hmms[name] = body

    def use(self, macro: str) -> Any:
        """Return the body of the macro that is used here, or None where no macro is used."""
        start = self.start
        if not self.accept(macro):
            return None
        name = self.name()
        if (macro, name) not in self.macros:
            raise mismatch(self.place(start), "a macro defined earlier", f'{macro} "{name}"')
        return self.macros[macro, name]

    def options(self) -> None:
        while self.tag.startswith("<") and self.tag not in ("<NUMSTATES>", "<BEGINHMM>", "<STATE>"):
            if self.accept("<VecSize>"):
                self.dimension()
            elif self.accept("<StreamInfo>"):
                self.count("one stream, as several are not supported", high=1)
                self.dimension()
            elif self.accept("<HmmSetId>"):
                self.name()
            elif not (self.accept("<NullD>") or self.accept("<DiagC>")):
                self.kind()

    def kind(self) -> None:
        start = self.start
        kind = self.value(lambda tag, at: Kind.parse(tag[1:-1], at), "an option").without("CK")
        if self.hmm_set.kind not in (None, kind):
            raise mismatch(self.place(start), f"parameter kind {self.hmm_set.kind}", kind)
        self.hmm_set.kind = kind

    def dimension(self) -> int:
        known = self.hmm_set.dimension
        self.hmm_set.dimension = self.count(
            "the vector size", low=known or 1, high=known or _LARGEST_COUNT
        )
        return self.hmm_set.dimension

    def vector(self, macro: str, tag: str) -> np.ndarray:
        if (shared := self.use(macro)) is not None:
            return np.asarray(shared)
        self.expect(tag)
        return self.numbers(self.dimension())

    def mean(self) -> np.ndarray:
        return self.vector("~u", "<Mean>")

    def variance(self) -> np.ndarray:
        return self.vector("~v", "<Variance>")

    def gaussian(self) -> Gaussian:
        shared: Gaussian | None = self.use("~m")
        if shared:
            return shared
        if self.accept("<RClass>"):
            self.count("a regression class", low=0)
        mean = self.mean()
        start = self.start
        variance = self.variance()
        if variance.min() <= 0:
            raise mismatch(self.place(start), "positive variances", variance.min())
        if self.accept("<GConst>"):
            return Gaussian(mean, variance, self.value(parse_float, "a number"))
        return Gaussian(mean, variance, float(np.log(2 * math.pi * variance).sum()))

    def stream_weights(self) -> float:
        if (shared := self.use("~w")) is not None:
            return float(shared)
        start = self.start
        self.expect("<SWeights>")
        (weight,) = self.numbers(self.count("one stream, as several are not supported", high=1))
        if weight != 1:
            expected = "a stream weight of 1, as others are not supported"
            raise mismatch(self.place(start), expected, f"{weight:g}")
        return 1.0

    def state(self) -> State:
        shared: State | None = self.use("~s")
        if shared:
            return shared
        start = self.start
        size = self.count("a number of components") if self.accept("<NumMixes>") else 1
        if self.tag in ("<SWEIGHTS>", "~W"):
            self.stream_weights()
        if self.accept("<Stream>"):
            self.count("one stream, as several are not supported", high=1)
        if size == 1 and self.tag != "<MIXTURE>":
            return State([(1.0, self.gaussian())])
        if self.tag != "<MIXTURE>":
            raise self.unexpected("<Mixture>")
        mixture = []
        while self.accept("<Mixture>"):
            self.count("a component number", high=size)
            mixture.append((self.value(parse_float, "a mixture weight"), self.gaussian()))
        self.require_distribution([weight for weight, _ in mixture], start, "mixture weights")
        return State(mixture)

    def transitions(self) -> np.ndarray:
        if (shared := self.use("~t")) is not None:
            return np.asarray(shared)
        start = self.start
        self.expect("<TransP>")
        size = self.count("a number of states", low=3)
        matrix = self.numbers(size * size).reshape(size, size)
        for number, row in enumerate(matrix[:-1].tolist(), 1):
            self.require_distribution(row, start, f"transitions from state {number}")
        return matrix

    def require_distribution(self, values: list[float], start: int, what: str) -> None:
        if min(values) < 0:
            raise mismatch(self.place(start), f"{what} that are not negative", min(values))
        if not 0.99 - 1e-9 <= sum(values) <= 1.01 + 1e-9:
            raise mismatch(self.place(start), f"{what} that sum to 1", f"{sum(values):g}")

    def hmm(self) -> Hmm:
        self.expect("<BeginHMM>")
        self.options()
        self.expect("<NumStates>")
        size = self.count("a number of states", low=3)
        self.options()
        states: dict[int, State] = {}
        while len(states) < size - 2:
            self.expect("<State>")
            start = self.start
            number = self.count("a state number", low=2, high=size - 1)
            if number in states:
                raise mismatch(self.place(start), "each state once", f"state {number} again")
            states[number] = self.state()
        start = self.start
        transitions = self.transitions()
        if len(transitions) != size:
            raise mismatch(self.place(start), f"transitions for {size} states", len(transitions))
        self.expect("<EndHMM>")
        return Hmm([states[number] for number in sorted(states)], transitions)


def write_mmf(path: str, hmm_set: HmmSet, states: Iterable[State]) -> None:
    """Write ``states``, which have names, as ~s macros, and then the models that use them."""
    write_lines(path, _format_mmf(hmm_set, states))


def _format_mmf(hmm_set: HmmSet, states: Iterable[State]) -> Iterator[str]:
    yield f"~o <VecSize> {hmm_set.dimension} <{hmm_set.kind}> <DiagC>"
    for state in states:
        yield _state_macro(state)
        if len(state.mixture) > 1:
            yield f"<NumMixes> {len(state.mixture)}"
        for number, (weight, gaussian) in enumerate(state.mixture, 1):
            if len(state.mixture) > 1:
                yield f"<Mixture> {number} {_format_row([weight])}"
            for tag, vector in (("Mean", gaussian.mean), ("Variance", gaussian.variance)):
                yield f"<{tag}> {len(vector)}"
                yield " " + _format_row(vector.tolist())
            yield f"<GConst> {_format_row([gaussian.gconst])}"
    for name, hmm in hmm_set.hmms.items():
        yield f"~h {quote(name, always=True)}"
        yield f"<BeginHMM> <NumStates> {len(hmm.transitions)}"
        for number, state in enumerate(hmm.states, start=2):
            yield f"<State> {number} {_state_macro(state)}"
        yield f"<TransP> {len(hmm.transitions)}"
        yield from map(_format_row, hmm.transitions.tolist())
        yield "<EndHMM>"


def _state_macro(state: State) -> str:
    return f"~s {quote(str(state.name), always=True)}"


def _format_row(values: list[float]) -> str:
    return " ".join(f"{value:.9g}" for value in values).replace("e+", "e")
