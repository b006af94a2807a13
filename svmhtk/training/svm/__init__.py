"""Support vector machines: one-vs-one and one-vs-rest by SMO, and Crammer-Singer.

``fitting`` is the entry point. The solvers themselves are in ``cython_ext``.

This folder may import the shared modules of ``training``, and whatever that may.
"""
