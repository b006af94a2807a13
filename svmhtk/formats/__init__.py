"""File formats: one module for each, with the reader beside the writer.

A new format is a new module here. It reads through ``text``, writes through ``storage.output``,
names the file and line in every complaint, and does no mathematics.

This folder may import ``storage`` and whatever that may.
"""
