"""The portrait: what the user has said that lasts, in their words, for every conversation."""
