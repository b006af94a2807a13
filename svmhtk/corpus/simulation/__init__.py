"""Simulated recording conditions: rooms, noises, microphones, telephones and codecs."""
