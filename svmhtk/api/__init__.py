"""The public names. They import what they need late, so that ``import svmhtk`` is quick.

This folder may import any other but ``cli``. Start with ``model.py``.
"""
