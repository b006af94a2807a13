"""The ways in which ``bootstrap`` goes from recordings and words to a recogniser.

``best`` and ``paper`` are the recipes, and each reads from top to bottom. A new stage is a method
of ``stages.Stages`` that a recipe calls, and its settings are fields of
``settings.BootstrapSettings``. A new recipe is a module here and an entry in ``bootstrap.RECIPES``.

This folder may import ``training`` and whatever that may.
"""
