"""Finds runs of one-line dated items, of which logs and files of facts have thousands.

An item with another such item above and below it has no effect on any other line. So a note can
be parsed without those, and every other entry stays as it is, on the same line.
"""

import re
from collections.abc import Container

from vaultsync import limits
from vaultsync.notes.frontmatter import read_frontmatter

_RUN = re.compile(r"\n(?:- \d{4}-\d\d-\d\d[: ].*\n){3,}")
# Between these, a line that looks like an item may be none.
_OPENINGS = ("```", "~~~", "<!--")


def inner_items(text: str) -> list[range]:
    """Returns each run without its first and last line. Lines count from 0."""
    if any(opening in text for opening in _OPENINGS) or 2 * text.count("\n") > limits.NOTE_LINES:
        return []
    runs, line, at, text = [], -1, 0, f"\n{text}"
    for run in _RUN.finditer(text):
        first = line + text.count("\n", at, run.start() + 1)
        line, at = first + run[0].count("\n") - 1, run.end()
        runs.append(range(first + 1, line - 1))
    body = read_frontmatter(text[1:]).end if runs else 0
    return [run for run in runs if run.start > body]


def without_inner_items(text: str, kept: Container[str] = ()) -> str:
    """Empties those lines, but for the `kept` ones."""
    lines = text.split("\n")
    for run in inner_items(text):
        inner = slice(run.start, run.stop)
        lines[inner] = [line if line in kept else "" for line in lines[inner]]
    return "\n".join(lines)
