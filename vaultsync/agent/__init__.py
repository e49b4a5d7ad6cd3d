"""The one long-lived process: it watches, commits, syncs, and answers from a warm index.

`client` and `wire` are on the path of every message, so they import next to nothing.
"""
