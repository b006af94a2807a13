"""Machines turn normalised frames into margins."""
