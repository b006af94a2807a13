"""From score matrices to words: word networks, the search and its lattices.

The search takes blocks of log scores, so it knows no SVM and no configuration file.

This folder may import ``hmm``, ``formats`` and ``runtime``.
"""
