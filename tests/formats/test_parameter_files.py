import os
from pathlib import Path

import numpy as np
import pytest
from oracles import REFERENCE, write_htk

from svmhtk import SvmhtkError
from svmhtk.formats.kinds import Kind
from svmhtk.formats.parameters import Parameters, read_parameters, write_parameters
from svmhtk.storage.output import atomic_output

EXPECTED = REFERENCE / "expected"


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("checksum", [False, True])
@pytest.mark.parametrize("little_endian", [False, True])
def test_round_trip(tmp_path, compressed, checksum, little_endian):
    frames = np.random.default_rng(0).normal(3, 10, (40, 8)).astype(np.float32)
    frames[:, 2] = -7.25
    original = Parameters(frames, 50000, Kind.parse("mfcc_t_a_d_0", "test"))
    path = str(tmp_path / "x")
    write_parameters(
        path, original, compressed=compressed, checksum=checksum, little_endian=little_endian
    )
    read = read_parameters(path, little_endian)
    assert (str(read.kind), read.period) == ("MFCC_D_A_T_0", 50000)
    assert (np.abs(read.frames - frames) <= compressed * np.ptp(frames, axis=0) / 65534).all()
    assert np.array_equal(read_parameters(path, little_endian, (5, 9)).frames, read.frames[5:9])


@pytest.mark.parametrize("name", ["telephone-wide", "little_endian-wide"])
def test_rewriting_htk_file_gives_its_bytes(tmp_path, name):
    source, little = EXPECTED / f"{name}.fea", "little" in name
    parameters = read_parameters(str(source), little)
    write_parameters(str(tmp_path / "x"), parameters, checksum=True, little_endian=little)
    assert (tmp_path / "x").read_bytes() == source.read_bytes()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-40], "expected 3550 bytes for 68 frames, found 3510"),
        (lambda data: data[:7], "expected 12 bytes, found 7"),
        (lambda data: data[:100] + b"\1\2" + data[102:], "checksum: expected"),
        (lambda data: b"\x7f\xff\xff\xff" + data[4:], "for 2147483647 frames, found 3550"),
        (lambda data: bytes(4) + data[4:], "at least one frame"),
        (lambda data: b"not features at all", "expected an HTK parameter file"),
    ],
)
def test_damaged_files(write, damage, message):
    path = write("x", damage((EXPECTED / "telephone-wide.fea").read_bytes()))
    with pytest.raises(SvmhtkError, match=message):
        read_parameters(path)


def test_wrong_byte_order_names_the_setting():
    with pytest.raises(SvmhtkError, match="NATURALREADORDER = T"):
        read_parameters(str(EXPECTED / "little_endian-wide.fea"))
    with pytest.raises(SvmhtkError, match="NATURALREADORDER = F"):
        read_parameters(str(EXPECTED / "telephone-wide.fea"), little_endian=True)


def test_segments_count_frames_from_the_start_of_the_file(tmp_path):
    frames = np.ones((10, 3))
    frames[7, 1] = np.nan
    path = str(write_htk(tmp_path / "x", frames))
    with pytest.raises(SvmhtkError, match="frame 7, column 1: expected a finite number, found NaN"):
        read_parameters(path, segment=(4, 10))
    with pytest.raises(SvmhtkError, match=r"frames 0 to 9, found \[4,10\]"):
        read_parameters(path, segment=(4, 11))


def test_failed_write_keeps_the_old_file(write, tmp_path):
    path = write("x", "old")
    with pytest.raises(OSError, match="No space") as caught, atomic_output(path) as file:
        file.write(b"new")
        raise OSError(28, "No space left on device")
    assert caught.value.filename == path
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("x", "old")]


@pytest.mark.posix("links for ordinary users")
def test_output_goes_through_links_and_into_devices(write, tmp_path):
    target = write("target", "old")
    (tmp_path / "link").symlink_to(target)
    for path in (tmp_path / "link", os.devnull):
        with atomic_output(str(path)) as file:
            file.write(b"new")
    assert Path(target).read_text() == "new"
    assert Path(os.devnull).is_char_device()
