"""The two ways to name speakers."""

import pytest

from svmhtk.corpus.speakers import SpeakerMask, SpeakerTable
from svmhtk.errors import SvmhtkError
from svmhtk.formats.script import Entry


def entry(name):
    return Entry(name=name, path="elsewhere.wav")


def test_a_file_goes_by_the_name_without_folder_or_extension(write):
    speakers = SpeakerTable.read(write("s", "\ufeffu1 ann\r\n\r\nu.2\tbo \r\nmy take ann\nu1 ann"))
    names = ["a/u1.wav", "u.2.flac", "b/my take.wav"]
    assert [speakers.of(entry(name)) for name in names] == ["ann", "bo", "ann"]
    with pytest.raises(SvmhtkError, match=r"u3\.wav: expected a line for 'u3'"):
        speakers.of(entry("u3.wav"))


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("u1\n", "s:1: expected 'utterance"),
        ("u a\nu b", "s:2: expected one"),
        ("\n", "an empty file"),
    ],
)
def test_a_bad_file_is_refused(write, text, complaint):
    with pytest.raises(SvmhtkError, match=complaint):
        SpeakerTable.read(write("s", text))


@pytest.mark.parametrize(
    ("mask", "speaker"),
    [("*/%%%%/*", "fash"), ("*-%%%%-?.sph", "fash"), ("%%%-*", "an4"), ("*-%*-%", "fb")],
)
def test_masks(mask, speaker):
    assert SpeakerMask(mask).of(entry("data/fash/an4-fash-b.sph")) == speaker


def test_a_name_that_the_mask_does_not_fit():
    with pytest.raises(SvmhtkError, match="--speaker-mask %%_"):
        SpeakerMask("%%_*").of(entry("abc_1.wav"))
