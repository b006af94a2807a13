"""Train a low-rank prototype machine on a frame store, by frames and then by strings of them.

``trainer`` is the way in. ``chunks`` draws the data, ``gradients`` has the machine's derivatives,
``frame_loss`` and ``string_loss`` are the two criteria, and ``descent`` runs ``optimiser``'s steps.

This folder may import the shared modules of ``training``, and whatever those may.
"""
