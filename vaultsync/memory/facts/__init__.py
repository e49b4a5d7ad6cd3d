"""Facts: lines that expire, get promoted, supersede each other, and are encrypted if personal.

`book` decides what holds today, from the three files alone. `changes` and `upkeep` plan edits.
"""
