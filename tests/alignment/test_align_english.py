"""svmhtk align with the bundled model, on speech whose boundaries are known."""

import csv
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from helpers.textgrids import labels, short_textgrid, tiers_of
from oracles import ROOT
from praatio import textgrid

import svmhtk as api
from svmhtk.bundled import model_path

SAMPLES, RATE = soundfile.read(ROOT / "tests/english/books.flac")
SECONDS = len(SAMPLES) / RATE
ENDS = [field.split(":") for field in (ROOT / "tests/english/books.ends").read_text().split()]
TRUTH = np.array([float(end) for _, end in ENDS[:-1]])
TEXT = "\ufeffHe said, \u201cDon\u2019t stop now!\u201d\r\nand bought 21 well-known books.\r\n"
WORDS = ["He", "said", "Don\u2019t", "stop", "now", "and", "bought", "21", "well-known", "books"]


@pytest.fixture
def record(write):
    def record(name, text=TEXT, samples=SAMPLES, rate=RATE, transcript=".txt"):
        path = Path(write(f"corpus/{name}", b""))
        soundfile.write(path, soxr.resample(samples, RATE, rate), rate)
        if text is not None:
            write(path.with_suffix(transcript), text)

    return record


def boundaries(path):
    return np.unique([own[:2] for own in tiers_of(path)["phones"]])


