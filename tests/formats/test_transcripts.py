"""Each kind of transcript gives its speakers, times and text, and prose loses no words."""

import json

import pytest
from helpers.textgrids import short_textgrid
from oracles import ROOT

from svmhtk import SvmhtkError
from svmhtk.formats.transcripts.cues import Media
from svmhtk.formats.transcripts.reading import read_transcript

SAMPLES = ROOT / "tests/transcripts"
BOAT, CAFE, YES = "The little boat.", "To the café?", "Yes, there."
OVERLAPPING = [("Ana", (0.5, 2), BOAT), ("Bo", (1.25, 4), CAFE)]


def rows_of(path, seconds=10, tiers=()):
    transcript = read_transcript(str(path), Media("talk.wav", seconds, 16000), tiers)
    return [(own.tier, own.times, own.text) for own in transcript.utterances]


@pytest.fixture
def read(write):
    return lambda name, text, **options: rows_of(write(name, text), **options)


def srt(*cues):
    return "".join(
        f"{number}\n00:00:{start:06.3f} --> 00:00:{end:06.3f}\n{text}\n\n"
        for number, (start, end, text) in enumerate(cues, start=1)
    )


@pytest.mark.parametrize(
    ("name", "is_sequential", "wanted"),
    [
        ("talk.srt", True, [
            ("ANA", (0.5, 2), "The little boat\ndrifted past."), ("speech", (2.5, 4), "Where to?"),
            ("BO", (2.5, 4), "The café, in"), ("BO", (4.5, 6), "1984"),
        ]),
        ("talk.vtt", True, [
            ("Ana", (0.5, 2), "The little boat"),
            ("Bo", (2.5, 4), "Fish & chips <unk> at the café"),
        ]),
        ("whisper.json", True, [
            ("SPEAKER_00", (0.5, 2), BOAT), ("SPEAKER_01", (2.5, 4), "Where to?"),
        ]),
        ("whisper.tsv", True, [(None, (0.5, 2), BOAT), (None, (2.5, 4), CAFE)]),
        ("fave.txt", False, [OVERLAPPING[0], ("Ana", (4.5, 6), YES), OVERLAPPING[1]]),
        ("audacity.txt", True, [
            (None, (0.5, 2), BOAT), (None, (2.5, 4.5), CAFE), (None, (4.5, 6), YES),
        ]),
        ("phrases.lab", True, [
            (None, (0.5, 2), "the little boat"), (None, (2.5, 4), "drifted past"),
        ]),
        ("timit.txt", True, [(None, (0, 10), BOAT)]),
        ("stamped.txt", True, [
            ("Ana", (1, 4), "The little boat\ndrifted past."), ("Bo", (1, 4), "Where to?"),
            ("Ana", (4, 6.5), "To the café."),
        ]),
        ("talk.eaf", False, OVERLAPPING),
        ("chronological.TextGrid", False, OVERLAPPING),
        ("binary.TextGrid", False, [OVERLAPPING[0], ("Bo", (1.25, 4), f"{CAFE} 𠮷")]),
    ],
)  # fmt: skip
def test_samples(name, is_sequential, wanted):
    assert rows_of(SAMPLES / name) == wanted
    transcript = read_transcript(str(SAMPLES / name), Media("talk.wav", 10, 16000))
    assert transcript.is_sequential == is_sequential


@pytest.mark.parametrize(
    "text",
    [
        "He said: come here\nShe said: no\n", "Note: it floats.\nWarning: it leaks.\n",
        "Beware: the dog", "HE SAID: COME HERE", "Step 1: mix\nStep 2: bake",
        "8:00 is too early", "8:00 is too early\n9:30 is better", "0:05 pm is no time",
        "We met at 0:05\nand left", "John 3:16\nFor God so loved", "See John (3:16) for that",
        "0:03\n0:07", "1 2 3 go", "1 2 3\n4 5 6\n7 8 9", "1\t2\t3\n4\t5\t6", "0 1 2 3 4",
        "1, 2, 3, go\n4, 5, 6, stop", "1 2 buckle my shoe\n3 4 shut the door",
        "1984 1985 were good years", "1200 3400 5600\n7000 9000 100", "1.5 2.5 and so on",
        "他说\uff1a你好\n她说\uff1a再见", "1\t2\t3\tgo",
        "It was late.\nThe sign read thus.\nLondon: ten miles.\nWe walked on.",
    ],
)  # fmt: skip
@pytest.mark.parametrize("name", ["a.txt", "a.lab"])
def test_prose_is_left_as_it_is(read, name, text):
    assert read(name, text) == [(None, None, text)]


