"""What align writes of an alignment, on results that are made by hand."""

import codecs
import csv
import io
import json
import random

import pytest
from helpers.books import BOOKS
from helpers.textgrids import labels, tiers_of

import svmhtk as api
from svmhtk.alignment.output_formats import CORPUS_FILES
from svmhtk.evaluation.alignment_plot import plot_alignment
from svmhtk.formats.aligned_cues import cues_of
from svmhtk.formats.aligned_json import json_lines
from svmhtk.formats.aligned_subtitles import srt_lines, vtt_lines
from svmhtk.formats.aligned_textgrid import textgrid_lines
from svmhtk.formats.alignments import AlignedPhone, AlignedRecording, AlignedTurn, AlignedWord
from svmhtk.formats.doubts import Doubt, DoubtCounts, find_doubts
from svmhtk.formats.spreadsheets import csv_text
from svmhtk.formats.textgrid import read_textgrid
from svmhtk.storage.output import encode_lines, write_lines


def word(typed, start=None, end=None, confidence=1.0, **fields):
    text = typed.strip(",.?!")
    fields = {"pronunciation": "dictionary", "is_annotation": text[0] == "["} | fields
    phones = [] if start is None else [AlignedPhone("@", start, end, confidence)]
    confidence = 0.0 if start is None else confidence
    return AlignedWord(text, start, end, phones, confidence=confidence, typed=f"{typed} ", **fields)


def said(text, start, step=0.25):
    words = enumerate(text.split())
    return [word(typed, start + n * step, start + (n + 1) * step) for n, typed in words]


def unsaid(text):
    return [word(typed) for typed in text.split()]


def turn(words, tier=None, **fields):
    fields.setdefault("text", "".join(word.typed for word in words))
    return AlignedTurn(words=words, tier=tier, speaker=tier or "folder", **fields)


def recording(*turns, name="a.wav", seconds=10.0, **fields):
    return AlignedRecording(name=name, seconds=seconds, turns=turns, **fields)


def corpus_file(name, aligned):
    (file,) = (file for file in CORPUS_FILES if file.name == name)
    return file.joined([encode_lines(file.lines(aligned, "sil"))])


@pytest.fixture
def grid(tmp_path):
    def grid(aligned):
        write_lines(path := str(tmp_path / "a.TextGrid"), textgrid_lines(aligned))
        read_textgrid(path)  # which refuses overlaps, and intervals of no length
        return {name: list(map(tuple, tier)) for name, tier in tiers_of(path).items()}

    return grid


FAULTY = recording(
    turn(
        [
            word("Oh,"),
            word("we", 1.0, 1.5),
            *unsaid("never once"),
            word("went", 1.5, 2.0, 0.25, pronunciation="guessed", stress_guessed=True),
            word("[laughter]"),
            word("there.", 2.0, 2.5, 0.125),
            word("Yes.", 6.0, 6.5, 0.5),
        ]
    ),
    untranscribed=[(3.0, 5.5)],
)
INTERVIEW = recording(
    turn(unsaid("door slams"), "notes", times=(4.0, 5.0)),
    turn(said("Hello, you!", 1.0), "Ana", times=(0.5, 2.0)),
    turn([], "Ana", times=(3.0, 4.0), text="It failed.", has_failed=True),
    turn(said("Far away.", 8.0), "Ana", times=(4.0, 5.0)),
    turn(said("Hi there.", 1.25), "Bo"),
)


def test_doubts_are_runs_of_one_kind():
    assert find_doubts(FAULTY) == [
        Doubt("unspoken", 1.0, 1.0, "Oh", 0.0),
        Doubt("unspoken", 1.5, 1.5, "never once", 0.0),
        Doubt("doubtful", 1.5, 2.5, "went there", 0.125),
        Doubt("untranscribed", 3.0, 5.5),
    ]
    assert DoubtCounts.of(FAULTY.turns[0].words, FAULTY.untranscribed) == (2, 3, 1, 2.5)
    assert corpus_file("doubts.tsv", FAULTY).decode().splitlines()[::3] == [
        "file\tspeaker\tkind\tstart\tend\ttext\tconfidence",
        "a.wav\tfolder\tdoubtful\t1.500\t2.500\twent there\t0.1250",
    ]


