"""Whole notes, for an assistant or a page: their text, links, versions, attachments and conflicts.

`reach` says which files may be touched, `shown` what of one an audience sees, and `rewriting` how
an edit of that goes back into the file.
"""
