"""Replaces and removes lines of facts, so that the lines around them keep their meaning."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile

from vaultsync.notes.edit import append_item
from vaultsync.notes.fact_lines import FactLine, bullet_of, marked_private, read_facts

Change = tuple[FactLine, str | None]
"""A line and its new text, or None to remove it."""


def edited(path: str, changes: Sequence[Change], appended: Sequence[str], text: str) -> str:
    if changes:
        text = _rewritten(path, changes, text)
    if appended:
        title = path.rpartition("/")[2].removesuffix(".md").capitalize()
        text = append_item(text or f"# {title} facts\n", "\n".join(appended))
    return text


def _rewritten(path: str, changes: Sequence[Change], text: str) -> str:
    waiting: dict[str, list[str | None]] = defaultdict(list)
    for line, new in changes:
        waiting[line.raw].append(new)
    rows, hidden = text.split("\n"), set()
    # Of several equal lines the first is the one that is kept, so changes are dealt from the end.
    for line in reversed(read_facts(path, text)):
        new = waiting[line.raw].pop() if waiting[line.raw] else line.raw
        start, end = line.line - 1, line.line + line.raw.count("\n")
        if new is None:
            _lift_children(rows, start, end)
            del rows[start:end]
        elif new != line.raw:
            # Or the next line of a paragraph would become the rest of this item.
            runs_on = end < len(rows) and rows[end].strip() and not bullet_of(rows[end])
            rows[start:end] = [*new.split("\n"), *[""] * bool(runs_on)]
        if new and line.private:
            hidden.add(" ".join(new.split()))
    for line in read_facts(path, "\n".join(rows)) if hidden else ():
        # It was private only through a line that has gone, or that it is now parted from.
        if not line.private and " ".join(line.raw.split()) in hidden:
            rows[line.line - 1] = marked_private(rows[line.line - 1])
    return "\n".join(rows)


def _lift_children(rows: list[str], start: int, end: int) -> None:
    """Without their parent, indented lines would be read as code or as another's children."""
    margin = _margin(rows[start])

    def is_inside(at: int) -> bool:
        return not rows[at].strip() or _width(_margin(rows[at])) > _width(margin)

    children = [at for at in takewhile(is_inside, range(end, len(rows))) if rows[at].strip()]
    step = min((_width(_margin(rows[at])) for at in children), default=0)
    for at in children:
        rows[at] = margin + " " * (_width(_margin(rows[at])) - step) + rows[at].lstrip()


def _margin(row: str) -> str:
    return row[: len(row) - len(row.lstrip())]


def _width(margin: str) -> int:
    return len(margin.expandtabs(4))
