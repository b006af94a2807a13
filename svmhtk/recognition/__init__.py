"""The one place that joins scores, a dictionary and a word network.

A ``Recogniser`` finds the words of an utterance, and an ``Aligner`` finds the times of words that
are known. Both take their scores from a ``ScoreSource``.

This folder may import ``corpus``, ``interop``, ``decoding``, ``acoustic`` and whatever those may.
"""
