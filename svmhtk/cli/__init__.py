"""One thin module for each command: parse, call the library, report."""