def test_a_long_pause_ends_a_run():
    apart = recording(turn([word("a", 0.0, 1.0, 0.1), word("b", 8.0, 9.0, 0.1)]))
    assert [doubt.text for doubt in find_doubts(apart)] == ["a", "b"]


def test_an_unspoken_turn_comes_after_the_turn_before_it():
    turns = turn(said("a b", 1.0), "Ana"), turn(unsaid("c"), "Bo"), turn(said("d", 5.0), "Ana")
    assert find_doubts(recording(*turns, is_sequential=True)) == [
        Doubt("unspoken", 1.5, 1.5, "c", 0.0, "Bo")
    ]


def test_json_has_every_word_in_order():
    whole = json.loads("\n".join(json_lines(FAULTY)))
    assert [word["text"] for word in whole["words"]] == [w.text for w in FAULTY.turns[0].words]
    never, went = whole["words"][2], whole["words"][4]
    assert (never["start"], never["end"], never["phones"]) == (None, None, [])
    assert went["confidence"] == went["phones"][0]["confidence"] == 0.25
    assert [Doubt(**doubt) for doubt in whole["doubts"]] == find_doubts(FAULTY)
    words = json.loads("\n".join(json_lines(INTERVIEW)))["words"]
    assert " ".join(word["text"] for word in words) == "Hello you Hi there door slams Far away"


def test_json_with_a_name_that_is_not_utf_8():
    lines = json_lines(recording(turn([]), name="caf\udce9.wav"))
    assert json.loads(encode_lines(lines))["recording"] == "caf\\xe9.wav"


def test_unspoken_words_show_only_on_the_tier_of_doubts(grid):
    tiers = grid(FAULTY)
    assert list(tiers) == ["words", "phones", "doubts"]
    assert [text for _, _, text in tiers["words"]] == ["we", "went", "there", "Yes"]
    assert tiers["doubts"] == [
        (0.99, 1.01, "unspoken: Oh"),
        (1.49, 1.5, "unspoken: never once"),
        (1.5, 1.51, "unspoken: never once | doubtful: went there"),
        (1.51, 2.5, "doubtful: went there"),
        (3.0, 5.5, "untranscribed"),
    ]
    assert list(grid(recording(turn([*said("a", 1), word("[cough]")])))) == ["words", "phones"]


def test_the_users_utterances_are_kept_after_the_words_and_phones(grid):
    tiers = grid(INTERVIEW)
    assert list(tiers) == [
        *("Ana - words", "Ana - phones", "Bo - words", "Bo - phones"),
        *("notes - utterances", "Ana - utterances", "Bo - utterances", "doubts"),
    ]
    assert tiers["notes - utterances"] == [(4.0, 5.0, "door slams")]
    assert tiers["Ana - utterances"] == [
        (0.5, 2.0, "Hello, you!"),
        (3.0, 4.0, "It failed."),
        (8.0, 8.5, "Far away."),
    ]
    assert tiers["Bo - utterances"] == [(1.25, 1.75, "Hi there.")]
    assert tiers["doubts"] == [(3.99, 4.01, "unspoken (notes): door slams")]
    alone = recording(turn(said("Hi.", 1.0), "Ana", times=(0.0, 99.0)))
    assert grid(alone)["utterances"] == [(0.0, 10.0, "Hi.")]


