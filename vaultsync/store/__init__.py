"""The vault on disk and in git.

git/ runs git, writes/ is the one write path, history/ reads the past, setup/ makes a vault, and
status/ reports on all of them. lost_lines.py finds the lines that an editor has saved over.
"""
