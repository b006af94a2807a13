"""Which files of a folder make a corpus, and the turns that they give."""

import io
import logging
import os
import unicodedata

import av
import numpy as np
import pytest
import soundfile
from helpers.textgrids import short_textgrid

from svmhtk.corpus.kaldi_folders import read_corpus
from svmhtk.corpus.manifest import manifest_of_folder
from svmhtk.formats.config import NO_CONFIG
from svmhtk.lexicon.pronouncer import Pronouncer
from svmhtk.storage.output_record import OutputRecord

RATE = 8000
SRT = "1\n00:00:00,500 --> 00:00:01,000\n{}\n"


def sound(seconds=2, container="WAV", level=0.0, channels=1):
    file = io.BytesIO()
    soundfile.write(file, np.full((seconds * RATE, channels), level), RATE, format=container)
    return file.getvalue()


@pytest.fixture
def corpus_of(write, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("svmhtk"), "propagate", True)
    caplog.set_level(logging.INFO, "svmhtk")

    def corpus_of(files, **options):
        for name, contents in files.items():
            write(f"corpus/{name}", contents)
        return read_corpus(str(tmp_path / "corpus"), **options)

    return corpus_of


def texts(corpus):
    return {recording.name: recording.turns[0].text for recording in corpus.recordings}


def test_turns_have_hints_segments_and_names_of_their_own(corpus_of):
    text = "[0:01] Ana: a\nBo: b\nAna: c\n[0:05] Bo: d"
    (recording,) = corpus_of({"s/a.wav": sound(channels=2), "s/a.txt": text}).recordings
    assert (recording.channels, recording.is_sequential) == (2, True)
    assert [(turn.speaker, turn.times, turn.entry.segment) for turn in recording.turns] == [
        ("s: Ana", (1, 5), (RATE, 2 * RATE)),
        ("s: Bo", (1, 5), (RATE, 2 * RATE)),
        ("s: Ana", (1, 5), (RATE, 2 * RATE)),
        ("s: Bo", (5, 5), (2 * RATE, 2 * RATE)),
    ]
    assert len({turn.entry.name for turn in recording.turns}) == 4


def test_training_joins_the_turns_that_share_audio(corpus_of, write):
    files = {"a.txt": "Ana: a\nBo: b", "b.txt": "[0:00] Ana: b\nBo: a\n[0:01] Bo: b\n[0:05] Bo: a"}
    corpus = corpus_of(files | {"a.wav": sound(), "b.wav": sound()})
    pronouncer = Pronouncer(write("dict", "a x\nb y\n"))
    manifest = manifest_of_folder(corpus, pronouncer, config=NO_CONFIG, skip_bad=False)
    assert [(own.entry.segment, own.words) for own in manifest.utterances] == [
        (None, ["a", "b"]),
        ((0, RATE), ["b", "a"]),
        ((RATE, 2 * RATE), ["b"]),
    ]


def test_a_tier_of_notes_is_passed_over_and_named(corpus_of, caplog):
    grid = short_textgrid(2, {"Ana": [(0, 2, "a b")], "notes": [(0, 2, "door slams")]})
    files = {"a.wav": sound(), "a.TextGrid": grid}
    assert [turn.tier for turn in corpus_of(files).turns] == ["Ana"]
    assert "'notes'" in caplog.text
    assert [turn.tier for turn in corpus_of(files, tiers=["no*"]).turns] == ["notes"]
    assert "found 'Ana', 'notes'" in corpus_of(files, tiers=["Bo"]).failures[0].message


def test_names_that_are_nearly_the_same(corpus_of, caplog):
    decomposed = unicodedata.normalize("NFD", "José.wav")
    recordings = dict.fromkeys([decomposed, "Take.wav", "b.wav", "c.wav", "d.wav"], sound())
    corpus = corpus_of(
        recordings
        | {"José.txt": "1", "take.TXT": "2", "b.wav.srt": SRT.format(3), "lost.txt": "5"}
        | {"c.en-US.srt": SRT.format(4), "d.en.srt": SRT.format(6), "d.fr.srt": SRT.format(7)}
    )
    assert texts(corpus) == {decomposed: "1", "Take.wav": "2", "b.wav": "3", "c.wav": "4"}
    assert [(name, "one language" in cause) for name, cause in corpus.failures] == [("d.wav", True)]
    assert "no recording of the same name" in caplog.text and "lost.txt" in caplog.text


