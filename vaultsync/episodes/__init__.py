"""Keeps what was said, as episodes. docs/episodes.md has the format; `notes.episodes` reads it.

`leaving_out` decides what is not kept. `words` masks the rest and finds what is personal, `markdown`
makes it an inert list item, and `writing` adds that to its note. `ids` and `register` see that a
message is stored once, and stays deleted. `commits` groups the commits.
"""