@pytest.mark.parametrize("seed", range(10))
def test_any_result_gives_valid_tiers_that_lose_no_text(grid, seed):
    rng, turns, reached = random.Random(seed), [], {"Ana": 0.0, "Bo": 0.0}
    for number in range(30):
        tier, words = rng.choice(["Ana", "Bo"]), []
        for _ in range(rng.randrange(3)):
            start = reached[tier] + rng.choice([0, 0, 0.25])
            if start < 6 and rng.random() < 0.6:
                words.append(word("w", start, start + 0.25, rng.random()))
                reached[tier] = start + 0.25
            else:
                words.append(word("w"))
        hint = rng.choice([None, tuple(sorted(rng.randrange(-2, 16) / 2 for _ in range(2)))])
        turns.append(turn(words, tier, text=f"u{number}", times=hint))
    aligned = recording(*turns, seconds=6.0, untranscribed=[(0.0, 0.6), (5.5, 6.0)])
    tiers = grid(aligned)
    for tier in reached:
        texts = " ".join(text for _, _, text in tiers[f"{tier} - utterances"]).split()
        assert sorted(texts) == sorted(turn.text for turn in turns if turn.tier == tier)
        in_order = [placed.word for placed in aligned.in_order if placed.turn.tier == tier]
        assert in_order == aligned.words_of[tier]
    for doubt in find_doubts(aligned):
        middle = (doubt.start + doubt.end) / 2
        shown = [text for start, end, text in tiers["doubts"] if start <= middle <= end]
        assert doubt.kind in shown[0]


def test_the_picture_has_the_new_tiers(grid, tmp_path):
    grid(recording(turn([word("$a_", 1.0, 1.5, 0.1), word("$")], times=(0.5, 2.0))))
    path = str(tmp_path / "a.TextGrid")
    picture = plot_alignment(path, str(BOOKS), seconds=None, file_format="svg").decode()
    for label in ("utterances", "doubts", "$a_ $", "doubtful: $a_"):
        assert f"<!-- {label} -->" in picture


def test_ctm_and_mlf_have_the_spoken_words(tmp_path):
    assert corpus_file("words.ctm", FAULTY).decode().splitlines()[:2] == [
        "a 1 1.0000 0.5000 we 1.0000",
        "a 1 1.5000 0.5000 went 0.2500",
    ]
    (tmp_path / "mlf").write_bytes(corpus_file("aligned.mlf", INTERVIEW))
    entries = api.read_mlf(tmp_path / "mlf")
    assert list(entries) == ["*/a - Ana.lab", "*/a - Bo.lab"]
    assert [label.text for label in entries["*/a - Bo.lab"]] == ["sil", "@", "@", "sil"]


def test_csv_has_a_row_for_each_phone():
    rows = list(csv.DictReader(io.StringIO(corpus_file("phones.csv", FAULTY).decode("ascii"))))
    assert [row["word_number"] for row in rows] == ["2", "5", "7", "8"]
    assert rows[1] == {
        "file": "a.wav",
        "speaker": "folder",
        "word": "went",
        "phone": "'@",
        "start": "1.5000",
        "end": "2.0000",
        "duration": "0.5000",
        "confidence": "0.2500",
        "pronunciation_guessed": "TRUE",
        "stress_guessed": "TRUE",
        "pronunciation": "guessed",
        "word_number": "5",
        "phone_number": "1",
        "word_start": "1.5000",
        "word_end": "2.0000",
        "word_confidence": "0.2500",
    }
    assert rows[0]["pronunciation_guessed"] == rows[0]["stress_guessed"] == "FALSE"
    accented = corpus_file("phones.csv", recording(turn(said("café", 0))))
    assert accented.startswith(codecs.BOM_UTF8 + b"file,")


def test_text_stays_text_in_a_spreadsheet():
    def read_back(text):
        return next(csv.reader([csv_text(text)]))[0]

    converted = "=1+1 +x -ing @ @U 'em TRUE false #N/A 007 1/2 8:00 2: 3.10 1e5 50% $5 (1) 8pm"
    for text in [*converted.split(), "1,000", "3-Mar", "May 5", " =A1", "123456789012"]:
        assert read_back(text) == f"'{text}"
    for text in ["21", "0", "AA1", "E1", "e", "may", "001.wav", "3rd", '"a', "a,b", "a\nb", "it's"]:
        assert read_back(text) == text


