"""Prototype machines, whose vectors and weights are learnt together by gradient descent.

``cross_entropy`` and ``kmce_loss`` are the two losses, ``adam`` minimises either, and ``fitting``
is the entry point. ``projection_descent`` learns the space of the prototypes too.

This folder may import the shared modules of ``training``, and whatever that may.
"""
