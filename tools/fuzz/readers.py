"""Each of our readers, with a sound file for it. The files come from the tests' own data."""

import gzip
import io
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from svmhtk.acoustic.storage import load_model
from svmhtk.corpus.speakers import SpeakerTable
from svmhtk.decoding.grammar_compiler import compile_grammar
from svmhtk.errors import SvmhtkError
from svmhtk.evaluation.file_summaries import summarise
from svmhtk.formats import classes, libsvm, script
from svmhtk.formats.arpa import ArpaFile
from svmhtk.formats.audio import open_audio
from svmhtk.formats.config import NO_CONFIG
from svmhtk.formats.dictionary import read_dictionary
from svmhtk.formats.grammar import read_grammar
from svmhtk.formats.hmmlist import read_hmmlist
from svmhtk.formats.mean_var import read_mean_variance
from svmhtk.formats.mlf import read_mlf
from svmhtk.formats.mmf import read_mmf
from svmhtk.formats.model_file import read_model_file, write_model_file
from svmhtk.formats.parameters import read_parameters
from svmhtk.formats.questions import read_questions
from svmhtk.formats.ranges import read_ranges
from svmhtk.formats.slf import read_slf
from svmhtk.formats.tables import read_table
from svmhtk.formats.text import read_text
from svmhtk.formats.textgrid import Interval, Tier, format_textgrid, read_textgrid
from svmhtk.formats.transcripts.cues import Media
from svmhtk.formats.transcripts.reading import read_transcript
from svmhtk.frontend.config_keys import load_config
from svmhtk.frontend.reader import FeatureReader
from svmhtk.lexicon.pronouncer import Pronouncer

TESTS = Path(__file__).parents[2] / "tests"
ARPA = rb"""\data\
ngram 1=4
ngram 2=2

\1-grams:
-99 <s> -0.3
-0.7 </s>
-0.5 a -0.2
-0.6 b

\2-grams:
-0.2 <s> a
-0.4 a b

\end\
"""


class Reader(NamedTuple):
    """A function of a path, and a file that it accepts."""

    name: str
    read: Callable[[str], object]
    sound: bytes
    extension: str = ""  # if the reader goes by that


