"""From text as people type it to pronunciations.

It may import what ``corpus`` may. Start with ``pronouncer.py``, which uses the rest.
"""
