"""Finds every copy of something, removes it, and keeps it from coming back.

`notes/forgotten.py` has the synced record and its filter, which history and the way in apply.
"""
