import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
import soundfile
from oracles import REFERENCE, ROOT, read_htk, write_htk

from svmhtk.formats.parameters import read_parameters
from svmhtk.formats.script import Entry
from svmhtk.frontend.config_keys import load_config
from svmhtk.frontend.reader import FeatureReader

WAV = REFERENCE / "audio/wide.wav"
SAMPLES, RATE = soundfile.read(WAV, dtype="int16")
CODING = "SOURCEFORMAT = WAV\nTARGETRATE = 100000\n"


@pytest.fixture
def extract(svmhtk, write):
    def extract(source, kind="MFCC_E", settings="", out="out"):
        config = write("conf", f"{CODING}TARGETKIND = {kind}\n{settings}")
        svmhtk("features", "-C", config, source, out)
        return read_htk(out)

    return extract


def test_the_papers_front_end(svmhtk):
    svmhtk("features", "-C", ROOT / "htk_configs/mfcc39.conf", WAV, "out")
    ours = read_parameters("out")
    assert (str(ours.kind), ours.period) == ("MFCC_E_D_A", 100000)
    ours.frames[:, :12] -= ours.frames[:, :12].mean(axis=0)
    wanted = read_htk(REFERENCE / "expected/mfcc_e_d_a_z-wide.fea")
    np.testing.assert_allclose(ours.frames, wanted, rtol=0, atol=1e-3)


@pytest.mark.parametrize(
    ("container", "subtype"),
    [
        ("FLAC", "PCM_16"),
        ("NIST", "PCM_16"),
        ("WAV", "PCM_24"),
        ("HTK", "PCM_16"),
        ("AU", "PCM_16"),
    ],
)
def test_containers_give_the_same_features(extract, refused, container, subtype):
    soundfile.write("x", SAMPLES, RATE, subtype, format=container)
    assert np.array_equal(extract("x"), extract(WAV))
    Path("cut").write_bytes(Path("x").read_bytes()[:-3000])
    refused(["features", "-C", "conf", "cut", "new"], "cut", "truncated")


def test_headerless_and_stereo_audio(extract, write):
    wanted = extract(WAV)
    raw = "SOURCEFORMAT = NOHEAD\nSOURCERATE = 625\n"
    assert np.array_equal(
        extract(write("le", SAMPLES.astype("<i2").tobytes()), settings=raw), wanted
    )
    big = write("be", SAMPLES.astype(">i2").tobytes())
    assert np.array_equal(extract(big, settings=raw + "BYTEORDER = NONVAX"), wanted)
    soundfile.write("mean.wav", np.column_stack([SAMPLES + 9, SAMPLES - 9]), RATE)
    assert np.array_equal(extract("mean.wav"), wanted)
    soundfile.write("right.wav", np.column_stack([SAMPLES[::-1], SAMPLES]), RATE)
    assert np.array_equal(extract("right.wav", settings="STEREOMODE = RIGHT"), wanted)


@pytest.mark.parametrize("law", ["ALAW", "ULAW"])
def test_companded_audio_with_and_without_a_header(extract, write, law):
    soundfile.write("law.wav", SAMPLES, RATE, law)
    soundfile.write("law.raw", SAMPLES, RATE, law, format="RAW")
    expanded = soundfile.read("law.wav", dtype="int16")[0]
    header = struct.pack(">iihH", len(expanded), 625, 2, 0)
    wanted = extract(write("htk.wave", header + expanded.astype(">i2").tobytes()))
    assert np.array_equal(extract("law.wav"), wanted)
    assert np.array_equal(
        extract("law.raw", settings=f"SOURCEFORMAT={law}\nSOURCERATE=625"), wanted
    )


def test_digital_silence(extract):
    soundfile.write("zero.wav", np.zeros(1000, np.int16), 8000)
    assert extract("zero.wav").tolist() == [[0] * 12 + [1]] * 10
    assert (extract("zero.wav", settings="ENORMALISE = F")[:, 12] == -1e10).all()


def test_audio_segments_count_samples_inclusively(extract):
    soundfile.write("part.wav", SAMPLES[1000:4969], RATE)
    assert np.array_equal(
        extract(f"{WAV}[1000,4968]", "MFCC_E_D_Z"), extract("part.wav", "MFCC_E_D_Z")
    )


def test_one_frame_against_the_formulas(extract):
    """The settings that no reference case has: DOUBLEFFT, CEPSCALE and no window."""
    settings = "DOUBLEFFT = T\nCEPSCALE = 2\nUSEHAMMING = F\nWINDOWSIZE = 200000\nENORMALISE = F\n"
    x = SAMPLES[1600:1920].astype(float)
    spectrum = np.abs(np.fft.fft(x - 0.97 * np.r_[x[0], x[:-1]], 1024))[1:512]
    mel = 1127 * np.log(1 + np.arange(1, 513) * RATE / 1024 / 700)
    bank = np.log([spectrum @ (1 - abs(mel[:-1] * 21 / mel[-1] - m)).clip(0) for m in range(1, 21)])
    cepstra = [
        (bank @ np.cos(np.pi * i * (np.arange(20) + 0.5) / 20)) * (1 + 11 * np.sin(np.pi * i / 22))
        for i in [*range(1, 13), 0]
    ]
    wanted = np.append(2 * np.sqrt(0.1) * np.array(cepstra), np.log(x @ x))
    np.testing.assert_allclose(extract(WAV, "MFCC_E_0", settings)[10], wanted, rtol=0, atol=1e-4)