@pytest.mark.posix("names that differ only in case")
def test_a_second_recording_of_one_name_is_a_copy_or_a_failure(corpus_of, caplog):
    files = {f"{stem}.wav": sound() for stem in "abcd"} | {f"{stem}.txt": "x" for stem in "abcd"}
    files |= {"a.WAV": sound(), "b.WAV": sound(level=0.5)}
    corpus = corpus_of(files | {"c.flac": sound(2, "FLAC"), "d.flac": sound(3, "FLAC")})
    assert list(texts(corpus)) == ["a.wav", "b.wav", "c.wav", "d.wav"]
    assert [name for name, cause in corpus.failures if "rename" in cause] == ["b.WAV", "d.flac"]
    assert "a.WAV" in caplog.text and "c.flac" in caplog.text


def test_which_of_several_transcripts_is_read(corpus_of, tmp_path):
    folder = str(tmp_path / "corpus")
    record = OutputRecord(folder, source=".", overwrites=lambda name: False, is_shared=False)
    record.write("c.srt", SRT.format("output").encode())
    alignment = short_textgrid(2, {"words": [(0, 2, "a")], "phones": [(0, 2, "a")]})
    corpus = corpus_of(
        dict.fromkeys(["a.wav", "b.wav", "c.wav", "d.wav"], sound())
        | {"a.txt": "text", "a.srt": SRT.format("x"), "c.json": '{"text": "JSON"}', "d.json": "{}"}
        | {"b.TextGrid": alignment, "b.srt": SRT.format("SRT"), "b.json": '{"text": "x"}'}
    )
    assert texts(corpus) == {"a.wav": "text", "b.wav": "SRT", "c.wav": "JSON"}
    assert "d.json: expected Whisper's JSON" in corpus.failures[0].message


def test_an_unreadable_folder_is_one_failure(corpus_of, monkeypatch):
    def scandir(path, original=os.scandir):
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", path)
        return original(path)

    monkeypatch.setattr(os, "scandir", scandir)
    corpus = corpus_of({"locked/a.wav": sound(), "open/a.wav": sound(), "open/a.txt": "x"})
    assert texts(corpus) == {"open/a.wav": "x"}
    locked = os.path.join(corpus.root, "locked")
    assert corpus.failures == [("locked", f"{locked}: Permission denied")]


@pytest.mark.parametrize(
    ("extension", "codec", "rate"),
    [
        ("mov", "aac", 8000), ("3gp", "aac", 8000), ("mkv", "flac", 8000), ("caf", "alac", 8000),
        ("wmv", "wmav2", 16000), ("flv", "aac", 16000), ("mpg", "mp2", 16000),
        ("mts", "ac3", 32000), ("ts", "aac", 16000), ("avi", "mp3", 16000),
    ],
)  # fmt: skip
def test_phone_and_video_files(corpus_of, write, extension, codec, rate):
    path = write(f"corpus/a.{extension}", b"")
    with av.open(path, "w", "mpegts" if extension == "mts" else None) as container:
        stream = container.add_stream(codec, rate, layout="mono")
        stream.bit_rate = 32000
        frame = av.AudioFrame.from_ndarray(np.zeros((1, rate), np.int16), "s16", "mono")
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    corpus = corpus_of({"a.txt": "x"})
    assert not corpus.failures
    assert corpus.recordings[0].seconds == pytest.approx(1, abs=0.2)


def test_speakers_of_a_kaldi_directory_can_be_chosen(corpus_of, write):
    files = {"wav.scp": f"r {write('r.wav', sound())}\n", "text": "u a\nv b\n"}
    files |= {"segments": "u r 0 1\nv r 0.5 2\n", "utt2spk": "u ana\nv bo\n"}
    assert [(turn.text, turn.times) for turn in corpus_of(files, tiers=["b*"]).turns] == [
        ("b", (0.5, 2))
    ]
