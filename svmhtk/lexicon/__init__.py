"""From words to phones: typed text, numbers, guessed pronunciations and the names of phones.

Start with ``pronouncer.py`` for text as people type it. ``dictionary_fit`` makes a dictionary
serve HMMs that it was not written for.

This folder may import ``hmm`` and whatever that may.
"""
