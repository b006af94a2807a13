"""Prototype machines, which are plain RBF expansions.

``cross_entropy`` and ``kmce_loss`` are the two losses, ``epochs`` draws their mini-batches, and
``fitting`` is the entry point. ``projection_descent`` learns the space of the prototypes too.
"""
