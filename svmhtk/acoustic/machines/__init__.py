"""Kernel machines, which turn normalised frames into margins.

A new kind is one module that satisfies ``protocol.ExpansionMachine``, and one line in ``registry``.
``expansion`` and ``packing`` are the arithmetic that all kinds share.

This folder may import ``posteriors``, and whatever ``acoustic`` may.
"""
