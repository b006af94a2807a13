import os

# LIBSVM's OpenMP threads spin while they wait, which on a busy machine takes minutes.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does

import ctypes
import gc
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import oracles
import pytest
from helpers.aligned import aligned  # noqa: F401 (a fixture)
from helpers.books import add_books  # noqa: F401 (a fixture)
from helpers.cluster import cluster  # noqa: F401 (a fixture)
from helpers.readings import readings  # noqa: F401 (a fixture)
from helpers.speech import dev_accuracy, on_an4  # noqa: F401 (fixtures)
from helpers.whistles import whistles  # noqa: F401 (a fixture)
from libsvm import svmutil

from svmhtk.cli.main import main
from svmhtk.runtime import instruction_sets

gc.set_threshold(100_000)  # as the command does

C_LIBRARY = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)
OF_PORTABLE_KERNELS = {
    "test_causal_normalisation",
    "test_lattices",
    "test_median_boundaries",
    "test_prefix_tree",
    "test_rough_search",
    "test_search",
    "test_sparse_rows",
    "test_stubs",
}


@pytest.hookimpl(tryfirst=True)  # before -m chooses
def pytest_collection_modifyitems(items):
    """Mark the tests of real corpora, clusters and trained whistles as slow, and those of kernels.

    Start the slowest folders first, so that no worker is left with one of them at the end.
    """
    slow = {"an4", "libri5", "timit", "voxangeles", "uci", "cluster", "aligned"}
    for item in items:
        if sys.platform == "win32" and (marker := item.get_closest_marker("posix")):
            item.add_marker(pytest.mark.skip(f"Windows lacks {marker.args[0]}"))
        if slow & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)
        elif "simd" in item.fixturenames or item.path.stem in OF_PORTABLE_KERNELS:
            item.add_marker(pytest.mark.kernels)
    items.sort(key=lambda item: item.path.parent.name not in ("recipes", "tools"))


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Keep the tests out of the user's cache folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def svmhtk(capfdbinary, tmp_path, monkeypatch):
    """Run a command inside an empty folder, and check its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        capfdbinary.readouterr()
        code = main([str(argument) for argument in arguments])
        out, err = (text.decode(errors="replace") for text in capfdbinary.readouterr())
        if sys.platform == "win32":
            err = err.replace("\\", "/").replace("Path not found", "No such file")
            err = err.replace("Invalid name", "Not a directory")
        assert code == status, err
        return SimpleNamespace(out=out, err=err)

    return run


@pytest.fixture
def refused(svmhtk, tmp_path):
    """Run a command on bad input: one line that has every phrase, exit 1, no new file."""

    def run(arguments, *phrases):
        before = set(tmp_path.rglob("*"))
        result = svmhtk(*arguments, status=1)
        assert len(result.err.splitlines()) == 1, result.err
        for phrase in phrases:
            assert phrase in result.err
        assert set(tmp_path.rglob("*")) == before

    return run


@pytest.fixture
def write(tmp_path):
    def write(name, contents):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return str(path)

    return write


@pytest.fixture(params=instruction_sets.available())
def simd(request, monkeypatch):
    monkeypatch.setenv("SVMHTK_SIMD", request.param)
    return request.param


@pytest.fixture(scope="session")
def an4():
    if not os.environ.get("SVMHTK_AN4"):
        pytest.skip("set SVMHTK_AN4 to the AN4 corpus folder")
    return Path(os.environ["SVMHTK_AN4"]).resolve()


@pytest.fixture(scope="session")
def libri5():
    if not os.environ.get("SVMHTK_LIBRI5"):
        pytest.skip("set SVMHTK_LIBRI5 to the libri5 corpus folder")
    return Path(os.environ["SVMHTK_LIBRI5"]).resolve()


@pytest.fixture(scope="session")
def timit():
    if not os.environ.get("SVMHTK_TIMIT"):
        pytest.skip("set SVMHTK_TIMIT to a folder with corpus/ and the TextGrids of reference/")
    return Path(os.environ["SVMHTK_TIMIT"]).resolve()


@pytest.fixture(scope="session")
def voxangeles():
    if not os.environ.get("SVMHTK_VOXANGELES"):
        pytest.skip("set SVMHTK_VOXANGELES to a folder with corpus/, reference/ and dict")
    return Path(os.environ["SVMHTK_VOXANGELES"]).resolve()


@pytest.fixture(scope="session")
def uci():
    if not os.environ.get("SVMHTK_UCI"):
        pytest.skip("set SVMHTK_UCI to the folder of letter-recognition.data and abalone.data")
    return Path(os.environ["SVMHTK_UCI"]).resolve()


@pytest.fixture(scope="session")
def script_environment():
    """Lets the shell scripts in tools/ find the svmhtk under test."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return os.environ | {"PATH": path, "PYTHON": sys.executable}


