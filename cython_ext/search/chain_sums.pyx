"""The forward-backward algorithm over one chain of HMM states, each of which is visited in turn."""

from libc.stdint cimport int32_t

import numpy as np

cdef double NEGLIGIBLE = 1e-150  # beside a frame's total of 1; a product of two is no denormal


def median_entries(
    const float[:, ::1] likelihoods,
    const double[::1] stays,
    const int32_t[::1] states,
    Py_ssize_t first_states,
    Py_ssize_t last_states,
):
    """Return the median of the time, in frames, at which each of some rising ``states`` is entered.

    ``likelihoods`` are (frames, states), and ``stays`` are the self-loop probabilities. A path
    starts in any of the ``first_states``, and ends in any of the ``last_states``. With no such
    path, or one whose probability underflows, the times are NaN.
    """
    cdef Py_ssize_t frames = likelihoods.shape[0], count = likelihoods.shape[1], t, state, at
    cdef double[:, ::1] alphas = np.zeros((frames, count + 1))  # state s is in column s + 1
    cdef double[::1] betas = np.zeros(count + 1), later = np.zeros(count + 1)
    cdef double[::1] moves = np.append(0.0, 1 - np.asarray(stays))  # into each state
    cdef double[::1] afterwards = np.zeros(states.shape[0])  # the posterior of a later entry
    cdef double[::1] medians = np.full(states.shape[0], np.nan)
    cdef double total, gain, share, value

    with nogil:
        for state in range(first_states):
            alphas[0, state + 1] = likelihoods[0, state]
        for t in range(1, frames):
            total = 0
            for state in range(count):
                total += alphas[t - 1, state + 1]
            gain = 1 / total
            for state in range(count):
                value = alphas[t - 1, state + 1] * stays[state]
                value += alphas[t - 1, state] * moves[state]
                value *= gain * likelihoods[t, state]
                alphas[t, state + 1] = value if value > NEGLIGIBLE else 0

        for state in range(count - last_states, count):
            betas[state] = 1
        for t in range(frames - 1, 0, -1):
            for state in range(count):
                later[state] = betas[state] * likelihoods[t, state]
            total = 0
            for state in range(count):
                betas[state] = later[state] * stays[state] + later[state + 1] * moves[state + 1]
                total += alphas[t - 1, state + 1] * betas[state]
            gain = 1 / total
            for state in range(count):
                value = betas[state] * gain
                betas[state] = value if value > NEGLIGIBLE and alphas[t - 1, state + 1] else 0
            for at in range(states.shape[0]):
                state = states[at]
                share = alphas[t - 1, state] * moves[state] * later[state] * gain
                # An entry at frame t is spread evenly from t - 1/2 to t + 1/2.
                if afterwards[at] < 0.5 <= afterwards[at] + share:
                    medians[at] = t + 0.5 - (0.5 - afterwards[at]) / share
                afterwards[at] += share
    return np.asarray(medians)
