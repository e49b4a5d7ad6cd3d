"""Three-way merges that never stop to ask. Pure: text or bytes in, text or bytes out.

`note_merge` and `settings_merge` are the ways in. A note's body is cut into an `outline` of units,
which `unit_matching` and `joined_units` follow through the three versions. `arrangement` orders
the units that stay, and `body` writes them out.

Below the ways in, the sides are called `first` and `second`. They are sorted by their text, so
the result is the same whichever side is ours.
"""
