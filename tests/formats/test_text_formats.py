import math
import random
import re
from pathlib import Path

import numpy as np
import pytest
from helpers.mmfs import MACROS, MODELS
from oracles import REFERENCE, TASK

from svmhtk import SvmhtkError
from svmhtk.corpus.label_finder import LabelIndex
from svmhtk.formats.dictionary import read_dictionary
from svmhtk.formats.grammar import read_grammar
from svmhtk.formats.hmmlist import read_hmmlist
from svmhtk.formats.labels import HtkLabel, format_transcription, read_labels
from svmhtk.formats.mlf import read_mlf
from svmhtk.formats.mmf import read_mmf
from svmhtk.formats.script import Entry, format_entry, mirrored_name, parse_entry, read_script
from svmhtk.formats.slf import Link, read_slf, write_slf
from svmhtk.formats.text import quote, split_fields, unquote
from svmhtk.frontend.config_keys import load_config, lookup
from svmhtk.storage.encoding import from_bytes


def test_any_name_is_read_back_as_written():
    rng = random.Random(0)
    for _ in range(2000):
        name = from_bytes(
            bytes(rng.choices(b"a5.e-'\"\\ \t/\xc3\xb1\xf1\xa0", k=rng.randint(1, 5)))
        )
        for options in ({}, {"always": True}, {"octal": False}):
            spelt = quote(name, **options)
            assert [unquote(f, "") for f in split_fields(f"{spelt} {spelt}")] == [name, name]


def test_names_are_spelt_as_htk_reads_them():
    names = ["año", "'em", "it's", "5", "1st", "a b"]
    assert list(map(quote, names)) == [r"a\303\261o", r"\'em", "it's", '"5"', "1st", '"a b"']


def test_config_precedence_comments_and_includes(write):
    write("base.conf", "hparm:numchans=24 # kept\nNUMCEPS = 10\n")
    first = write("a.conf", '# include the basics\n#include "base.conf"\nTARGETRATE = 1e5\n')
    second = write("b.conf", "NUMCHANS = 30\nNUMCEPS = 11\nHCOPY: NUMCEPS = 5\nUSEPOWER = true")
    config = load_config([first, second])
    assert lookup(config, "NUMCHANS").as_int() == 24
    assert lookup(config, "NUMCEPS").as_int() == 11
    assert lookup(config, "TARGETRATE").as_float() == 100000
    assert lookup(config, "USEPOWER").as_bool() is True


def test_the_four_forms_of_script_entry(write):
    path = write("x.scp", 'a.mfc b\\c.mfc[2,5]\n\nu=d.mfc\n"v w=e f.mfc[0,0]"')
    entries = [parse_entry(*argument) for argument in read_script(path)]
    assert entries == [
        Entry("a.mfc", "a.mfc"),
        Entry("b\\c.mfc", "b\\c.mfc", (2, 6)),
        Entry("u", "d.mfc"),
        Entry("v w", "e f.mfc", (0, 1)),
    ]
    again = write("y.scp", "\n".join(map(format_entry, entries)))
    assert [parse_entry(*argument) for argument in read_script(again)] == entries


@pytest.mark.parametrize("name", ["/a/b/u.mfc", "../../a/b/u.mfc", "./a/x/../b/u"])
def test_mirrored_names_stay_inside_the_folder(name):
    assert mirrored_name(name, "out", "sco") == "out/a/b/u.sco"


def test_label_lines(write):
    path = write("x.lab", "A B C\n0 1e5 s2 -1.5 sil -3 'em\n7 1st\n\n///\n5\n0 10 5 -2\n")
    transcription = read_labels(path)
    assert transcription == [
        [
            HtkLabel("A", auxiliary=(("B", 0), ("C", 0))),
            HtkLabel("s2", 0, 100000, -1.5, (("sil", -3), ("'em", 0))),
            HtkLabel("1st", 7),
        ],
        [HtkLabel("5"), HtkLabel("5", 0, 10, -2)],
    ]
    assert (
        read_labels(write("y.lab", "\n".join(format_transcription(transcription)))) == transcription
    )


