"""Low-rank machines, trained on a frame store by cross-entropy and then by sequence training.

``trainer`` is the entry point. ``chunks`` draws the data, ``gradients`` has the derivatives,
``frame_loss`` and ``sequence_loss`` are the criteria, and ``objective`` joins those for the loop.
"""