@pytest.mark.parametrize(
    ("text", "names", "times"),
    [
        ("Ana: a b\nBo: c d", ["Ana", "Bo"], None),
        ("ana: a b\nbo: c d", ["ana", "bo"], None),
        ("Ana:\na b\n\nBo:\nc d", ["Ana", "Bo"], None),
        ("**Dr. de la Cruz:** a b\nBo (laughing): c d", ["Dr. de la Cruz", "Bo"], None),
        ("[SPEAKER_00]: a b\n[SPEAKER_01]: c d", ["SPEAKER_00", "SPEAKER_01"], None),
        ("[00:05] Ana: a b\n[00:02] Bo: c d", ["Ana", "Bo"], None),  # which run backwards
        ("Speaker 1  0:01\na b\n\nBo Li  0:04\nc d\n\nTranscribed by https://otter.ai",
         ["Speaker 1", "Bo Li"], [(1, 4), (4, 10)]),
        ("00:00:01 Speaker 1\na b\n00:00:04 Speaker 2\nc d",
         ["Speaker 1", "Speaker 2"], [(1, 4), (4, 10)]),
        ("Ana:  00:01  a b\nBo: [0:04] c d", ["Ana", "Bo"], [(1, 4), (4, 10)]),
        ("I: a b #00:00:05-2#\n\nB: c d #00:00:08-0#", ["I", "B"], [(0, 5.2), (5.2, 8)]),
        ("[00:00.000 --> 00:04.000]  a b\n[00:05.000 --> 00:08.000]  c d", None, [(0, 4), (5, 8)]),
        ("[0.00s -> 4.00s] a b\n[5.00s -> 8.00s] c d", None, [(0, 4), (5, 8)]),
        ("(0:01) a b (0:04) c d", None, [(1, 4), (4, 10)]),
        ("00:00:02.5 - a b\n00:01:02.5 - c d", None, [(2.5, 62.5), (62.5, 62.5)]),
        ("0:01\na b\n0:04\nc d", None, [(1, 4), (4, 10)]),
        ("0.5 2.0 a b\n2.5 4 c d", None, [(0.5, 2), (2.5, 4)]),
        ("Jose\u0301: a b\nJOSÉ: c d", ["Jose\u0301", "Jose\u0301"], None),
        ("张三\uff1aa b\n李四\uff1ac d", ["张三", "李四"], None),
        ("1\t1\t5E-01\t2\ta b\n2\t2\t2.5\t4\tc d", ["1", "2"], [(0.5, 2), (2.5, 4)]),
        ("A\t\t0.5\t2\t1.5\ta b\nB\t\t2.5\t4\t1.5\tc d", ["A", "B"], [(0.5, 2), (2.5, 4)]),
        ("0.5\t2\tA\ta b\n2.5\t4\tB\tc d", ["A", "B"], [(0.5, 2), (2.5, 4)]),
        ("0.5\t2\tA: a b\n2.5\t4\tB: c d", ["A", "B"], [(0.5, 2), (2.5, 4)]),
        ("0 2 a b\n2 4 c d", None, [(0, 2), (2, 4)]),
        ("0,500000\t2,000000\ta b\n2,500000\t4,000000\tc d", None, [(0.5, 2), (2.5, 4)]),
        ('Title\nSpeaker;Start;End;Text\nAna;0,5;2;"a b"\n;;;\nBo;2,5;4;c d',
         ["Ana", "Bo"], [(0.5, 2), (2.5, 4)]),
        (srt((0.5, 2, "a b"), (2.5, 4, "c d")), None, [(0.5, 2), (2.5, 4)]),
    ],
)  # fmt: skip
def test_names_and_times_in_text(read, text, names, times):
    wanted = zip(names or [None, None], times or [None, None], ["a b", "c d"], strict=True)
    assert read("a.txt", text) == list(wanted)


