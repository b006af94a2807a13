"""The Recogniser and the ForcedAligner, on scores whose best path is known."""

import pickle

import numpy as np
import pytest
from oracles import FORMAT_1

from svmhtk.acoustic.machines.expansion_scorer import ExpansionScorer
from svmhtk.acoustic.storage import load_model
from svmhtk.decoding.path_finder import NoPathError
from svmhtk.decoding.settings import SearchSettings
from svmhtk.formats.dictionary import read_dictionary
from svmhtk.formats.parameters import read_parameters
from svmhtk.formats.slf import read_slf
from svmhtk.hmm.state_scores import UtteranceScores
from svmhtk.recognition.aligner import ForcedAligner, frame_columns
from svmhtk.recognition.recogniser import Recogniser
from svmhtk.recognition.score_sources import ModelSource

TASK = FORMAT_1 / "task"
# The columns are a_s2, a_s3, b_s2, b_s3 and sil_s2, so this is a pause, AB, BA and a pause.
COLUMNS = np.array([4, 4, 0, 1, 1, 2, 3, 2, 2, 3, 0, 1, 4])


@pytest.fixture
def source():
    return ModelSource(ExpansionScorer(load_model(str(FORMAT_1 / "prototypes/model.svmhtk"))))


@pytest.fixture
def dictionary():
    return read_dictionary(str(TASK / "dict"))


def sure_scores(columns):
    return UtteranceScores(np.float32(-50 * (1 - np.eye(5)[columns])))


def test_recognition_and_its_alternatives(source, dictionary):
    network = read_slf(str(TASK / "net"))
    plain = Recogniser(source, dictionary, network).search(sure_scores(COLUMNS), "u")
    assert plain.best.written_words() == ["AB", "BA"]
    assert plain.alternatives is None

    several = Recogniser(source, dictionary, network, settings=SearchSettings(tokens=4))
    paths = several.search(sure_scores(COLUMNS), "u").alternatives.best_paths(3)
    assert paths[0].written_words() == ["AB", "BA"]
    assert len({tuple(path.dictionary_words()) for path in paths}) == 3


def test_a_recogniser_survives_the_trip_to_a_cluster(source, dictionary):
    recogniser = Recogniser(source, dictionary, read_slf(str(TASK / "net")))
    frames = read_parameters(str(TASK / "test.fea")).frames
    copy = pickle.loads(pickle.dumps(recogniser))
    assert copy.search(copy.source.score(frames, "u"), "u").best.written_words() == [
        "AB",
        "BA",
        "AB",
    ]


@pytest.mark.parametrize("pauses", [{"boundary": "SIL"}, {"silence": "sil"}])
def test_alignment_gives_each_frame_its_state(source, dictionary, pauses):
    aligner = ForcedAligner(source, dictionary, **pauses)
    path = aligner.search(sure_scores(COLUMNS), ["AB", "BA"], "u")
    assert frame_columns(path, source.topology).tolist() == COLUMNS.tolist()
    with pytest.raises(NoPathError, match="too short"):
        aligner.search(sure_scores(COLUMNS[:5]), ["AB", "BA"], "u")
