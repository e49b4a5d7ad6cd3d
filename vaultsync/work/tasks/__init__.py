"""Tasks: one note each. This package reads, changes, numbers and merges them, and works out which
task "I did it" refers to.

A new field goes into `Task` and `TaskReader` (task.py), and `Details` and `checked_fields`
(task_edits.py).
"""