@pytest.mark.parametrize("text", ["8:00 is too early\n9:30 is better", "John 3:16\nFor God"])
def test_spoken_times_that_a_long_recording_could_have(read, text):
    assert read("a.txt", text, seconds=3600) == [(None, None, text)]


def test_a_word_before_a_stamp_is_no_name(read):
    found = read("a.txt", "Yeah [0:02]\nRight [0:04]\n8:00 it is [0:06]", seconds=600)
    assert [text for *_, text in found] == ["Yeah", "Right", "8:00 it is"]


def test_a_dialogue_keeps_its_prose(read):
    text = "0:01 Ana: a b\n8:00 is too early\nNote: c\n0:04 Bo: He said: d"
    assert read("a.txt", text, seconds=600) == [
        ("Ana", (1, 4), "a b\n8:00 is too early\nNote: c"),
        ("Bo", (4, 600), "He said: d"),
    ]
    assert read("a.txt", "INTERVIEWER: a b") == [("INTERVIEWER", None, "a b")]


@pytest.mark.parametrize(
    "text",
    [
        "0 2000000 the\n2000000 2000000\n2000000 9000000 boat",
        "0\t2000000\tthe -71.5\n2000000\t9000000\tboat -80.2",
        "0 1000000 dh -3.5 the\n1000000 2000000 ah -4.0\n2000000 9000000 b -9.1 boat",
    ],
)
def test_htk_labels_of_words_are_one_text(read, text):
    assert read("a.lab", text) == [(None, None, "the boat")]


def test_words_with_times_are_joined_between_pauses(read):
    words = [(0.5, 0.7, "a"), (0.7, 1.0, "b"), (2.0, 2.3, "c"), (2.4, 2.6, "d")]
    wanted = [(None, (0.5, 1), "a b"), (None, (2, 2.6), "c d")]
    assert read("a.txt", "".join(f"{a}\t{b}\t{word}\n" for a, b, word in words)) == wanted
    listed = [{"word": word, "start": start, "end": end} for start, end, word in words]
    assert read("a.json", json.dumps({"text": "a b c d", "words": listed})) == wanted


def test_labels_that_are_digits_or_empty(read):
    assert read("a.txt", "0.500000\t2.000000\t7\n") == [(None, (0.5, 2), "7")]
    assert read("a.txt", "0.500000\t2.000000\t\n") == [(None, None, "")]


def test_the_tokens_of_whisper_cpp(read):
    tokens = [(0, 300, " The"), (300, 500, " har"), (500, 800, "bour"), (800, 800, ".")]
    listed = [{"offsets": {"from": a, "to": b}, "text": text} for a, b, text in tokens]
    assert read("a.json", json.dumps({"transcription": listed})) == [
        (None, (0, 0.8), "The harbour.")
    ]


def test_rolling_captions_give_each_line_once(read):
    cues = [(0, 2, " \na<00:00:01.000><c> b</c>"), (2, 2.01, "a b\n "), (2.01, 4, "a b\nc d")]
    cues += [(4, 4.01, "c d\n "), (4.01, 6, "c d\nc d")]
    found = read("a.vtt", "WEBVTT\n\n" + srt(*cues))
    assert found == [(None, (0, 2), "a b"), (None, (2.01, 4), "c d"), (None, (4.01, 6), "c d")]
    chorus = srt((0, 2, "a b"), (2, 4, "a b"), (4, 6, "a b\n-5 degrees"))
    assert [text for *_, text in read("a.srt", chorus)] == ["a b", "a b", "a b\n-5 degrees"]


def test_subtitles_that_players_forgive(read):
    text = (
        "\n0:00:01.5 --> 0:00:02\n&gt;&gt; a b >> c d\n\ne --> f\n\n00:00:03,000-->00:00:04,000\n7"
    )
    wanted = [(None, (1.5, 2), "a b"), (None, (1.5, 2), "c d\ne --> f"), (None, (3, 4), "7")]
    assert read("a.srt", text) == wanted


