"""Transcripts as people keep them. ``reading.read_transcript`` turns any of them into cues."""
