"""Drafts: what the assistant wrote for the person to read."""
