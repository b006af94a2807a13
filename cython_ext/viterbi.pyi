from enum import IntEnum

import numpy as np

NO_BRANCH: int
FIRST_CHOICE: int
NULL_WORD: int

class NodeType(IntEnum):
    NULL_NODE = -1
    WORD_END = -2
    WORD_NAME = -3
    WORD_BOUNDARY = -4
    PAUSE_END = -5

class Passage(IntEnum):
    CROSS = 0
    WAIT = 1
    STAY = 2

class RecordKind(IntEnum):
    WORD = 0
    MODEL = 1
    STATE = 2
    NAME = 3
    COMPETITOR = 4

_Record = tuple[int, int, int, int, float, float]  # kind, node, state, frame, score, language
_Path = tuple[float, list[_Record], float]  # score, records, the last language score

class Search:
    @property
    def steps(self) -> float: ...
    def __init__(self, network: object, settings: object) -> None: ...
    def feed(self, scores: np.ndarray, filler: object = None, ends: bool = False) -> None: ...
    def best_path(self) -> _Path | None: ...
    def best_partial_path(self) -> _Path: ...
    def lattice(self, beam: float) -> tuple[bytes, bytes]: ...

class TokenSetSearch(Search): ...