@pytest.mark.parametrize(
    ("stored", "target"),
    [
        ("MELSPEC_E", "FBANK_E_D"),
        ("FBANK_E_D", "MFCC_E_D_A_Z"),
        ("MFCC_E_0", "MFCC_0_D_A_T_Z"),
        ("MFCC_E_D_A", "MFCC_D"),
        ("MFCC_0_D", "MFCC_0_D_A"),
    ],
)
def test_conversion_on_load_equals_direct_coding(extract, stored, target):
    extract(WAV, stored, out="stored")
    np.testing.assert_allclose(extract("stored", target), extract(WAV, target), rtol=0, atol=1e-4)


def test_simple_differences_and_suppressed_energy(extract, write):
    ramp = write_htk("ramp", np.arange(6)[:, None] ** 2 * [1, 10], kind=6 + 64)
    deltas = extract(ramp, "MFCC_E_D", "SIMPLEDIFFS = T")
    assert deltas[:, 2].tolist() == [1, 2.25, 4, 6, 5.25, 4]
    config = load_config([write("n.conf", "TARGETKIND = MFCC_E_D_N\nSIMPLEDIFFS = T")])
    loaded = FeatureReader.from_config(config).read(Entry(ramp, ramp))
    assert np.array_equal(loaded.frames, deltas[:, [0, 2, 3]])


@pytest.mark.parametrize(
    ("settings", "phrases"),
    [
        ("", ["wide.wav", "TARGETKIND"]),
        ("TARGETKIND = LPC", ["wide.wav", "found LPC"]),
        ("TARGETKIND = PLP\nNUMCEPS = 13", ["wide.wav", "LPCORDER, 12", "found 13"]),
        ("TARGETKIND = MFCC_Q", ["conf:3", "'MFCC_Q'"]),
        ("TARGETKIND = MFCC_A", ["conf:3", "_D with _A"]),
        ("TARGETKIND = MFCC_E_D_N", ["conf:3", "_N"]),
        ("TARGETKIND = MFCC\nNUMCHANS = 026", ["conf:4", "octal"]),
        ("TARGETKIND = MFCC\nUSEPOWER = maybe", ["conf:4", "T or F", "'maybe'"]),
        ("TARGETKIND = MFCC\nHIFREQ = 9000", ["wide.wav", "8000", "found 9000"]),
        ("TARGETKIND = MFCC\nSOURCERATE = 1250", ["wide.wav", "8000 Hz", "found 16000 Hz"]),
        ("TARGETKIND = MFCC\nWINDOWSIZE = 1e7", ["wide.wav", "16000 samples", "found 11280"]),
        ("TARGETKIND = MFCC\nSOURCEFORMAT = ESPS", ["conf:4", "ESPS"]),
    ],
)
def test_bad_settings(refused, write, settings, phrases):
    refused(["features", "-C", write("conf", CODING + settings), WAV, "out"], *phrases)


def test_impossible_conversion(refused, write):
    arguments = ["features", "-C", write("conf", "TARGETKIND = MFCC_0_D")]
    source = REFERENCE / "expected/telephone-wide.fea"
    refused([*arguments, source, "out"], "expected parameter kind MFCC_D_0", "found MFCC_E")


def test_misspelt_key_is_pointed_out(svmhtk, write):
    config = write("conf", CODING + "TARGETKIND = MFCC\nNUMCHAN = 26\nHREC: TRACE = 1")
    result = svmhtk("features", "-C", config, WAV, "out")
    assert result.err.count("warning") == 1
    assert "did you mean NUMCHANS" in result.err


def test_a_list_goes_on_past_a_bad_file(svmhtk, write):
    pairs = write("pairs", f'"{WAV}" a/1.mfc\nabsent.wav a/2.mfc\n"{WAV}" "a/3 x.mfc"\n')
    result = svmhtk("features", "-C", REFERENCE / "config/defaults.conf", "-S", pairs, status=1)
    assert "absent.wav: No such file" in result.err
    assert "2 done, 1 failed" in result.err
    assert sorted(path.name for path in Path("a").iterdir()) == ["1.mfc", "3 x.mfc"]


def test_a_list_of_recordings_is_not_taken_as_pairs(refused, write):
    for name in ("a.wav", "b.wav"):
        shutil.copy(WAV, name)
    arguments = ["-C", REFERENCE / "config/defaults.conf", "-S", write("list", "a.wav\nb.wav\n")]
    refused(["features", *arguments], "list:2", "b.wav")
    assert Path("b.wav").read_bytes() == WAV.read_bytes()
