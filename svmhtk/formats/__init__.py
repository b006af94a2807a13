"""File formats: one module for each, with the reader beside the writer.

A new format is a new module here. It reads through ``text`` and writes through ``output``, names
the file and line in every complaint, and does no mathematics.

This folder may import only ``runtime``, ``errors``, ``limits`` and ``version``.
"""
