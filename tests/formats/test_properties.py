"""Random contents survive each format, and damaged files raise only our own error."""

import signal
import struct
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import soundfile
from helpers.mmfs import MACROS, MODELS, as_binary
from oracles import FORMAT_1, REFERENCE, TASK

from svmhtk import SvmhtkError
from svmhtk.acoustic.storage import load_model
from svmhtk.decoding.grammar_compiler import compile_grammar
from svmhtk.formats import classes, hmmlist, labels, libsvm, mlf, mmf, ranges, script, slf
from svmhtk.formats.dictionary import read_dictionary
from svmhtk.formats.grammar import read_grammar
from svmhtk.formats.kinds import USER
from svmhtk.formats.mean_var import read_mean_variance
from svmhtk.formats.model_file import read_model_file, write_model_file
from svmhtk.formats.parameters import Parameters, read_parameters, write_parameters
from svmhtk.formats.tables import read_table
from svmhtk.frontend.config_keys import load_config
from svmhtk.frontend.reader import FeatureReader
from svmhtk.storage.encoding import from_bytes
from svmhtk.storage.output import write_lines


def names(rng, count, alphabet=b"aB5.e-'\"\\ /\xc3\xb1\xf1=#"):
    found = {}
    while len(found) < count:
        found[from_bytes(bytes(rng.choice(list(alphabet), rng.integers(1, 5)).tolist()))] = None
    return list(found)


def eighths(rng, *shape):
    """Exact in float32 and in three decimals."""
    return rng.integers(-800, 800, shape or None) / 8


def mlf_case(rng):
    def label(name, above):
        start = int(rng.integers(1 << 40))
        return labels.HtkLabel(name, start, start + 7, eighths(rng), ((above, eighths(rng)),))

    written = {
        f"*/{name}.lab": [[label(*names(rng, 2)) for _ in range(3)] for _ in range(2)]
        for name in names(rng, 3)
    }
    entries = (line for pair in written.items() for line in mlf.format_mlf_entry(*pair))
    write_lines("x", [mlf.MLF_HEADER, *entries])
    return written, {entry.pattern: entry.transcription for entry in mlf.read_mlf("x")}


def slf_case(rng):
    nodes = [slf.Node(word, abs(eighths(rng)), 1) for word in [None, *names(rng, 4)]]
    links = [slf.Link(*rng.integers(5, size=2).tolist(), *eighths(rng, 2)) for _ in range(6)]
    slf.write_slf("x", slf.Lattice(nodes, links, header := {"UTTERANCE": names(rng, 1)[0]}))
    read = slf.read_slf("x")
    found = [node._replace(line="") for node in read.nodes], read.links, read.header
    return (nodes, links, {"VERSION": "1.0"} | header), found


def script_case(rng):
    name, path = names(rng, 2, b"aB5. '\\/\xc3\xb1\xf1")
    entries = [script.Entry(name, path, (3, 9)), script.Entry(path, path)]
    write_lines("x", map(script.format_entry, entries))
    return entries, [script.parse_entry(*argument) for argument in script.read_script("x")]


def lists_case(rng):
    first, second, third = words = names(rng, 3)
    hmmlist.write_hmmlist("x", physical := {first: first, second: first, third: third})
    classes.write_classes("y", numbered := dict(zip((7, -2, 0), words, strict=True)))
    listed = {name: entry.physical for name, entry in hmmlist.read_hmmlist("x").items()}
    return (physical, numbered), (listed, classes.read_classes("y", list(numbered)))


def ranges_case(rng):
    extremes = {index: tuple(sorted(rng.normal(size=2).tolist())) for index in (1, 2, 9)}
    ranges.write_ranges("x", written := ranges.Ranges(-1.0, 1.0, extremes))
    return written, ranges.read_ranges("x")


