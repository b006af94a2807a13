"""From audio or stored parameters to the feature vectors that a model expects.

``config_keys`` says which of HTK's settings count, ``reader`` applies them to one file, and
``projection`` and ``normalisation`` are the steps that a model adds.

This folder may import ``formats`` and whatever that may.
"""
