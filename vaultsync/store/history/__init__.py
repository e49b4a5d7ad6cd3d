"""git's log as memory: what changed and when, and what a note once held."""