def mmf_case(rng):
    def gaussian():
        return mmf.Gaussian(eighths(rng, 2), 1 + abs(eighths(rng, 2)), eighths(rng))

    def plain(hmm_set):
        return {
            name: [
                hmm.transitions,
                [[s.name, [(w, vars(g)) for w, g in s.mixture]] for s in hmm.states],
            ]
            for name, hmm in hmm_set.hmms.items()
        }

    states = [mmf.State([(0.25, gaussian()), (0.75, gaussian())], name) for name in names(rng, 2)]
    chain = np.eye(4, k=1)
    written = mmf.HmmSet(USER, 2, {name: mmf.Hmm(states, chain) for name in names(rng, 2)})
    mmf.write_mmf("x", written, states)
    return plain(written), plain(mmf.read_mmf(["x"]))


def libsvm_case(rng):
    vectors = np.column_stack([np.zeros(6), rng.normal(size=(6, 4))])
    written = libsvm.LibsvmModel(
        kernel="rbf",
        kernel_parameters={"gamma": rng.random()},
        labels=rng.permutation(9)[:3].tolist(),
        class_sizes=np.array([1, 3, 2]),
        vectors=vectors,
        coefficients=rng.normal(size=(6, 2)),
        rho=rng.normal(size=3),
        sigmoids=rng.normal(size=(2, 3)),
        uses_index_zero=False,
    )
    libsvm.write_libsvm_model("x", written)
    return vars(written), vars(libsvm.read_libsvm_model("x"))


def parameters_case(rng):
    frames = rng.normal(size=rng.integers(1, 9, 2)).astype("f")
    checksum, little = rng.integers(2, size=2).astype(bool).tolist()
    write_parameters("x", Parameters(frames, 12345, USER), checksum=checksum, little_endian=little)
    read = read_parameters("x", little)
    return (frames, 12345, USER), (read.frames, read.period, read.kind)


def model_file_case(rng):
    written = {"classes": names(rng, 3)}, {"a": rng.normal(size=(3, 2)), "b": np.arange(4)}
    write_model_file("x", *written)
    return written, read_model_file("x")[:2]


@pytest.mark.parametrize(
    "case",
    [
        mlf_case,
        slf_case,
        script_case,
        lists_case,
        ranges_case,
        mmf_case,
        libsvm_case,
        parameters_case,
        model_file_case,
    ],
)
def test_round_trips(case, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed in range(100):
        written, read = case(np.random.default_rng(seed))
        np.testing.assert_equal(read, written, err_msg=f"seed {seed}")


@contextmanager
def capped(seconds=20, more_bytes=1 << 30):
    """Processor time and address space: a reader that believes a header fails here."""

    def too_long(*_):
        pytest.fail(f"more than {seconds} s of processor time")

    if not Path("/proc/self/statm").exists():
        pytest.skip("the memory cap needs Linux")
    resource = pytest.importorskip("resource")
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    limits, handler = (
        resource.getrlimit(resource.RLIMIT_AS),
        signal.signal(signal.SIGPROF, too_long),
    )
    resource.setrlimit(resource.RLIMIT_AS, (used + more_bytes, limits[1]))
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, handler)
        resource.setrlimit(resource.RLIMIT_AS, limits)


def read_input(path):
    config = load_config([str(REFERENCE / "config/mfcc_e_d_a_z.conf")])
    return FeatureReader.from_config(config).read(script.Entry(path, path))


def audio(container):
    samples, rate = soundfile.read(REFERENCE / "audio/wide.wav", 1200)
    soundfile.write("sample", samples, rate, format=container)
    return Path("sample")


