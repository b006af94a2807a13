"""From score matrices to words: word networks, n-grams, the search and its lattices.

``expansion`` and ``prefix_tree`` build a ``SearchNetwork``, and ``search`` finds its best path.
The search takes blocks of log scores, so it knows no SVM and no configuration file.

This folder may import ``hmm``, ``formats``, ``storage`` and ``runtime``.
"""
