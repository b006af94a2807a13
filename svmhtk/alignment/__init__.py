"""Forced alignment of typed transcripts: the search, the boundaries, and the files of ``align``.

Start with ``recording_aligner.py``. docs/architecture.md lists the steps.

This folder may import ``recognition`` and whatever that may.
"""
