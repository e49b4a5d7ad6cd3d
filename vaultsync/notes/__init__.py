"""Markdown to notes, entries, links and dates, and surgical edits back. Pure: no files, no git."""
