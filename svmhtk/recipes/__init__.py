"""The ways in which ``bootstrap`` goes from recordings and words to a recogniser.

``bootstrap`` runs the stages that all recipes share, and then ``best`` or ``paper``, each of which
reads from top to bottom. A new stage is a function in ``stages`` that a recipe calls, and its
settings are fields of ``settings.BootstrapSettings``.

This folder may import ``training`` and whatever that may.
"""
