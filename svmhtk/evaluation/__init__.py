"""Compare recognised words with the reference."""
