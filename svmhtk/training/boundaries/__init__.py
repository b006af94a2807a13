"""Learn a boundary machine from alignments that someone has corrected."""