def test_mlf_patterns_first_match_wins(write, tmp_path):
    write("flat/v.lab", "FLAT\n")
    write("deep/q/w.lab", "DEEP\n")
    bodies = [("u.lab", "EXACT"), ("x/*.lab", "GLOB"), ("*/u.lab", "ANY"), ("*/?1.lab", "SLASH")]
    text = "#!MLF!#\n" + "".join(f'"{pattern}"\n{word}\n.\n' for pattern, word in bodies)
    text += f'"*" -> "{tmp_path.as_posix()}/flat"\n"*" => "{tmp_path.as_posix()}/deep"\n'
    index = LabelIndex(read_mlf(write("x.mlf", text)))
    expected = {"u.lab": "EXACT", "p/u.lab": "ANY", "x/y/u.lab": "GLOB", "p/a1.lab": "SLASH"}
    for name, word in (expected | {"p/q/v.lab": "FLAT", "p/q/w.lab": "DEEP"}).items():
        assert index.find(name).transcription == [[HtkLabel(word)]]
    assert index.find("a1.lab") is None


def test_dictionary_lines(write):
    text = b"A 0.3 a\nA [x y] .7 e i\nSIL [] sil\n'EM ah m\nNOTHING\nA\\303\\221O n\nA\xd1O 2a\n"
    words = read_dictionary(write("dict", text)).words
    assert {w: [(p.output, p.probability, p.phones) for p in ps] for w, ps in words.items()} == {
        "A": [("A", 0.3, ("a",)), ("x y", 0.7, ("e", "i"))],
        "SIL": [("", 1, ("sil",))],
        "'EM": [("'EM", 1, ("ah", "m"))],
        "NOTHING": [("NOTHING", 1, ())],
        "AÑO": [("AÑO", 1, ("n",))],
        "A\udcd1O": [("A\udcd1O", 1, ("2a",))],
    }


def test_mmf_macros_across_files(write):
    hmm_set = read_mmf([write("macros", MACROS), write("models", MODELS)])
    assert (str(hmm_set.kind), hmm_set.dimension, list(hmm_set.hmms)) == ("MFCC_0", 2, ["a", "b"])
    (state,) = hmm_set.hmms["a"].states
    assert state is hmm_set.hmms["b"].states[0]
    assert [weight for weight, _ in state.mixture] == [0.25, 0.75]
    computed, stored = (gaussian.gconst for _, gaussian in state.mixture)
    assert (computed, stored) == (pytest.approx(2 * math.log(2 * math.pi) + math.log(4)), 9)
    assert hmm_set.hmms["b"].transitions[0].tolist() == [0, 0.8, 0.2]


def test_slf_long_names_link_words_and_base(write):
    text = "# net\nbase=10\nL=2\nN=3\nI=2\nI=0 WORD=A\nI=1 W=!NULL\n"
    text += "J=1 START=0 END=1 W=B language=-1\nJ=0 S=2 E=0 # free\n"
    lattice = read_slf(write("net", text))
    assert [node.word for node in lattice.nodes] == ["A", "B", None]
    assert lattice.links == [Link(2, 0), Link(0, 1, pytest.approx(math.log(0.1)))]
    assert lattice.terminals() == (2, 1)
    plain = read_slf(write("plain", text.replace("base=10", "base=0").replace("-1", "0.5")))
    assert plain.links[1].language == pytest.approx(math.log(0.5))


def test_hvite_lattice_round_trips(tmp_path):
    lattice = read_slf(str(REFERENCE / "expected/utt1.lat"))
    write_slf(str(tmp_path / "x"), lattice)
    again = read_slf(str(tmp_path / "x"))
    assert again.links == lattice.links
    assert [node[:3] for node in again.nodes] == [node[:3] for node in lattice.nodes]


def read_one_mmf(path):
    return read_mmf([path])


