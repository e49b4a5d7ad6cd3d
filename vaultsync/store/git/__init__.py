"""Runs git, reads and writes its objects, and deals with its locks, packs and excludes."""
