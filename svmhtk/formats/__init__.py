"""One module per file format, reader beside writer. No mathematics."""
