"""Keep work safe: atomic outputs, locks, the files of a run, and checked caches and checkpoints.

Nothing here knows a file format of HTK's or of anyone else's.

This folder may import only ``runtime``, ``errors``, ``limits`` and ``version``.
"""
