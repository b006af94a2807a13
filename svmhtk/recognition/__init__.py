"""The one place that joins scores, a dictionary and a word network.

Start with ``system.py``. A ``System`` makes a ``Recogniser``, which finds the words of an
utterance, and a ``ForcedAligner``, which finds the times of words that are known.

This folder may import ``corpus`` and whatever that may.
"""