def read_one_config(path):
    return load_config([path])


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        (read_one_config, "NUMCHANS 26", ":1: expected .* NAME = value"),
        (read_one_config, "\nHPARMFILTER = 'gunzip -c $'", ":2: HPARMFILTER .* not supported"),
        (read_one_config, "CMEANDIR = means", ":1: CMEANDIR .* not supported"),
        (read_one_config, "ADDDITHER = 1.0", ":1: ADDDITHER .* not supported"),
        (read_one_config, '#include "x"', "nested includes"),
        (read_one_config, "A = 1".encode("utf-16"), "UTF-16"),
        (read_mlf, '"a.lab"\nA\n.\n', ":1: expected #!MLF!#"),
        (read_mlf, '#!MLF!#\n"*/a.lab"\nA\n"*/b.lab"\nB\n.\n', ":4: expected '.' to end"),
        (read_mlf, '#!MLF!#\n"*/a.lab"\nA\n', ":2: .* found the end of the file"),
        (read_mlf, '#!MLF!#\n"*/a.lab"\n0 100\n.', ":3: expected a label after the times"),
        (read_dictionary, "A a\nB 1.5 b\n", r":2: expected .* \(0, 1\], found 1.5"),
        (read_dictionary, "A [A a\n", ":1: expected an output symbol"),
        (read_hmmlist, "a\nb a\na\n", ":3: expected each name once"),
        (read_one_mmf, MODELS, ':1: expected a macro defined earlier, found ~s "quiet"'),
        (read_one_mmf, MACROS.replace("0.75", "0.5"), ":4: .* sum to 1, found 0.75"),
        (read_one_mmf, MACROS.replace("0.9 ", "0.5 "), ":6: .* from state 2 that sum to 1"),
        (read_one_mmf, MACROS.replace("2 3 4", "2 3 0"), ":5: expected positive variances"),
        (read_one_mmf, MACROS.replace("2 1 2<", "3 1 2 3<"), r":5: .* size \(2\), found 3"),
        (read_one_mmf, MACROS.replace("2 1 2<", "2 1 nan<"), ":5: expected finite numbers"),
        (read_one_mmf, MACROS.replace("DIAGC", "FULLC"), "full covariances are not supported"),
        (read_one_mmf, MACROS.replace("INFO> 1 2", "INFO> 2 1 1"), "expected one stream"),
        (read_one_mmf, MACROS[:-8], ":6: expected 9 numbers, found 6"),
        (read_slf, "N=2 L=1\nI=0\nI=1\n", ":1: expected 1 links, found 0"),
        (read_slf, "N=2 L=1\nI=0\nI=1\nJ=0 S=0 E=2\n", ":4: expected E= from 0 to 1, found 2"),
        (read_slf, "N=2 L=1\nI=0\nI=1 W=A\nJ=0 S=0 E=1 W=B\n", ":4: expected the word 'A'"),
        (read_slf, "SUBLAT=x\nN=1 L=1\n", "sub-lattice"),
    ],
)
def test_errors_name_file_line_and_cause(write, reader, text, message):
    path = write("x", text)
    with pytest.raises(SvmhtkError, match=message) as caught:
        reader(path)
    assert str(caught.value).startswith(path)


SAMPLES = [
    (read_one_config, REFERENCE / "config/fbank.conf"),
    (lambda path: list(read_script(path)), TASK / "scores.scp"),
    (read_mlf, REFERENCE / "expected/decode-loop.mlf"),
    (read_dictionary, TASK / "dict"),
    (read_hmmlist, TASK / "trilist"),
    (read_slf, REFERENCE / "expected/loop.slf"),
    (read_grammar, TASK / "nested.gram"),
    (read_one_mmf, MACROS + MODELS),
]


def contents(sample):
    return sample.read_bytes() if isinstance(sample, Path) else sample.encode()


@pytest.mark.parametrize(("reader", "sample"), SAMPLES)
def test_files_as_editors_save_them(write, reader, sample):
    def result(data):
        return re.sub(r"[/\\]x:\d+", "", repr(reader(write("x", data))))

    clean = contents(sample)
    untidy = clean.rstrip().replace(b" ", b" \t").replace(b"\n", b" \r\n\r\n  ")
    assert result(b"\xef\xbb\xbf" + untidy) == result(clean)


@pytest.mark.parametrize(("reader", "sample"), SAMPLES)
def test_mutated_files_raise_only_our_error(write, reader, sample):
    rng, clean, refusals = np.random.default_rng(0), contents(sample), 0
    for _ in range(300):
        data = bytearray(clean)
        for _ in range(rng.integers(1, 4)):
            at = rng.integers(len(data))
            data[at : at + rng.integers(4)] = bytes(
                rng.choice(list(b"0-9e.<>\"'\\=[ \n\xff~$("), 2).tolist()
            )
        try:
            reader(write("x", bytes(data)))
        except SvmhtkError as error:
            refusals += 1
            assert "\n" not in str(error)
    assert refusals
