"""From margins to one log score for each class."""
