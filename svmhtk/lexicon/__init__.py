"""From words to phones: typed text, numbers, guessed pronunciations and the names of phones.

Start with ``pronouncer.py`` for text as people type it. It has ``tokens`` cut the text into words,
``english_numbers`` and ``english_context`` spell out digits and abbreviations (text
normalisation), and ``vocabulary`` find each spoken word's phones. ``dictionary_fit`` makes a
dictionary serve HMMs that it was not written for.

This folder may import ``hmm`` and whatever that may.
"""
