"""The text of PDF, Word, HTML and plain text files.

A `worker` process runs the `readers` and fills the `cache`. Everything else reads only that, so no
file can hang or crash a search.
"""
