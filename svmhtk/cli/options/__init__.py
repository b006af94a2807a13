"""The flags that several verbs share, and their translation into the library's objects.

This folder may import the whole library, but no verb.
"""
