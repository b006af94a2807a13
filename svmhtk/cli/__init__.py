"""The command line: one module for each verb, which parses, calls the library and reports.

A new verb is a module here and a line in ``main.VERBS``. Flags that verbs share are in
``options``.

This folder may import every other one.
"""
