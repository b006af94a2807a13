"""Training and development data: utterances, their labels, tables and altered copies.

A recipe reads a ``Manifest`` into a ``FrameStore``. Other training reads ``LabelledFrames``.

This folder may import ``batch``, ``interop`` and whatever those may.
"""
