"""Training and development data: utterances, their labels, tables and altered copies.

Each reader ends in a list of ``Utterance`` objects or in ``LabelledFrames``.

This folder may import ``batch``, ``interop`` and whatever those may.
"""
