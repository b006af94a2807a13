"""One task over a list of any length: jobs, outputs, failures, the journal, shards and merging.

A task turns one job into files and lines. ``runner`` does the rest, and knows nothing of what the
task computes.

This folder may import ``formats`` and whatever that may.
"""
