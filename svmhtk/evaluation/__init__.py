"""How good a recogniser is: word errors, intervals, significance, pictures and reports.

This folder may import ``alignment`` and whatever that may.
"""