def table(name):
    with open(f"out/{name}.tsv", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def test_words_and_phones_lie_where_they_were_said(svmhtk, record):
    record("a speaker/day 1/it's.wav")
    svmhtk("align", "corpus", "out")
    path = "out/a speaker/day 1/it's.TextGrid"
    tiers = tiers_of(path)
    assert list(tiers) == ["words", "phones"]
    assert labels(tiers["words"]) == WORDS
    assert labels(tiers["phones"])[:5] == ["HH", "IY1", "S", "EH1", "D"]
    assert textgrid.openTextgrid(path, False).maxTimestamp == pytest.approx(SECONDS)
    assert np.abs(TRUTH[:, None] - boundaries(path)).min(axis=1).mean() < 0.015


@pytest.mark.slow
def test_every_form_of_a_recording_gives_the_same_times(svmhtk, record):
    record("plain.wav")
    record("cd.WAV", rate=44100, transcript=".LAB")
    record("odd.flac", rate=22050)
    record("stereo.wav", samples=np.column_stack([SAMPLES, SAMPLES / 2]), rate=48000)
    record("vorbis.ogg", rate=32000)
    record("mpeg.mp3", rate=44100)
    svmhtk("align", "corpus", "out")
    wanted = boundaries("out/plain.TextGrid")
    for name in ("cd", "odd", "stereo"):
        moved = np.abs(wanted[:, None] - boundaries(f"out/{name}.TextGrid")).min(axis=1)
        assert np.mean(moved < 0.0101) >= 0.95, name
    for name in ("vorbis", "mpeg"):  # which change the sound, but must not delay it
        differences = boundaries(f"out/{name}.TextGrid") - wanted[:, None]
        lags = differences[range(len(wanted)), np.abs(differences).argmin(axis=1)]
        assert abs(np.median(lags)) < 0.001 and np.abs(lags).mean() < 0.005, name


@pytest.mark.slow
@pytest.mark.parametrize(("form", "encoding"), [("short", "utf-8-sig"), ("long", "utf-16")])
def test_a_textgrid_of_speakers(svmhtk, record, write, form, encoding):
    said = " ".join(TEXT[1:].split()).replace("\u201c", '"')
    middle, end = round(SECONDS, 3), round(2 * SECONDS, 3)
    tiers = {
        "Zoë": [(0, middle, said), (middle, end, "")],
        "notes only": [(0, end, "")],
        "Bo": [(0, middle, ""), (middle, end, said)],
    }
    text = short_textgrid(end, tiers)
    if form == "long":
        grid = textgrid.openTextgrid(write("grid", text), True)
        grid.save("grid", "long_textgrid", True)
        text = Path("grid").read_text(encoding="utf-8")
    record("talk.wav", text.encode(encoding), np.tile(SAMPLES, 2), transcript=".TextGrid")
    svmhtk("align", "corpus", "out")
    found = tiers_of("out/talk.TextGrid")
    assert list(found)[:4] == ["Zoë - words", "Zoë - phones", "Bo - words", "Bo - phones"]
    assert labels(found["Zoë - words"]) == labels(found["Bo - words"]) == WORDS
    lags = [
        b.start - a.start for a, b in zip(found["Zoë - words"], found["Bo - words"], strict=True)
    ]
    np.testing.assert_allclose(lags, SECONDS, atol=0.021)


@pytest.mark.slow
def test_the_other_formats_agree_with_the_textgrid(svmhtk, record):
    record("s/one two.wav")
    forms = [part for form in ("textgrid", "json", "ctm", "mlf") for part in ("--format", form)]
    svmhtk("align", "corpus", "out", *forms)
    tiers = tiers_of("out/s/one two.TextGrid")
    words = json.loads(Path("out/s/one two.json").read_text(encoding="utf-8"))["words"]
    assert [(w["start"], w["end"], w["text"]) for w in words] == list(map(tuple, tiers["words"]))
    for tier in ("words", "phones"):
        rows = [line.split() for line in Path(f"out/{tier}.ctm").read_text("utf-8").splitlines()]
        assert [(row[0], row[4]) for row in rows] == [("s/one_two", w.label) for w in tiers[tier]]
        assert [float(row[2]) for row in rows] == [own.start for own in tiers[tier]]
    phones = api.read_mlf("out/aligned.mlf")["*/s/one two.lab"]
    assert [own[1:] for own in phones if own.text != "sil"] == [own[:2] for own in tiers["phones"]]
    assert (phones[0].start, phones[-1].end) == (0, pytest.approx(SECONDS))


@pytest.mark.slow
def test_unknown_words_are_listed_and_aligned(svmhtk, record):
    record("plain.wav")
    record("odd.wav", TEXT.replace("bought", "bawght").replace("stop", "止まれ"))
    result = svmhtk("align", "corpus", "out", "--format", "textgrid", "--format", "json")
    assert "lacks 2 words, of which 1 were guessed" in result.err
    unknown = {row["word"]: row for row in table("unknown_words")}
    assert (unknown["bawght"]["aligned_as"], unknown["bawght"]["count"]) == ("guessed", "1")
    assert "bought" not in unknown["bawght"]["near_matches"].split()  # at edit distance 2
    assert (unknown["止まれ"]["aligned_as"], unknown["止まれ"]["phones"]) == ("noise", "spn")
    words = json.loads(Path("out/odd.json").read_text(encoding="utf-8"))["words"]
    assert [words[n]["pronunciation"] for n in (0, 3, 6)] == ["dictionary", "noise", "guessed"]
    plain, odd = (tiers_of(f"out/{name}.TextGrid")["words"] for name in ("plain", "odd"))
    np.testing.assert_allclose([own[:2] for own in odd], [own[:2] for own in plain], atol=0.1)


@pytest.mark.slow
def test_failures_are_named_and_the_rest_go_on(svmhtk, record, write):
    record("right.wav")
    record("wrong.wav", "The quick brown fox jumps over the lazy dog again")
    record("partial.wav", "He said well-known books")
    record("long.wav", TEXT * 40)
    record("empty.wav", " ... \n")
    record("latin.wav", "caf\xe9".encode("latin-1"))
    record("alone.wav", None)
    record("grid.wav", "no grid", transcript=".TextGrid")
    for name in ("broken.wav", "broken.txt", "phone.m4a", ".hidden.wav", "README.txt"):
        write(f"corpus/{name}", "words")
    result = svmhtk("align", "corpus", "out", status=1)
    *failed, partial, right = table("fit")
    assert (partial["file"], right["file"]) == ("partial.wav", "right.wav")
    assert float(partial["fit"]) < float(right["fit"]) < 0
    causes = {
        "alone.wav": "beside it",
        "broken.wav": "readable audio",
        "empty.wav": "words in its transcript",
        "grid.wav": "a TextGrid that Praat saved",
        "latin.wav": "UTF-8",
        "long.wav": "enough speech",
        "phone.m4a": "same name",
        "wrong.wav": "speech that fits",
    }
    assert sorted(row["file"] for row in failed) == list(causes)
    for row in failed:
        assert causes[row["file"]] in row["failure"]
        assert row["failure"] in result.err
    assert sorted(path.stem for path in Path("out").glob("*.TextGrid")) == ["partial", "right"]


@pytest.mark.slow
def test_no_file_of_the_corpus_is_replaced(svmhtk, refused, record):
    record("one.wav")
    svmhtk("align", "corpus", "corpus")
    refused(["align", "corpus", "corpus/."], "one.TextGrid", "apart from the inputs")
    Path("corpus/one.txt").unlink()
    assert "found an alignment" in svmhtk("align", "corpus", "out", status=1).err


@pytest.mark.slow
def test_threads_and_adaptation_keep_the_words(svmhtk, record):
    for number in range(8):  # enough speech to adapt to
        record(f"speaker/{number}.wav")
    for threads in (1, 2):
        svmhtk("align", "corpus", threads, "--threads", threads)
    assert Path("1/speaker/7.TextGrid").read_bytes() == Path("2/speaker/7.TextGrid").read_bytes()
    found = boundaries("1/speaker/7.TextGrid")
    assert np.abs(TRUTH[:, None] - found).min(axis=1).mean() < 0.015


@pytest.mark.slow
def test_quotes_and_formulas_stay_text(svmhtk, record):
    record("=1+1.wav", TEXT.replace("well-known", 'well"known'))
    svmhtk("align", "corpus", "out")
    assert 'well"known' in labels(tiers_of("out/=1+1.TextGrid")["words"])
    assert table("fit")[0]["file"] == " =1+1.wav"


@pytest.mark.skipif(not shutil.which("praat"), reason="praat is not on PATH")
def test_praat_opens_the_textgrid(svmhtk, record, write):
    record("one.wav", TEXT.replace("well-known", 'well"known'))
    svmhtk("align", "corpus", "out")
    script = """
        Read from file: "out/one.TextGrid"
        count = Get number of intervals: 1
        for number to count
            label$ = Get label of interval: 1, number
            appendInfoLine: label$
        endfor
    """
    printed = subprocess.check_output(["praat", "--run", write("script", script)], encoding="utf-8")
    assert printed.split() == [word.replace("-", '"') for word in WORDS]


@pytest.mark.slow
def test_python_gives_the_commands_alignment(svmhtk, record):
    record("one.wav")
    svmhtk("align", "corpus", "out")
    aligner = api.load("english").aligner()
    aligner.align("corpus/one.wav", TEXT).write_textgrid("mine")
    assert Path("mine").read_bytes() == Path("out/one.TextGrid").read_bytes()
    samples, rate = soundfile.read("corpus/one.wav", dtype="int16")
    assert aligner.align(samples, TEXT, rate=rate) == aligner.align("corpus/one.wav", TEXT)


@pytest.mark.slow
def test_the_picture(svmhtk, refused, record):
    record("one.wav")
    svmhtk("align", "corpus", "out")
    plot = ["plot", "out/one.TextGrid", "corpus/one.wav", "-o", "one.svg"]
    svmhtk(*plot, "--seconds", 0, 1)
    picture = Path("one.svg").read_text(encoding="utf-8")
    assert "<!-- said -->" in picture and "<!-- books -->" not in picture
    refused([*plot, "--seconds", 50, 60], "--seconds within")


def test_the_bundled_model_serves_every_verb_unless_a_file_has_its_name(svmhtk, refused, write):
    assert Path(model_path("english")).stat().st_size < 6e6
    assert "low-rank prototypes" in svmhtk("info", "english").out
    recording = ROOT / "tests/english/books.flac"
    svmhtk("score", "english", recording, "-l", "scores", "--resume")
    assert Path("scores/books.sco").exists()
    write("english", "mine")
    refused(["score", "english", recording, "-l", "more"], "english", "an svmhtk model")


def test_wrong_usage(svmhtk, refused, record, write):
    record("one.wav")
    for options in (
        ["--train", "--model", "other"],
        ["--phones", "--language", "es"],
        ["-H", "mmf", "--dict", "dict"],
    ):
        svmhtk("align", "corpus", "out", *options, status=2)
    refused(["align", "absent", "out"], "absent: No such file")
    refused(["align", "corpus/one.wav", "out"], "Not a directory")
    refused(["align", "corpus", "out", "--language", "xx"], "--language: expected the code", "'xx'")
    result = svmhtk("align", "corpus", "out", "--dict", write("dict", "he xyz i\n"), status=1)
    assert "or in IPA or X-SAMPA, found 'xyz' in 'he'" in result.err
