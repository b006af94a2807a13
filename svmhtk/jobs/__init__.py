"""The work that each list verb does for one entry, as a task of the batch engine.

``feature_files`` is the task of ``features``, ``score_files`` of ``score``, ``label_files`` of
``decode``, and ``alignments`` of ``align``.

This folder may import ``recipes`` and whatever that may.
"""