def test_cues_that_overlap_go_to_tiers_that_do_not(read):
    found = read("a.srt", srt((0, 4.1, "a b"), (1, 3, "c d"), (4, 6, "e f")))
    assert found == [
        ("speech", (0, 4), "a b"),
        ("speech", (4, 6), "e f"),
        ("speech+", (1, 3), "c d"),
    ]


def grid(*names):
    labels = {name: "a b" if name[0].isupper() or "utter" in name else "a" for name in names}
    return short_textgrid(10, {name: [(0, 10, label)] for name, label in labels.items()})


@pytest.mark.parametrize(
    ("names", "patterns", "wanted"),
    [
        (["Ana", "Notes", "Free translation", "Bo_gloss", "Phone"], [], ["Ana", "Phone"]),
        (["Ana", "Notes"], ["N*"], ["Notes"]),
        (["words", "phones", "utterances", "doubts", "vowels"], [], [None]),
        (["a - words", "a - phones", "a - utterances", "b - utterances"], [], ["a", "b"]),
        (["a - words", "a - phones", "a - utterances", "b - utterances"], ["a*"], ["a"]),
        (["Ana", "word", "phone"], [], ["Ana"]),
        (["words", "phones"], ["words"], ["words"]),
        (["words"], [], ["words"]),
    ],
)
def test_which_tiers_are_speech(read, names, patterns, wanted):
    assert [tier for tier, *_ in read("a.TextGrid", grid(*names), tiers=patterns)] == wanted


def test_speakers_and_dependent_tiers_can_be_chosen():
    assert rows_of(SAMPLES / "talk.eaf", tiers=["Bo"]) == OVERLAPPING[1:]
    assert rows_of(SAMPLES / "talk.eaf", tiers=["Spanish"]) == [
        ("Spanish", (0.5, 2), "El barquito")
    ]
    assert rows_of(SAMPLES / "stamped.txt", tiers=["B?"]) == [("Bo", (1, 4), "Where to?")]
    with pytest.raises(SvmhtkError, match="named 'Cy', found 'Ana', 'Bo'"):
        rows_of(SAMPLES / "stamped.txt", tiers=["Cy"])


@pytest.mark.parametrize(
    ("seconds", "times"),
    [(3, (0.5, 2.5)), (4.5, (2, 4)), (60, (2, 4)), (2, (0.5, 2.5)), (4.2, (2, 4))],
)
def test_a_textgrid_that_starts_late(read, seconds, times):
    text = short_textgrid(4.5, {"A": [(2, 4, "a b")]}).replace("\n0\n", "\n1.5\n")
    assert read("a.TextGrid", text, seconds=seconds) == [("A", times, "a b")]


@pytest.mark.parametrize(
    ("name", "text", "phrase"),
    [
        ("a.TextGrid", grid("phone", "word"), "found an alignment"),
        ("a.TextGrid", grid("ort-MAU", "kan-MAU", "mAU"), "found an alignment"),
        ("a.TextGrid", grid("Notes"), "only notes.*'Notes'"),
        ("a.json", '{"gain": 3}', "Whisper's JSON.*another kind"),
        ("a.json", '{"segments": [{"text": "a", "start": NaN}]}', "segment 1"),
        ("a.json", "{\n,}", "a.json:2"),
        ("a.srt", srt((1, 2, "a"), (3, 4, "b")).replace("04.000", "x"), "a.srt:6"),
        ("a.srt", srt((2, 1, "a")), "a.srt:2"),
        ("a.srt", srt((1, 2, "café")).encode("latin-1"), "UTF-8"),
        ("a.txt", "A\tAna\t0.5\t2\ta\nA\tAna\t2.5\t\tb", "a.txt:2.*columns 3 and 4"),
        ("a.txt", "A\tAna\tn/a\t2\ta\nA\tAna\t2.5\t4\tb", "a.txt:1.*columns 3 and 4"),
        ("a.tsv", "x\ty\n1\t2", "another kind"),
        ("a.eaf", '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "DOCTYPE"),
        ("a.eaf", "<a>\n<b></a>", "line 2"),
    ],
)
def test_what_cannot_be_read_is_named(read, name, text, phrase):
    with pytest.raises(SvmhtkError, match=phrase):
        read(name, text)
