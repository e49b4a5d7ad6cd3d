"""Three-way merges that never stop to ask. Pure: text or bytes in, text or bytes out.

`note`, `settings` and `lines` merge files; `leftovers` folds in what other sync tools left;
`conflicts` finds what a person has yet to settle. A note's body is cut into `units`, which
`matching` and `entries` trace through the three versions and `body` puts together again.
"""