SVM = (
    "svm_type c_svc\nkernel_type rbf\ngamma 0.5\nnr_class 2\ntotal_sv 2\nrho 0.1\nlabel 1 2\n"
    "nr_sv 1 1\nSV\n1 1:0.5 3:2\n-1 2:1\n"
)
SAMPLES = {
    "features": (read_input, REFERENCE / "expected/mfcc_e_d_a_z-wide.fea"),
    "compressed": (read_parameters, REFERENCE / "expected/compressed-wide.fea"),
    **{container: (read_input, container) for container in ("WAV", "FLAC", "NIST", "AIFF", "AU")},
    "model": (load_model, FORMAT_1 / "model.svmhtk"),
    "binary mmf": (lambda path: mmf.read_mmf([path]), as_binary(MACROS + MODELS)),
    "mmf": (lambda path: mmf.read_mmf([path]), (MACROS + MODELS).encode()),
    "libsvm": (libsvm.read_libsvm_model, SVM.encode()),
    "rows": (read_table, b"1 1:0.5 3:2\n2 2:1\n"),
    "csv": (read_table, b"kind;a;b\nx;1,5;2\ny;3;4\n"),
    "ranges": (ranges.read_ranges, b"x\n-1 1\n1 0 5\n2 -3 4\n"),
    "mean and variance": (read_mean_variance, b"0 1 2\n1 2 3\n"),
    "classes": (lambda path: classes.read_classes(path, [1, 2]), b"1 a\n2 b\n"),
    "slf": (slf.read_slf, TASK / "bigram.slf"),
    "mlf": (mlf.read_mlf, REFERENCE / "expected/decode-loop.mlf"),
    "dictionary": (read_dictionary, TASK / "dict"),
    "grammar": (lambda path: compile_grammar(read_grammar(path)), TASK / "nested.gram"),
    "config": (
        lambda path: FeatureReader.from_config(load_config([path])),
        REFERENCE / "config/fbank.conf",
    ),
}
SPLINTERS = [
    b"",
    b"\0",
    b"\xff\xff\xff\xff",
    b"-",
    b"0",
    b"\n",
    b"1e999",
    b"nan",
    b"2000000000",
    b"9" * 30,
    struct.pack("<i", 2**31 - 1),
    struct.pack(">i", 2**31 - 1),
]


@pytest.mark.parametrize("kind", SAMPLES)
def test_damage_raises_only_our_error(kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    reader, sample = SAMPLES[kind]
    sample = audio(sample) if isinstance(sample, str) else sample
    Path("x").write_bytes(clean := sample.read_bytes() if isinstance(sample, Path) else sample)
    reader("x")
    rng, refusals = np.random.default_rng(0), 0
    with capped():
        for _ in range(300):
            data = bytearray(clean)
            for _ in range(rng.integers(1, 3)):  # headers get the most
                at = rng.integers(min(len(data), rng.choice([64, 256, len(data)])))
                splinter = SPLINTERS[rng.integers(len(SPLINTERS))]
                data[at : at + rng.choice([len(splinter), len(splinter), 1])] = splinter
            Path("x").write_bytes(data[: rng.choice([len(data)] * 9 + [rng.integers(len(data))])])
            try:
                reader("x")
            except SvmhtkError as error:
                refusals += 1
                assert "\n" not in str(error)
    assert refusals


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        (slf.read_slf, "N=2000000000 L=1\nI=0\n", "at most 20000000 nodes"),
        (libsvm.read_libsvm_model, SVM.replace("sv 2", "sv 2000000000"), "at most"),
        (libsvm.read_libsvm_model, SVM.replace("class 2", "class 50000"), "at most"),
        (read_table, "1 2000000000:1\n", "8191"),
        (read_parameters, struct.pack(">iihH", 2**31 - 1, 1, 32000, 9), "truncated"),
        (SAMPLES["grammar"][0], "(" * 5000 + "a" + ")" * 5000, "levels of nesting"),
        (
            SAMPLES["grammar"][0],
            "$v0 = a b;" + "".join(f"$v{n + 1} = $v{n} $v{n};" for n in range(60)) + "($v60)",
            "words once expanded",
        ),
    ],
    ids=range(7),
)
def test_sizes_are_refused_before_memory_is_taken(write, reader, text, message):
    with capped(5, 100 << 20), pytest.raises(SvmhtkError, match=message):
        reader(write("x", text))
