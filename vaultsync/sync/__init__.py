"""Commits people's edits, and exchanges commits with a git remote without ever stopping to ask."""
