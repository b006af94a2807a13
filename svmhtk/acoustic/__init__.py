"""From features to scores: the acoustic model, its file and its scorer.

``machines`` turns frames into margins, and ``posteriors`` turns margins into one log score for
each class. Nothing here knows of words.

This folder may import ``hmm`` and whatever that may.
"""
