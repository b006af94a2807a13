"""Data and commands that test modules in several folders share."""
