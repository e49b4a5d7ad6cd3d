"""What a merge left for a person to settle, each with the edits that would settle it.

`entries` has those in a note's body, `values` those about a key, and `finding` puts them together.
"""
