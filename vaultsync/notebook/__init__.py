"""Whole notes, for an assistant or a page: their text, links, attachments and history."""
