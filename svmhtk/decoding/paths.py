"""A path through a network, as its words, their models and those models' states.

Times are frame numbers, and ends are exclusive.
"""

from dataclasses import dataclass, field, replace

from svmhtk.formats.dictionary import Pronunciation


def pause_between_words(phone: str) -> Pronunciation:
    """Return a pause that an n-gram's search may put in. It is no word, and has no penalty."""
    return Pronunciation(word="", output="", probability=1.0, phones=(phone,), place="a pause")


def is_pause(pronunciation: Pronunciation) -> bool:
    """Tell whether this came from ``pause_between_words``."""
    return not pronunciation.word


@dataclass(frozen=True)
class StateVisit:
    """A stay in one emitting state, which lasts until the next state or the model's end."""

    number: int  # as in HTK: 2 is the first emitting state
    start: int
    entered_at: float  # the path's score just before the state's first emission


@dataclass(frozen=True)
class ModelVisit:
    """A passage through one HMM."""

    name: str  # physical
    start: int
    end: int  # equal to start for a skipped tee model
    entered_at: float  # the path's score so far
    left_at: float
    states: tuple[StateVisit, ...]  # empty unless states were traced

    @property
    def score(self) -> float:
        """The model's own share of the path's score."""
        return self.left_at - self.entered_at

    def shifted(self, *, frames: int, score: float) -> "ModelVisit":
        """Return the same visit in a path that has ``frames`` and ``score`` before it."""
        states = tuple(
            replace(state, start=frames + state.start, entered_at=score + state.entered_at)
            for state in self.states
        )
        return ModelVisit(
            name=self.name,
            start=frames + self.start,
            end=frames + self.end,
            entered_at=score + self.entered_at,
            left_at=score + self.left_at,
            states=states,
        )


@dataclass(frozen=True)
class WordVisit:
    """A passage through one pronunciation of a word."""

    pronunciation: Pronunciation
    start: int
    end: int
    entered_at: float  # the path's score at the previous word's end
    left_at: float
    language: float  # unscaled link scores since the previous word
    models: tuple[ModelVisit, ...] = ()  # empty unless models or states were traced
    confidence: float | None = None  # from 0 to 1, if a lattice was asked for it

    @property
    def score(self) -> float:
        """The word's own share of the path's score, with its link scores and penalty."""
        return self.left_at - self.entered_at


@dataclass(frozen=True)
class Path:
    """A way from the start of a network to its end."""

    score: float
    words: list[WordVisit]
    mean_active: float = field(default=0.0, compare=False)  # HMMs a frame, in its search
    final_language: float = field(default=0.0, compare=False)  # link scores after the last word

    def dictionary_words(self) -> list[str]:
        """Return the words as the dictionary spells them, hidden ones included."""
        return [word.pronunciation.word for word in self.words if not is_pause(word.pronunciation)]

    def written_words(self) -> list[str]:
        """Return the output symbols of the words that are not hidden."""
        return [word.pronunciation.output for word in self.words if word.pronunciation.output]
