"""The choice of a model's scale, priors and penalty by word errors on development data.

This folder may import the shared modules of ``training``, and whatever that may.
"""
