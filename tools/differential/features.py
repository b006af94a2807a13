"""Cases for HCopy and features: audio in several formats, and stored features to convert."""

import io
import struct
from random import Random

import numpy as np
import soundfile
from cases import OUT, Answer, Case, Pair, as_config, as_options, some_of

from svmhtk.formats.kinds import Kind
from svmhtk.formats.parameters import parameters_in

SWITCH: list[object] = ["T", "F"]
FLAGS: dict[str, list[object]] = {
    "-s": [0, 100000, 230000],
    "-e": [500000, 640000, -100000, 9000000],
    "-m": [100000],
    "-t": [40],
    "-O": ["HTK"],
}
ANALYSIS: dict[str, list[object]] = {
    "WINDOWSIZE": [160000.0, 200000.0, 250000.0, 320000.0],
    "ZMEANSOURCE": SWITCH,
    "PREEMCOEF": [0.0, 0.9, 0.97, 1.0],
    "USEHAMMING": SWITCH,
    "USEPOWER": SWITCH,
    "DOUBLEFFT": SWITCH,
    "NUMCHANS": [14, 20, 24, 26],
    "LOFREQ": [-1, 0, 64, 300],
    "HIFREQ": [-1, 3400, 3800],
    "LPCORDER": [13, 16],
    "COMPRESSFACT": [0.25, 0.5],
    "RAWENERGY": SWITCH,
    "ENORMALISE": SWITCH,
    "ESCALE": [0.1, 1.0],
    "SILFLOOR": [10.0, 50.0],
}
CONVERSION: dict[str, list[object]] = {
    "NUMCEPS": [4, 10, 12],
    "CEPLIFTER": [0, 12, 22],
    "CEPSCALE": [1.0, 10.0],
    "DELTAWINDOW": [1, 2, 3],
    "ACCWINDOW": [1, 2, 3],
    "THIRDWINDOW": [1, 2],
    "SIMPLEDIFFS": SWITCH,
    "SAVECOMPRESSED": SWITCH,
    "SAVEWITHCRC": SWITCH,
    "NATURALWRITEORDER": SWITCH,
}


def generate(rng: Random) -> Case:
    settings = some_of(rng, CONVERSION, 0.3)
    values = np.random.default_rng(rng.getrandbits(32))
    differences = rng.choice(["", "", "_D", "_D_A", "_D_A_T"]) + rng.choice(["", "", "_Z"])
    if rng.random() < 0.3:
        source = _stored_features(rng, values, settings, differences)
    else:
        source = _audio(rng, values, settings)
        base = rng.choice(["MFCC", "MFCC", "PLP", "FBANK", "MELSPEC"])
        extras = ["", "_E", "_0", "_E_0"] if base in ("MFCC", "PLP") else ["", "_E"]
        settings |= some_of(rng, ANALYSIS, 0.3)
        settings["TARGETKIND"] = base + rng.choice(extras) + differences
        settings["TARGETRATE"] = rng.choice([50000.0, 100000.0, 100000.0, 125000.0])
    return Case(
        texts={"conf": as_config(settings)},
        binaries={"source": source},
        options=[["-C", "conf"], *as_options(some_of(rng, FLAGS, 0.1))],
        arguments=["source", OUT],
    )


def _audio(rng: Random, values: np.random.Generator, settings: dict[str, object]) -> bytes:
    """Return a tenth of a second of noise that swells, and say in ``settings`` how it is stored."""
    rate = rng.choice([8000, 11025, 16000, 16000, 22050])
    count = rng.randrange(rate // 12, rate // 7)
    noise = values.normal(rng.choice([0, 300]), 2000, count) * np.linspace(0.02, 1, count) ** 2
    samples = (noise + np.roll(noise, 1) * rng.uniform(-0.9, 0.9)).astype(np.int16)
    form = settings["SOURCEFORMAT"] = rng.choice(["WAV", "WAVE", "NIST", "HTK", "NOHEAD"])
    if form == "NOHEAD":
        is_big_endian = rng.random() < 0.5
        settings |= {"SOURCERATE": 1e7 / rate, "BYTEORDER": "NONVAX" if is_big_endian else "VAX"}
        return samples.astype(">i2" if is_big_endian else "<i2").tobytes()
    if form == "WAV" and rng.random() < 0.3:
        samples = np.column_stack([samples, samples[::-1] // 3])
        settings |= some_of(rng, {"STEREOMODE": ["LEFT", "RIGHT"]}, 0.6)
    file = io.BytesIO()
    soundfile.write(file, samples, rate, "PCM_16", format=str(form).removesuffix("E"))
    return file.getvalue()


def _stored_features(
    rng: Random, values: np.random.Generator, settings: dict[str, object], differences: str
) -> bytes:
    base, target = rng.choice(
        [
            ("MFCC", "MFCC"),
            ("USER", "USER"),
            ("FBANK", "MFCC"),
            ("MELSPEC", "FBANK"),
            ("PLP", "PLP"),
        ]
    )
    energy = rng.choice(["", "_E"]) if base != "USER" else ""
    stored = Kind.parse(base + energy + (rng.choice(["", "_D"]) if base == target else ""), "")
    settings["TARGETKIND"] = target + rng.choice(["", energy]) + differences
    width = (rng.choice([13, 20]) + len(stored.extras)) * (1 + stored.differences)
    frames = values.uniform(0.5, 20, (rng.choice([1, 2, 3, 5, 9, 12]), width)).astype(">f4")
    return struct.pack(">iihH", len(frames), 100000, 4 * width, stored.code) + frames.tobytes()


def compare(case: Case, theirs: Answer, ours: Answer) -> str | None:
    if ours.written[:12] != theirs.written[:12] or len(ours.written) != len(theirs.written):
        return f"the header {ours.written[:12].hex(' ')} for {theirs.written[:12].hex(' ')}"
    is_little_endian = "NATURALWRITEORDER = T" in case.texts["conf"]
    wanted, found = (
        parameters_in(io.BytesIO(side.written), OUT, is_little_endian, None).frames
        for side in (theirs, ours)
    )
    # HTK works in float32, so its errors go with the largest value that a sum has had in it.
    error = np.abs(found - wanted).max() / max(10.0, np.abs(wanted).max())
    return f"values that differ by {error:.1g} of the largest" if error > 2e-4 else None


PAIR = Pair("HCopy", "features", generate, compare)
