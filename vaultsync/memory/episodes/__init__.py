"""Keeps what was said, as episodes. docs/episodes.md has the format; `notes.episodes` reads it.

`leaving_out` decides what is not kept. `words` masks the rest and finds what is personal, which
`sealing` encrypts. `markdown` makes an inert list item, and `writing` finds its note. `ids` and
`register` see that a message is stored once, and stays deleted. `hooked` does all that for a hook,
and `commits` groups the commits.
"""
