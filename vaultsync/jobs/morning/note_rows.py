"""Brings the collected lines of a daily note up to date. Text in, text out.

A line is vaultsync's to change for as long as its checksum holds and its box is empty.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby

from vaultsync.jobs.morning.agenda import GROUPS
from vaultsync.merge.conflict_tags import PRIVATE, without_conflict_tag
from vaultsync.notes.blocks import Block, read_blocks
from vaultsync.notes.daily import collected_key_in, is_untouched
from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.rules.filing import section_key

_BOX = re.compile(r"(?:\[[^\[\]:\n]{1,30}\] +)?")
_STARTS_ANEW = re.compile(r"[-*+] |#{1,6} |\s*$")


@dataclass(frozen=True)
class Row:
    """`group` is a heading within the `section`. `text` follows the bullet and the checkbox."""

    key: str
    section: str
    text: str
    group: str = ""

    @property
    def line(self) -> str:
        return f"- {'[ ] ' * bool(self.group)}{self.text}"


@dataclass(frozen=True)
class _Found:
    """`end` is the last line of what is nested under it. Lines count from 1."""

    key: str
    line: int
    end: int
    text: str
    is_own: bool
    is_nested: bool


class _Page:
    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.blocks = read_blocks(lines, read_frontmatter("\n".join(lines)).end)
        self.headings = [it for it in self.blocks if it.level]
        ends: dict[int, int] = {}
        for it in reversed(self.blocks):
            ends[it.line] = max(ends.get(it.line, 0), it.end_line)
            ends[it.parent] = max(ends.get(it.parent, 0), ends[it.line])
        self.found = [
            _found(it, key, ends[it.line])
            for it in self.blocks
            if it.kind != "code" and (key := collected_key_in(it.text))
        ]

    def heading(self, name: str, within: Block | None = None) -> Block | None:
        inside = self.span(within, deep=True) if within else range(len(self.lines) + 1)
        named = (it for it in self.headings if section_key(it.text) == section_key(name))
        return next((it for it in named if it.line in inside), None)

    def span(self, heading: Block, deep: bool = False) -> range:
        """The lines under it; with `deep`, those under its subheadings too."""
        later = (it for it in self.headings if it.line > heading.line)
        stop = next((it.line for it in later if not deep or it.level <= heading.level), None)
        return range(heading.end_line + 1, stop or len(self.lines) + 1)

    def home(self, row: Row) -> Block | None:
        section = self.heading(row.section)
        return self.heading(row.group, section) if section and row.group else section

    def with_lines(self, after: int, added: list[str]) -> "_Page":
        lines = self.lines
        above = next((it for it in reversed(self.blocks) if it.end_line <= after), None)
        in_list = above and (above.kind == "item" or above.parent) and added[0].startswith("-")
        lead = [above.unclosed] if above and above.unclosed else []
        lead += [""] * bool(after and lines[after - 1].strip() and not in_list)
        tail = [""] * (after < len(lines) and not _STARTS_ANEW.match(lines[after]))
        return _Page([*lines[:after], *lead, *added, *tail, *lines[after:]])

    def end_before(self, line: int) -> int:
        return next((n for n in range(line - 1, 0, -1) if self.lines[n - 1].strip()), 0)


def _found(block: Block, key: str, end: int) -> _Found:
    # Of two versions that a merge kept, neither is a person's.
    first = without_conflict_tag("item", block.text.partition("\n")[0]).rstrip()
    text = _BOX.sub("", first, count=1)
    is_own = block.kind == "item" and first in (text, f"[ ] {text}") and is_untouched(text)
    return _Found(key, block.line, end, text, is_own, bool(block.parent or block.lead))


def keys_in(text: str) -> set[str]:
    return {it.key for it in _Page(text.split("\n")).found}


def with_rows(
    text: str,
    rows: Sequence[Row],
    sections: Sequence[str],
    known: tuple[str, ...],
    offered: Collection[str],
) -> str:
    """Only lines whose keys start as one of the `known` are changed or taken out. One that was
    `offered` before and is gone was deleted by a person, unless all are gone."""
    page = _Page(before := text.removesuffix("\n").split("\n"))
    deleted = set(offered) - {it.key for it in page.found} if page.found else set()
    page = _updated(page, {row.key: row for row in rows}, known)
    for name in sections:
        page = _with_section(page, name, sections)
    rows = [row for row in rows if row.key not in deleted]
    for place in dict.fromkeys((row.section, row.group) for row in rows):
        page = _filled(page, [row for row in rows if (row.section, row.group) == place], sections)
    page = _without_empty_groups(page, _Page(before))
    return text if page.lines == before else "\n".join(page.lines) + "\n"


def _updated(page: _Page, rows: dict[str, Row], known: tuple[str, ...]) -> _Page:
    """A line that changed is taken out, to be put where it now belongs. One that a person has
    moved, or written under, changes where it stands. Of two versions that a merge kept,
    one is left: the ticked one, else the newer."""
    lines: list[str | None] = list(page.lines)
    taken = {it.key for it in page.found if not it.is_own}
    for it in sorted(page.found, key=lambda it: it.end == it.line):
        if not (it.is_own and it.key.startswith(known)):
            continue
        row = None if it.key in taken else rows.get(it.key)
        taken.add(it.key)
        line, is_bare = page.lines[it.line - 1], it.end == it.line
        section = row and page.heading(row.section)
        is_home = section and it.line in page.span(section, deep=True) and not it.is_nested
        if is_bare and (not row or (row.text != it.text and is_home)):
            lines[it.line - 1] = None
        elif row and (is_bare or PRIVATE in row.text or PRIVATE not in it.text):
            lines[it.line - 1] = line.replace(it.text, row.text)
    left = Counter(it.key for it in page.found if lines[it.line - 1])
    for it in page.found:
        if left[it.key] == 1 and is_untouched(it.text) and (line := lines[it.line - 1] or ""):
            lines[it.line - 1] = without_conflict_tag("item", line)
    kept: list[str] = []
    for at, kept_line in enumerate(lines):
        is_second_gap = kept_line == "" and at and lines[at - 1] is None and kept[-1:] == [""]
        kept += [] if kept_line is None or is_second_gap else [kept_line]
    return _Page(kept[:-1] if lines[-1] is None and kept[-1:] == [""] else kept)


def _with_section(page: _Page, name: str, sections: Sequence[str]) -> _Page:
    if page.heading(name):
        return page
    later = sections[sections.index(name) + 1 :] if name in sections else ()
    return _with_heading(
        page, f"## {name}", [page.heading(it) for it in later], len(page.lines) + 1
    )


def _with_heading(page: _Page, heading: str, later: list[Block | None], stop: int) -> _Page:
    stop = min((it.line for it in later if it), default=stop)
    return page.with_lines(page.end_before(stop), [heading])


def _filled(page: _Page, rows: list[Row], sections: Sequence[str]) -> _Page:
    """`rows` belong under one heading, in this order."""
    present = {it.key for it in page.found}
    if all(row.key in present for row in rows):
        return page
    page = _with_section(page, rows[0].section, sections)
    if not page.home(rows[0]) and (section := page.heading(rows[0].section)):
        groups = [*GROUPS.values()]
        later = [page.heading(it, section) for it in groups[groups.index(rows[0].group) + 1 :]]
        heading = f"{'#' * min(6, section.level + 1)} {rows[0].group}"
        page = _with_heading(page, heading, later, page.span(section, deep=True).stop)
    order = {row.key: at for at, row in enumerate(rows)}
    for is_present, alike in groupby(rows, lambda row: row.key in present):
        run = list(alike)
        if not is_present:
            page = page.with_lines(_place(page, run[0], order), [row.line for row in run])
    return page


def _place(page: _Page, row: Row, order: dict[str, int]) -> int:
    """The line that it goes after."""
    home = page.home(row)
    span = page.span(home) if home else range(1, len(page.lines) + 1)
    near = [it for it in page.found if it.line in span and it.key in order and not it.is_nested]
    if earlier := [it for it in near if order[it.key] < order[row.key]]:
        return max(earlier, key=lambda it: order[it.key]).end
    return near[0].line - 1 if near else page.end_before(span.stop)


def _without_empty_groups(page: _Page, before: _Page) -> _Page:
    """A heading goes only with its last line, so an empty one that a person typed stays."""

    def group(it: _Page, name: str) -> tuple[Block | None, bool]:
        heading = (tasks := it.heading("Tasks")) and it.heading(name, tasks)
        span = it.span(heading, deep=True) if heading else ()
        return heading, any(it.lines[n - 1].strip() for n in span)

    for name in GROUPS.values():
        heading, is_filled = group(page, name)
        if heading and not is_filled and group(before, name)[1]:
            start, end = page.end_before(heading.line), heading.end_line
            page = _Page([*page.lines[:start], *page.lines[end:]])
    return page
