"""Updates the collected lines in the text of a daily note: those that a job wrote, with a key.

vaultsync may change such a line for as long as its checksum holds and its checkbox is empty.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from vaultsync.jobs.morning.agenda import GROUPS
from vaultsync.merge.conflict_tags import PRIVATE, without_conflict_tag
from vaultsync.notes.blocks import Block, read_blocks
from vaultsync.notes.daily import collected_key_in, is_untouched
from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.rules.filing import section_key

_CHECKBOX = re.compile(r"(?:\[[^\[\]:\n]{1,30}\] +)?")
_BLOCK_START = re.compile(r"[-*+] |#{1,6} |\s*$")


@dataclass(frozen=True)
class Row:
    """A line to collect. `group` is a heading within the `section`. `text` follows the checkbox."""

    key: str
    section: str
    text: str
    group: str = ""

    @property
    def line(self) -> str:
        return f"- {'[ ] ' * bool(self.group)}{self.text}"


@dataclass(frozen=True)
class _CollectedItem:
    """A collected line in the note. `end` is the last line of what is nested under it."""

    key: str
    line: int
    end: int
    text: str
    is_editable: bool
    is_nested: bool


class _Outline:
    """The lines of a note, with its headings and collected items. Lines count from 1."""

    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.blocks = read_blocks(lines, read_frontmatter("\n".join(lines)).end)
        self.headings = [block for block in self.blocks if block.level]
        ends: dict[int, int] = {}
        for block in reversed(self.blocks):
            ends[block.line] = max(ends.get(block.line, 0), block.end_line)
            ends[block.parent] = max(ends.get(block.parent, 0), ends[block.line])
        self.items = [
            _collected_item(block, key, ends[block.line])
            for block in self.blocks
            if block.kind != "code" and (key := collected_key_in(block.text))
        ]

    def heading(self, name: str, within: Block | None = None) -> Block | None:
        inside = self.span(within, deep=True) if within else range(len(self.lines) + 1)
        named = (block for block in self.headings if section_key(block.text) == section_key(name))
        return next((block for block in named if block.line in inside), None)

    def span(self, heading: Block, deep: bool = False) -> range:
        """Returns the lines under a heading; with `deep`, those under its subheadings too."""
        later = (other for other in self.headings if other.line > heading.line)
        stops = (other.line for other in later if not deep or other.level <= heading.level)
        return range(heading.end_line + 1, next(stops, len(self.lines) + 1))

    def heading_for(self, row: Row) -> Block | None:
        section = self.heading(row.section)
        return self.heading(row.group, section) if section and row.group else section

    def with_lines(self, after: int, added: list[str]) -> "_Outline":
        lines = self.lines
        above = next((block for block in reversed(self.blocks) if block.end_line <= after), None)
        in_list = above and (above.kind == "item" or above.parent) and added[0].startswith("-")
        lead = [above.unclosed] if above and above.unclosed else []
        lead += [""] * bool(after and lines[after - 1].strip() and not in_list)
        tail = [""] * (after < len(lines) and not _BLOCK_START.match(lines[after]))
        return _Outline([*lines[:after], *lead, *added, *tail, *lines[after:]])

    def with_heading(self, heading: str, later: Iterable[Block | None], stop: int) -> "_Outline":
        """Adds it before the first of the `later` headings that exists, or else line `stop`."""
        stop = min((block.line for block in later if block), default=stop)
        return self.with_lines(self.end_before(stop), [heading])

    def end_before(self, line: int) -> int:
        """Returns the number of the last line above this one that is not blank."""
        return next((n for n in range(line - 1, 0, -1) if self.lines[n - 1].strip()), 0)


def _collected_item(block: Block, key: str, end: int) -> _CollectedItem:
    # A merge's conflict tag is not a person's edit, so it is ignored.
    first = without_conflict_tag("item", block.text.partition("\n")[0]).rstrip()
    text = _CHECKBOX.sub("", first, count=1)
    is_editable = block.kind == "item" and first in (text, f"[ ] {text}") and is_untouched(text)
    return _CollectedItem(key, block.line, end, text, is_editable, bool(block.parent or block.lead))


def keys_in(text: str) -> set[str]:
    return {item.key for item in _Outline(text.split("\n")).items}


def with_rows(
    text: str,
    rows: Sequence[Row],
    sections: Sequence[str],
    prefixes: tuple[str, ...],
    offered: Collection[str],
) -> str:
    """Changes or removes only lines whose keys start with one of the `prefixes`. A row that was
    `offered` before and is gone was deleted by a person and stays out, unless all are gone."""
    note = _Outline(before := text.removesuffix("\n").split("\n"))
    deleted = set(offered) - {item.key for item in note.items} if note.items else set()
    note = _with_updates(note, {row.key: row for row in rows}, prefixes)
    for name in sections:
        note = _with_section(note, name, sections)
    rows = [row for row in rows if row.key not in deleted]
    for place in dict.fromkeys((row.section, row.group) for row in rows):
        together = [row for row in rows if (row.section, row.group) == place]
        note = _with_new_rows(note, together, sections)
    note = _without_empty_groups(note, _Outline(before))
    return text if note.lines == before else "\n".join(note.lines) + "\n"


def _with_updates(note: _Outline, rows: dict[str, Row], prefixes: tuple[str, ...]) -> _Outline:
    """A line that changed is taken out, to be put where it now belongs. One that a person has
    moved, or written under, changes where it stands. Of two versions that a merge kept,
    one is left: the ticked one, else the newer."""
    lines: list[str | None] = list(note.lines)
    handled = {item.key for item in note.items if not item.is_editable}
    for item in sorted(note.items, key=lambda item: item.end == item.line):
        if not (item.is_editable and item.key.startswith(prefixes)):
            continue
        row = None if item.key in handled else rows.get(item.key)
        handled.add(item.key)
        line, is_childless = note.lines[item.line - 1], item.end == item.line
        section = row and note.heading(row.section)
        in_section = section and item.line in note.span(section, deep=True) and not item.is_nested
        if is_childless and (not row or (row.text != item.text and in_section)):
            lines[item.line - 1] = None
        elif row and (is_childless or PRIVATE in row.text or PRIVATE not in item.text):
            lines[item.line - 1] = line.replace(item.text, row.text)
    copies = Counter(item.key for item in note.items if lines[item.line - 1])
    for item in note.items:
        line = lines[item.line - 1] or ""
        if line and copies[item.key] == 1 and is_untouched(item.text):
            lines[item.line - 1] = without_conflict_tag("item", line)
    # A removed line must not leave two blank lines in a row.
    kept: list[str] = []
    for at, kept_line in enumerate(lines):
        is_second_gap = kept_line == "" and at and lines[at - 1] is None and kept[-1:] == [""]
        kept += [] if kept_line is None or is_second_gap else [kept_line]
    return _Outline(kept[:-1] if lines[-1] is None and kept[-1:] == [""] else kept)


def _with_section(note: _Outline, name: str, sections: Sequence[str]) -> _Outline:
    if note.heading(name):
        return note
    later = sections[sections.index(name) + 1 :] if name in sections else ()
    return note.with_heading(f"## {name}", map(note.heading, later), len(note.lines) + 1)


def _with_new_rows(note: _Outline, rows: list[Row], sections: Sequence[str]) -> _Outline:
    """`rows` belong under one heading, in this order."""
    present = {item.key for item in note.items}
    if all(row.key in present for row in rows):
        return note
    note = _with_section(note, rows[0].section, sections)
    if not note.heading_for(rows[0]) and (section := note.heading(rows[0].section)):
        groups = [*GROUPS.values()]
        later = [note.heading(name, section) for name in groups[groups.index(rows[0].group) + 1 :]]
        heading = f"{'#' * min(6, section.level + 1)} {rows[0].group}"
        note = note.with_heading(heading, later, note.span(section, deep=True).stop)
    order = {row.key: at for at, row in enumerate(rows)}
    for is_present, alike in groupby(rows, lambda row: row.key in present):
        run = list(alike)
        if not is_present:
            note = note.with_lines(_insertion_line(note, run[0], order), [row.line for row in run])
    return note


def _insertion_line(note: _Outline, row: Row, order: dict[str, int]) -> int:
    """Returns the number of the line that the row goes after."""
    heading = note.heading_for(row)
    span = note.span(heading) if heading else range(1, len(note.lines) + 1)
    top_level = (item for item in note.items if not item.is_nested)
    near = [item for item in top_level if item.line in span and item.key in order]
    if earlier := [item for item in near if order[item.key] < order[row.key]]:
        return max(earlier, key=lambda item: order[item.key]).end
    return near[0].line - 1 if near else note.end_before(span.stop)


def _without_empty_groups(note: _Outline, before: _Outline) -> _Outline:
    """A heading goes only with its last line, so an empty one that a person typed stays."""

    def group(outline: _Outline, name: str) -> tuple[Block | None, bool]:
        heading = (tasks := outline.heading("Tasks")) and outline.heading(name, tasks)
        span = outline.span(heading, deep=True) if heading else ()
        return heading, any(outline.lines[n - 1].strip() for n in span)

    for name in GROUPS.values():
        heading, is_filled = group(note, name)
        if heading and not is_filled and group(before, name)[1]:
            start, end = note.end_before(heading.line), heading.end_line
            note = _Outline([*note.lines[:start], *note.lines[end:]])
    return note
