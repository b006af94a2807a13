"""From labelled frames to models, and from development data to their decoder settings.

``trainer``, ``compression`` and ``distillation`` are the entry points. ``svm``, ``descent`` and
``gaussians`` hold one way of learning each, and ``tuning`` chooses the decoder's settings.

This folder may import ``evaluation``, ``recognition`` and whatever those may.
"""