def test_the_users_cues_are_retimed():
    aligned = recording(
        turn(said("One. Two.", 1.0), times=(0.0, 3.0), text="One.\n\nTwo."),
        turn([word("[music]")], times=(3.0, 4.0)),
        turn(unsaid("Never read."), times=(4.0, 5.0)),
        turn([word("Oh,"), *said("three", 3661.0)], times=(5.0, 6.0)),
        seconds=4000.0,
    )
    assert "\n".join(srt_lines(aligned)) == (
        "1\n00:00:01,000 --> 00:00:01,500\nOne.\nTwo.\n\n"
        "2\n00:00:03,000 --> 00:00:04,000\n[music]\n\n"
        "3\n01:01:01,000 --> 01:01:01,250\nOh, three\n"
    )


def test_plain_text_is_cut_at_sentences_pauses_and_a_readable_length():
    long = "When all of the others had gone home for the night, "
    long += "she sat down and wrote it all out again."
    words = [
        *said("Ask Mr. Lee.", 0.0),
        *unsaid("Unread. So is this sentence."),
        *(word("Is"), *said("he in?", 1.0), *said("Well,", 1.5), *said("no.", 3.0)),
        *said(long, 4.0),
    ]
    assert [cue[:3] for cue in cues_of(recording(turn(words)))] == [
        (0.0, 0.75, ["Ask Mr. Lee."]),
        (1.0, 1.5, ["he in?"]),
        (1.5, 1.75, ["Well,"]),
        (3.0, 3.25, ["no."]),
        (4.0, 6.75, ["When all of the others had", "gone home for the night,"]),
        (6.75, 9.0, ["she sat down and wrote it all out again."]),
    ]


def test_text_without_punctuation_is_cut_and_keeps_a_swallowed_word():
    words = [*said("la " * 200, 0.0, 0.5), word("the"), *said("la " * 200, 100.0, 0.5)]
    cues = cues_of(recording(turn(words), seconds=200.0))
    assert " ".join(line for cue in cues for line in cue.lines).split() == [w.text for w in words]
    assert all(3 <= cue.end - cue.start <= 7 for cue in cues)


def test_subtitles_name_the_speakers_and_keep_text_from_being_markup():
    typed = r"<i>a</i> & {\an8} --> b < c"
    aligned = recording(
        turn(said("a", 1.0), "A>B", times=(1.0, 2.0), text=typed), turn(said("Hi.", 0.5), "Bo")
    )
    assert "\n".join(vtt_lines(aligned)) == (
        "WEBVTT\n\n00:00:00.500 --> 00:00:00.750\n<v Bo>Hi.\n\n00:00:01.000 --> 00:00:01.250\n"
        "<v A&gt;B>&lt;i&gt;a&lt;/i&gt; &amp; {\\an8} --&gt; b &lt; c\n"
    )
    _, _, first, _, _, _, second, _ = srt_lines(aligned)
    assert (first, second.replace("\u2060", "")) == ("Bo: Hi.", f"A>B: {typed}")
    assert not any(markup in second for markup in ("<i", "</", "{\\", "-->"))


def test_an_alignment_in_python_has_its_doubts_and_three_fields(tmp_path):
    alignment = api.Alignment(FAULTY.turns[0].words, -1.0, 10.0, FAULTY.untranscribed)
    assert alignment[1:] == (-1.0, 10.0)
    assert alignment.doubts == find_doubts(FAULTY)
    alignment.write_textgrid(tmp_path / "grid")
    assert labels(tiers_of(tmp_path / "grid")["doubts"])[-1] == "untranscribed"
