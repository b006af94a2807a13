"""Copies of recordings in simulated conditions."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from svmhtk.corpus.augmentation import CopySettings
from svmhtk.corpus.frame_store import extract_features
from svmhtk.corpus.manifest import Manifest, Utterance
from svmhtk.corpus.simulation.conditions import Condition
from svmhtk.corpus.simulation.rooms import measured_response, simulated_response
from svmhtk.errors import SvmhtkError
from svmhtk.formats.config import Setting
from svmhtk.formats.dictionary import Dictionary
from svmhtk.formats.script import Entry
from svmhtk.frontend.config_keys import load_config
from svmhtk.frontend.reader import FeatureReader
from svmhtk.runtime.resources import Resources
from svmhtk.storage.store import Store

RATE = 16_000


def burst(rate=RATE):
    """One second, of which the middle fifth is loud."""
    samples = np.random.default_rng(0).normal(0, 3, rate).astype(np.float32)
    samples[2 * rate // 5 : 3 * rate // 5] *= 1000
    return samples


def altered(samples, rate=RATE, seed=0, **steps):
    return Condition(**steps).apply(samples, rate, np.random.default_rng(seed))


def decibels(signal, other):
    return 10 * np.log10(np.mean(np.square(signal)) / np.mean(np.square(other)))


@pytest.mark.parametrize("rate", [8000, 16_000, 22_050])
def test_copies_differ_and_depend_on_their_seed_alone(rate):
    settings, samples = CopySettings(conditions=12, seed=3), burst(rate)
    alterations = pickle.loads(pickle.dumps(settings.alterations(5, rate)))
    copies = [alter(samples) for alter in alterations]
    assert len({copy.tobytes() for copy in copies}) == settings.count == 12
    for copy in copies:
        assert copy.dtype == np.float32
        assert np.isfinite(copy).all()
        assert 0.82 < rate / len(copy) < 1.28
    np.testing.assert_array_equal(settings.alterations(5, rate)[2](samples), copies[2])
    assert not np.array_equal(settings.alterations(6, rate)[2](samples), copies[2])
    np.testing.assert_array_equal(samples, burst(rate))


@pytest.mark.parametrize("length", [1, 300])
def test_short_silence_stays_quiet(length):
    for alter in CopySettings(conditions=20).alterations(0, RATE):
        assert np.abs(alter(np.zeros(length, np.float32))).max() < 16  # A-law has no zero


@pytest.mark.parametrize("speed", [0.85, 1.25])
@pytest.mark.parametrize("step", ["room", "microphone", "telephone", "codec"])
def test_nothing_moves_the_speech(speed, step):
    copy = np.abs(altered(burst(), speed=speed, **{step: True}))
    assert np.argmax(copy > 0.2 * copy.max()) / len(copy) == pytest.approx(0.4, abs=0.005)


def test_every_noise_is_at_the_ratio_asked():
    tone = 1000 * np.sin(0.2 * np.arange(4 * RATE, dtype=np.float32))
    for seed in range(20):
        copy = altered(tone, seed=seed, snr=10)
        speech = copy @ tone / (tone @ tone) * tone
        assert decibels(speech, copy - speech) == pytest.approx(10, abs=0.5)


def test_a_telephone_leaves_the_upper_band_empty_and_quantises():
    copy = altered(burst(), telephone=True, law="ULAW", snr=5)
    spectrum = np.abs(np.fft.rfft(copy * np.hanning(len(copy)), RATE))
    assert decibels(spectrum[500:3000], spectrum[4050:]) > 100
    assert len(set(altered(burst(8000), 8000, telephone=True, law="ALAW"))) <= 256


def test_levels_are_clipped_and_a_gate_spares_the_speech():
    loud = altered(5 * burst(), gain=10)
    assert (loud.min(), loud.max()) == (-32768, 32767)
    assert decibels(altered(burst(), gain=-20), burst()) == pytest.approx(-20, abs=0.1)
    copy, ungated = altered(burst(), snr=10, gate=True), altered(burst(), snr=10)
    assert not copy[:4500].any()
    assert not copy[-4500:].any()
    np.testing.assert_array_equal(copy[5000:11_000], ungated[5000:11_000])


def test_a_simulated_room_decays_at_its_rate():
    response = simulated_response(0.6, RATE, np.random.default_rng(0))
    spectra = np.abs(np.fft.rfft(response[1600:8000].reshape(4, -1) * np.hanning(1600)))
    assert decibels(spectra[0, 55:145], spectra[3, 55:145]) == pytest.approx(30, abs=3)
    assert decibels(spectra[0, 400:], spectra[3, 400:]) > 33


def test_measured_rooms_start_at_their_direct_path(tmp_path):
    path, response = str(tmp_path / "room.wav"), np.zeros(96_000)
    response[[3000, 7800]] = 0.5, 0.4
    soundfile.write(path, response, 48_000)
    found = measured_response(path, RATE)
    assert (len(found), sorted(np.argsort(found)[-2:])) == (RATE, [0, 1600])
    click = np.where(np.arange(4000) == 100, 10_000.0, 0.0)
    rngs = map(np.random.default_rng, range(12))
    copies = [Condition(room=True).apply(click, RATE, rng, [path]) for rng in rngs]
    assert sum(np.abs(copy[200:]).argmax() + 200 > 1600 for copy in copies) > 6
    soundfile.write(path, np.zeros(100), 48_000)
    with pytest.raises(SvmhtkError, match=r"room\.wav.*an impulse response.*only silence"):
        measured_response(path, RATE)


def test_the_frame_store_decodes_a_file_once_for_all_its_copies(tmp_path, monkeypatch):
    path, reads, read = str(tmp_path / "a.wav"), [], FeatureReader.read_unconverted
    soundfile.write(path, burst(8000).astype(np.int16), 8000)
    manifest = Manifest(
        utterances=[Utterance(Entry(name="a", path=path), ["A"])],
        dictionary=Dictionary("dict", {}),
        config=load_config([]),
    ).with_default_front_end()
    monkeypatch.setattr(FeatureReader, "read_unconverted", lambda *a: reads.append(a) or read(*a))
    copies, work = CopySettings(speeds=(0.9,), conditions=8), Store(str(tmp_path))
    store = extract_features(manifest, copies, work, Resources())
    assert (len(reads), store.versions) == (1, 10)
    assert np.diff(store.starts).min() > 70
    assert np.abs(store.mapped.rows).max() < 200
    raw_energy = manifest.config.followed_by(Setting("HPARM", "ENORMALISE", "F", "the test"))
    many = CopySettings(conditions=40)
    store = extract_features(replace(manifest, config=raw_energy), many, work, Resources())
    assert 0 < np.sum(np.diff(store.starts) == 0) < 20  # those with digital silence
    assert np.abs(store.mapped.rows).max() < 200
    soundfile.write(room := str(tmp_path / "room.wav"), np.zeros(100), 8000)
    with pytest.raises(SvmhtkError, match=r"room\.wav"):
        extract_features(manifest, CopySettings(conditions=1, rooms=(room,)), work, Resources())
