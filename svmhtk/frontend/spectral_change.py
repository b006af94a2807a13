"""Move boundaries towards the places where the spectrum changes most, as a phonetician would.

A model's windows are too long to show a change sharply, and its boundaries fall between frames.
So each boundary becomes the mean of the times near it, weighted by the square of the change there.
Before that, the edge of each pause moves to where the sound stops being like that pause.
"""

import math

import numpy as np

from svmhtk.frontend.band_energies import BandEnergies

_STEP = 0.005  # seconds, as are the next two
_WINDOW = 0.015
_DEVIATION = 0.010  # of the Gaussian that says how near a time is
_STEPS_A_SIDE = 2  # whose spectra are compared across a time
_REACH = 6  # steps
_MOST_SHRINKING = 0.4  # of an interval, from each end
_PAUSE_STEPS = 60  # beside a phone, which show the pause's spectrum
_LEAST_PAUSE_STEPS, _LEAST_OUTER_PAUSE_STEPS = 20, 4
_HEARD_RANGE = 7.0  # nats, or 30 dB; what lies further below the speech is its echo or a breath
_PAUSE_DISTANCE = 0.9  # from that spectrum, in nats a band, within which a step is like it
_ONE_BAND_SHARE = 0.4  # of its distance, which counts alone, since a tone fills few bands
_LEAST_PHONE_STEPS = 8  # that a phone keeps
_MOST_GROWTH = 30  # steps that a phone may take from a pause


def refined_boundaries(
    times: np.ndarray, is_pause: np.ndarray, samples: np.ndarray, rate: float
) -> np.ndarray:
    """Refine some rising ``times``, in seconds from the first sample. The two outer ones stay.

    ``is_pause`` has a value for each interval between them.
    """
    spectra, step, lag = BandEnergies.of(samples, rate, step=_STEP, window=_WINDOW)
    times = step * (lag + _with_pauses_fitted(times / step - lag, is_pause, spectra))
    centres, steps = (
        np.arange(len(spectra)) + lag,
        np.arange(len(samples) // round(step * rate) + 1),
    )
    return _moved_to_changes(times, np.interp(steps, centres, _squared_changes(spectra)), step)


def _with_pauses_fitted(
    places: np.ndarray, is_pause: np.ndarray, spectra: np.ndarray
) -> np.ndarray:
    """Move the edges of pauses. ``places`` count the spectra."""
    places = places.copy()
    for edge in (1 + np.flatnonzero(is_pause[:-1] != is_pause[1:])).tolist():
        start, at, end = (max(0, math.ceil(place)) for place in places[edge - 1 : edge + 2])
        earlier, later = spectra[start:at][::-1], spectra[at:end]  # both from the edge outwards
        pause, phone = (earlier, later) if is_pause[edge - 1] else (later, earlier)
        # A short pause between words may be only a faint part of them.
        is_outer = edge - is_pause[edge - 1] in (0, len(is_pause) - 1)
        if len(pause) >= (_LEAST_OUTER_PAUSE_STEPS if is_outer else _LEAST_PAUSE_STEPS):
            nearby = spectra[max(0, at - _PAUSE_STEPS) : at + _PAUSE_STEPS]
            floor = np.exp(nearby).mean(axis=1).max() * math.exp(-_HEARD_RANGE)
            reach = min(_MOST_GROWTH, len(pause) - 2 if is_outer else len(pause) // 3)
            taken = _steps_like_pause(pause, phone[:-_LEAST_PHONE_STEPS], reach, floor)
            places[edge] += taken if is_pause[edge - 1] else -taken
    return places


def _steps_like_pause(pause: np.ndarray, phone: np.ndarray, reach: int, floor: float) -> int:
    """Return how many steps the pause should take from the phone, or give to it if negative."""
    ranked = np.sort(pause[:_PAUSE_STEPS], axis=0)
    steps = np.concatenate([pause[:reach][::-1], phone])
    by_band = np.abs(np.log((np.exp(steps) + floor) / (np.exp(ranked[len(ranked) // 2]) + floor)))
    distances = np.maximum(by_band.mean(axis=1), _ONE_BAND_SHARE * by_band.max(axis=1))
    likeness = np.append(0, np.cumsum(_PAUSE_DISTANCE - distances))
    if likeness.argmax() < _LEAST_OUTER_PAUSE_STEPS:  # other speech, or a sound, goes on in it
        return int(likeness[reach:].argmax())
    return int(likeness.argmax()) - reach


def _moved_to_changes(times: np.ndarray, changes: np.ndarray, step: float) -> np.ndarray:
    inner, lengths = times[1:-1], np.diff(times)
    nearby = np.round(inner / step).astype(int)[:, None] + np.arange(-_REACH, _REACH + 1)
    distances = nearby * step - inner[:, None]
    weights = changes.take(nearby, mode="clip") + 1e-9
    weights *= np.exp(-0.5 * (distances / _DEVIATION) ** 2)
    moves = (weights * distances).sum(axis=1) / weights.sum(axis=1)
    moves = np.clip(moves, -_MOST_SHRINKING * lengths[:-1], _MOST_SHRINKING * lengths[1:])
    return np.asarray(times + np.pad(moves, 1))


def _squared_changes(spectra: np.ndarray) -> np.ndarray:
    """Return the squared distance between the spectra before and after each."""
    padded = np.pad(spectra, ((_STEPS_A_SIDE, _STEPS_A_SIDE), (0, 0)), mode="edge")
    difference = np.zeros_like(spectra)
    for lag in range(1, _STEPS_A_SIDE + 1):
        difference += padded[_STEPS_A_SIDE + lag :][: len(spectra)]
        difference -= padded[_STEPS_A_SIDE - lag :][: len(spectra)]
    return np.asarray(np.einsum("tb,tb->t", difference, difference))
