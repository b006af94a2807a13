"""Hidden Markov models: their topology, phonetic contexts, silence and Gaussian mixtures.

Each emitting state has a score column. Nothing here knows where the scores come from.

This folder may import ``frontend`` and whatever that may.
"""
