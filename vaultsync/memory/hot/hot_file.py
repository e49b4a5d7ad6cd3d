"""The line that tells a reader of hot memory where older entries went."""

import datetime
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

from vaultsync.notes.blocks import HERMES_SEPARATOR, Block, read_blocks
from vaultsync.notes.dates import split_dated
from vaultsync.notes.inline import without_code
from vaultsync.notes.links import link_to, name_of
from vaultsync.notes.parse import Entry, parse_note

_POINTER = re.compile(r"(?:[-*+] )?[*_]More in \[\[([^|\n]++)\|[^\n]*?\]\](?: #private)?[*_]")


def pointer_to(path: str, private: bool) -> str:
    """In italics it is an aside, which needs no date, so every device writes the same line."""
    return f"- *More in {link_to(path, name_of(path))}{' #private' * private}*"


def pointed_at(text: str) -> str | None:
    """The note that an entry points to, without its ending. None for any other entry."""
    found = _POINTER.fullmatch(text.strip())
    return found[1] if found else None


PIN_TAGS = ("pinned", "pin")
BULLET = re.compile(r"[-*+][ \t]+(?=\S)")
LEAD_IN = re.compile(r"[:：][*_]*(?=(?:\s+#\S+)*\Z)")
_NUMBERED = re.compile(r" {0,3}\d{1,9}[.)]\s")
# Tags of the whole page, a query, an embed, or a definition that other lines refer to.
_FURNITURE = re.compile(r"(?:#[^\s:]++[\s,]*+)++\Z|\$\{|!\[\[[^\]]*+\]\]\Z|\[[^\[\]\n]++\]: ")
_COMMENT = re.compile(r"<!--#lua.*?<!--/lua-->|<!--.*?(?:-->|\Z)|^%%.*?%%", re.S | re.M)
_BELOW_HEADINGS = 7


@dataclass(frozen=True)
class Section:
    """A heading, or the lead-in to a list of dated entries. It reaches to the line `last`."""

    head: Entry
    last: int
    is_title: bool


@dataclass(frozen=True)
class Unit:
    """An item with its children, a paragraph with what it introduces, a table, a code block or
    the text between two `§`. It `shields` if the lines below are private only through it."""

    path: str
    line: int
    end_line: int
    text: str
    parts: tuple[Entry, ...]
    above: tuple[Section, ...]
    shields: bool

    @property
    def key(self) -> tuple[str, ...]:
        """What it is known by in another version of its file."""
        return (self.path, *(s.head.text for s in self.above if not s.is_title), self.text)

    @property
    def span(self) -> range:
        return range(self.line, self.end_line + 1)

    @property
    def date(self) -> datetime.date | None:
        return self.parts[0].date if self.parts[0].is_event else None

    @property
    def points_at(self) -> str | None:
        return pointed_at(self.text)

    @property
    def is_pinned(self) -> bool:
        return self.has_pinned_heading or any(map(has_pin, self.parts))

    @property
    def has_pinned_heading(self) -> bool:
        heads = (section.head for section in self.above)
        return any(has_pin(it) or it.text.strip("*_:📌 ").lower() == "pinned" for it in heads)


@dataclass(frozen=True)
class HotFile:
    """`private` is what the note says of itself, and `hidden` are its private lines."""

    path: str
    text: str
    private: bool
    hidden: frozenset[int]
    units: tuple[Unit, ...]
    sections: tuple[Section, ...]
    blocks: tuple[Block, ...]
    body_from: int

    @property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def is_separated(self) -> bool:
        return _has_separators(self.lines, self.blocks)


def has_pin(entry: Entry) -> bool:
    return any(tag.lower() in PIN_TAGS for tag in entry.tags)


# One write reads each file several times, and a turn reads them all again.
@lru_cache(maxsize=8)
def read_hot(path: str, text: str) -> HotFile:
    note, lines = parse_note(path, text), text.split("\n")
    entries = {entry.line: entry for entry in note.entries}
    blocks = tuple(b for b in read_blocks(lines, note.frontmatter.end) if b.line in entries)
    groups = list(_grouped(blocks, lines))
    sections = _sections(groups, entries, len(lines))
    commented = _commented(blocks, lines)
    units = []
    reach: list[Section] = []
    for group, following in pairwise([*groups, []]):
        first, last = group[0], max(block.end_line for block in group)
        reach = [section for section in reach if section.last >= first.line]
        if first.line in sections:
            reach.append(sections[first.line])
        elif not (_is_furniture(group) or commented.intersection((first.line, last))):
            while last < len(lines) and last + 1 not in entries and lines[last][:1] in ("|", ">"):
                last += 1
            parts = tuple(entries[block.line] for block in group)
            shields = bool(following) and _shields(parts, following[0])
            own = "\n".join(lines[first.line - 1 : last])
            units.append(Unit(path, first.line, last, own, parts, tuple(reach), shields))
    hidden = frozenset(
        number
        for line, below in pairwise([*sorted(entries), len(lines) + 1])
        if entries[line].private
        for number in range(
            line, entries[line].end_line + 1 if line < note.frontmatter.end else below
        )
    )
    found = tuple(units), tuple(sections.values()), blocks
    return HotFile(path, text, note.private, hidden, *found, note.frontmatter.end + 1)


