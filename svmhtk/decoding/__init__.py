"""From score matrices to words. Nothing here knows of SVMs."""
