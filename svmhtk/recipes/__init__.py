"""The ways from recordings and words to a recogniser.

``best``, ``paper`` and ``tied`` are the recipes, and each reads from top to bottom. All start from
``gaussian_stages``, except where ``htk_stages`` takes the user's system. ``run`` calls a recipe by
its name, in a work folder from which every stage resumes.
"""