def _has_separators(lines: list[str], blocks: tuple[Block, ...]) -> bool:
    marks = [n for n, line in enumerate(lines, 1) if line.strip() == HERMES_SEPARATOR]
    code = [block for block in blocks if block.kind == "code"]
    return any(not any(b.line <= mark <= b.end_line for b in code) for mark in marks)


def _grouped(blocks: tuple[Block, ...], lines: list[str]) -> Iterator[list[Block]]:
    is_separated = _has_separators(lines, blocks)
    group: list[Block] = []
    for block in blocks:
        if group and not _continues(group, block, lines, is_separated):
            yield group
            group = []
        group.append(block)
    if group:
        yield group


def _continues(group: list[Block], block: Block, lines: list[str], is_separated: bool) -> bool:
    first, last = group[0], group[-1]
    if block.level or first.level:
        return False
    if block.parent or block.lead not in (0, block.line):
        return True
    if pointed_at(first.text) or pointed_at(block.text):
        return False
    if is_separated:
        return HERMES_SEPARATOR not in map(str.strip, lines[last.end_line : block.line])
    if _is_furniture(group) or first.text.startswith(("<!--", "%%")):
        return False
    if block.kind in ("code", "row") or block.lead:
        return last.kind == "paragraph" or bool(LEAD_IN.search(last.text))
    if block.kind != "item" or split_dated(block.text)[0]:
        return False
    is_step = all(_NUMBERED.match(lines[it.line - 1]) for it in (first, block))
    is_led_in = first.kind == "paragraph" and bool(LEAD_IN.search(first.text))
    return is_step or (is_led_in and (last is first or last.kind == "item" or bool(last.parent)))


def _is_furniture(group: list[Block]) -> bool:
    return (
        len(group) == 1 and group[0].kind == "paragraph" and bool(_FURNITURE.match(group[0].text))
    )


def _sections(groups: list[list[Block]], entries: dict[int, Entry], end: int) -> dict[int, Section]:
    tops = [group[0] for group in groups if group[0].level == 1]
    title = tops[0] if len(tops) == 1 and tops[0] is groups[0][0] else None
    found: dict[int, Section] = {}
    opened: list[tuple[int, Block]] = []

    def close(level: int, last: int) -> None:
        while opened and opened[-1][0] >= level:
            head = opened.pop()[1]
            found[head.line] = Section(entries[head.line], last, head is title)

    for group, following in pairwise([*groups, []]):
        first = group[0]
        if _starts_afresh(first):
            close(first.level or _BELOW_HEADINGS, first.line - 1)
            heads_a_list = len(group) == 1 and following and following[0].kind == "item"
            if first.level or (heads_a_list and LEAD_IN.search(first.text)):
                opened.append((first.level or _BELOW_HEADINGS, first))
    close(0, end)
    return found


def _commented(blocks: tuple[Block, ...], lines: list[str]) -> set[int]:
    """What is taken out of a comment would come to life. One within a line moves with it."""
    code = {n for b in blocks if b.kind == "code" for n in range(b.line, b.end_line + 1)}
    prose = "\n".join("" if n in code else without_code(x) for n, x in enumerate(lines, 1))
    inside: set[int] = set()
    for found in _COMMENT.finditer(prose):
        first = prose.count("\n", 0, found.start()) + 1
        opens_line = lines[first - 1].lstrip().startswith(found[0][:2])
        if opens_line or ("\n" in found[0] and found[0].endswith("-->")):
            inside.update(range(first, first + found[0].count("\n") + 1))
    return inside


def _shields(parts: tuple[Entry, ...], below: Block) -> bool:
    introduces = any(part.kind == "paragraph" and part.private for part in parts)
    return introduces and not _starts_afresh(below)


def _starts_afresh(block: Block) -> bool:
    """Does it end the reach of the paragraph above? The text of a quote does not."""
    return bool(block.level) or (block.kind == "paragraph" and not block.lead)
