"""The one long-lived process: it watches, commits, syncs, and answers from a warm index.

`client` and `protocol` are imported for every message, so they import next to nothing.
"""