def all_readers() -> Iterator[Reader]:
    """Yield every reader."""

    def of(name: str) -> bytes:
        return (TESTS / name).read_bytes()

    task, labels = "reference/task", {1: "a", 2: "b"}
    grid = format_textgrid([Tier("one", [Interval('say "a"', 0.5, 1.0)]), Tier("two", [])], 2.0)
    yield Reader("config", _front_end, of("faults/plp/other.conf"))
    yield Reader("dictionary", read_dictionary, of(f"{task}/dict"))
    yield Reader("pronunciations", _variants, b'a(2) AH0 # b\n"c" [d] 0.5 e\n\'f\t1\t0.1\tg h\n')
    yield Reader("word table", _variants, b'word\tcount\tphones\n"a"\t1\tb c\n -d\t2\tspn\n')
    typed = "“$5.50,” 21st a-b [c] 1,000.5 1980s 007… w- l'a's (laughs) 8:05pm 1/2 $7 million 你好"
    yield Reader("typed text", _pronounced, typed.encode())
    yield Reader("grammar", _compiled, b"$a = b | [c] d; /* e */\n( $a < {f} $a g > )\n")
    yield Reader("HMM list", read_hmmlist, b"a\nb-a+c a\nsp\n")
    yield Reader("MMF", lambda path: read_mmf([path]), of("faults/forceout/hmmdefs"))
    yield Reader("MLF", read_mlf, of("faults/forceout/expected.mlf") + b'"*" -> "labels"\n')
    yield Reader(
        "SLF", lambda path: read_slf(path).terminals(), of("reference/expected/nested.slf")
    )
    yield Reader("script", _entries, b'a.mfc b=c.mfc[2,5]\n"d e.wav"\n')
    yield Reader("ARPA", _ngrams, ARPA)
    yield Reader("gzipped ARPA", _ngrams, gzip.compress(ARPA, mtime=0))
    yield Reader("questions", read_questions, b'RO 1 s\nQS "L_a" { a-*,b-* }\nQS R_b {"*+b"}\n')
    yield Reader("speakers", SpeakerTable.read, b"one a\ntwo b\n")
    yield Reader("TextGrid", read_textgrid, "\n".join(grid).encode())
    for sample in sorted((TESTS / "transcripts").iterdir()):
        yield Reader(sample.name, _transcript, sample.read_bytes(), sample.suffix)
    yield Reader("LIBSVM", libsvm.read_libsvm_model, of("faults/libsvm-positive-proba/model"))
    yield Reader("ranges", read_ranges, of("faults/libsvm-constant-last-feature/range"))
    yield Reader("classes", lambda path: classes.read_classes(path, [1, 2]), b"1 a\n2 b\n")
    yield Reader("priors", lambda path: classes.read_priors(path, labels, labels), b"a 3\nb 4\n")
    yield Reader("means", read_mean_variance, b"0 1.5 2\n1 2 3.5\n")
    yield Reader("LIBSVM rows", read_table, of("faults/libsvm-constant-last-feature/data"))
    yield Reader("CSV", read_table, b'class,x,"y"\na,1,2.5\nb,3,4\n')
    yield Reader("features", read_parameters, of("faults/forceout/u.fea"))
    yield Reader("compressed", read_parameters, of("reference/expected/compressed-wide.fea"))
    samples = np.random.default_rng(0).normal(0, 0.1, 1500)
    for container in ("WAV", "AIFF", "AU", "NIST", "RF64", "FLAC", "OGG", "MP3"):
        file = io.BytesIO()
        soundfile.write(file, samples, 16000, format=container)
        yield Reader(container, _samples, file.getvalue())
    for folder in ("format_1/one-vs-one", "format_1/prototypes", "format_2"):
        path = str(TESTS / folder / "model.svmhtk")
        yield Reader(f"model of {folder}", _used, Path(path).read_bytes())
        description = json.dumps(read_model_file(path)[0], indent=1).encode()
        yield Reader(f"description of {folder}", _with_description(path), description)


def _front_end(path: str) -> object:
    return FeatureReader.from_config(load_config([path], tool="HCOPY"))


def _variants(path: str) -> object:
    words = Pronouncer(path)
    return list(map(words.variants, words.spellings))


def _pronounced(path: str) -> object:
    return Pronouncer(str(TESTS / "reference/task/dict"), language="en").read(read_text(path))


def _transcript(path: str) -> object:
    return read_transcript(path, Media("talk.wav", seconds=10, rate=16000))


def _compiled(path: str) -> object:
    return compile_grammar(read_grammar(path))


def _entries(path: str) -> object:
    return [script.parse_entry(*argument) for argument in script.read_script(path)]


def _ngrams(path: str) -> object:
    return ArpaFile.read(path).parse()


def _samples(path: str) -> object:
    with open_audio(path) as audio:
        return list(audio.blocks)


def _used(path: str) -> object:
    """Summarise a model and score with it, since a field may be harmless until it is used."""
    summarise(script.Entry(path, path), NO_CONFIG)
    model = load_model(path)
    frames = np.ones((3, model.input_dimension), np.float32)
    return model.scorer().score(model.projected(frames), path)


def _with_description(model_path: str) -> Callable[[str], object]:
    """Return a reader of JSON that puts it into a model, under a checksum that is right."""
    _, arrays, version = read_model_file(model_path)

    def read(path: str) -> object:
        try:
            description = json.loads(Path(path).read_bytes())
        except (ValueError, RecursionError):
            raise SvmhtkError("no model file could hold this") from None
        write_model_file(f"{path}.svmhtk", description, arrays, version)
        return _used(f"{path}.svmhtk")

    return read
