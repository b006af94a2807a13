"""A real cross-word system, against what HTK's own tools gave with it."""

from pathlib import Path

import pytest
import soundfile

from svmhtk.formats.mlf import read_mlf


@pytest.fixture
def system(libri5, write):
    """The options for the triphones, and a way to list some of dev's recordings."""
    recordings = {
        Path(name).stem: libri5 / name for name in (libri5 / "dev.scp").read_text().split()
    }

    def options(names):
        for name in names:  # HTK cannot read Ogg, so it was given 16-bit copies like these
            soundfile.write(f"{name}.wav", *soundfile.read(recordings[name]), subtype="PCM_16")
        script = write("files.scp", "\n".join(f"{name}.wav" for name in names))
        hmms = ["-C", libri5 / "mfcc.conf", "-H", libri5 / "htk/triphones.mmf"]
        return [*hmms, "-S", script, "-l", "*", "-i", "out.mlf"]

    return options


def labels_of(path):
    return {
        Path(entry.name).stem: [
            (label.start, label.end, label.name) for label in entry.transcription[0]
        ]
        for entry in read_mlf(str(path))
    }


def test_alignment_is_hvites(svmhtk, libri5, system, write):
    entries = [line for line in (libri5 / "dict").read_text().splitlines() if "[]" not in line]
    lines = [f"{entry} {pause}" for entry in entries for pause in ("sp", "sil")]
    write("dict", "\n".join([*lines, "SIL [] sil"]))
    theirs = labels_of(libri5 / "htk/hvite_aligned.mlf")
    task = ["-a", "-m", "-b", "SIL", "-C", libri5 / "htk/xword.conf", "-I", libri5 / "dev.mlf"]
    svmhtk("decode", *task, *system(theirs), "dict", libri5 / "htk/tiedlist")
    ours = labels_of("out.mlf")
    same = sum(label in ours[name] for name, labels in theirs.items() for label in labels)
    total = sum(map(len, theirs.values()))
    print(f"{same} of {total} labels have HVite's name, start and end")
    assert same >= 0.995 * total


def test_the_trigram_recognises_a_clear_sentence(svmhtk, libri5, system):
    name = "1089-134686-0009"
    task = ["--lm", libri5 / "trigram.arpa.gz", "-s", 12, "-p", -21, *system([name])]
    svmhtk("decode", *task, libri5 / "dict", libri5 / "htk/tiedlist")
    spoken, heard = (labels_of(path)[name] for path in (libri5 / "dev.mlf", "out.mlf"))
    assert sum(a[2] != b[2] for a, b in zip(spoken, heard, strict=True)) <= 2
