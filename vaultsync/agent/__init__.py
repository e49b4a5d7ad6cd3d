"""The long-lived processes. The agent watches, commits, syncs, and answers from a warm index.
Where none runs, a hook starts the `standby`, which only answers.

`client` and `protocol` are imported for every message, so they import next to nothing.
"""
