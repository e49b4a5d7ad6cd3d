"""The work that rooms share: tasks, nodes, runs, drafts, decisions, and the rooms themselves.

Each is a plain note with frontmatter, read through `cards`.
"""