@pytest.fixture(scope="session")
def train(tmp_path_factory):
    """Train real LIBSVM on seeded clusters. The result has fresh frames from them too."""

    def train(options="-b 1", labels=(3, 1, 4, 2), dimension=7, shift=0.0, zeros=0.0, size=30):
        rng = np.random.default_rng(len(labels) + dimension)
        centres = 1.2 * rng.normal(size=(len(labels), dimension))

        def sample(clusters, rng=rng):
            x = centres[clusters] + rng.normal(size=(len(clusters), dimension)) + shift
            return np.float32(x * (rng.random(x.shape) >= zeros)).astype(float)

        def speak(spoken):
            """The noise is seeded by what is said, so the order of the tests changes nothing."""
            clusters = [labels.index(label) for label in spoken]
            return sample(clusters, np.random.default_rng(clusters))

        clusters = np.tile(np.arange(len(labels)), size)
        rows = [{i: v for i, v in enumerate(row, 1) if v} for row in sample(clusters).tolist()]
        path = tmp_path_factory.mktemp("svm") / "libsvm.model"
        C_LIBRARY.srand(1)  # or the folds for -b 1 would depend on the tests before
        model = svmutil.svm_train([labels[own] for own in clusters], rows, f"-q {options}")
        svmutil.svm_save_model(str(path), model)
        return SimpleNamespace(
            path=path,
            plain=oracles.parse_libsvm(path, dimension),
            libsvm=svmutil.svm_load_model(str(path)),
            frames=sample(rng.integers(len(labels), size=150)),
            speak=speak,
        )

    return train


@pytest.fixture(scope="session")
def small_svm(train):
    return train()


@pytest.fixture
def small(small_svm, svmhtk, write):
    """In the working folder: a converted ``model`` of 4 classes and features ``a.fea``."""
    write("classes", "a_s2\na_s3\nb_s2\nb_s3\n")
    write("priors", "a_s2 10\na_s3 20\nb_s2 30\nb_s3 40\n")
    options = "-o model --classes classes --no-scaling --priors priors"
    svmhtk("convert", small_svm.path, *options.split())
    oracles.write_htk("a.fea", small_svm.frames)
    return small_svm


@pytest.fixture(scope="session")
def digits_svm(train):
    """54 classes, labelled by their lines in the reference task's class list but shuffled."""
    labels = tuple(np.random.default_rng(0).permutation(54).tolist())
    return train("", tuple(label + 1 for label in labels), dimension=20, size=8)


@pytest.fixture
def digits(digits_svm, svmhtk, write):
    """In the working folder: a ``model`` with the reference task's HMMs and ``digits.scp``."""
    task = oracles.TASK
    hmms = ["--classes", task / "classes", "-H", task / "hmmdefs", "--hmmlist", task / "hmmlist"]
    svmhtk("convert", digits_svm.path, "-o", "model", "--no-scaling", "--penalty", -1.5, *hmms)
    classes = (task / "classes").read_text().split()
    for name, phones in (("one", "sil u n o d o s sil"), ("two", "sil o tS o sil t r e s sil")):
        states = [f"{phone}_s{state}" for phone in phones.split() for state in (2, 3, 4)]
        labels = np.repeat([classes.index(state) + 1 for state in states], 3)
        oracles.write_htk(f"{name}.fea", digits_svm.speak(labels))
    write("digits.scp", "one.fea\ntwo.fea\n")
    return digits_svm
