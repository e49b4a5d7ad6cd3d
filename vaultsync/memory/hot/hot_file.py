"""Parses a hot file into units: the runs of lines that can only move together."""

import datetime
import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from vaultsync.notes.blocks import HERMES_SEPARATOR, Block, read_blocks
from vaultsync.notes.dates import split_dated
from vaultsync.notes.inline import without_code
from vaultsync.notes.links import link_to, name_of
from vaultsync.notes.parse import Entry, parse_note

PIN_TAGS = ("pinned", "pin")
PIN_MARK = re.compile(rf"(?:^|[ \t]+)#(?:{'|'.join(PIN_TAGS)})(?![\w/-])", re.I)
BULLET = re.compile(r"[-*+][ \t]+(?=\S)")
LEAD_IN = re.compile(r"[:：][*_]*(?=(?:\s+#\S+)*\Z)")
"""The closing colon of a paragraph that introduces what follows it."""

_POINTER = re.compile(r"(?:[-*+] )?[*_]More in \[\[([^|\n]++)\|[^\n]*?\]\](?: #private)?[*_]")
_NUMBERED = re.compile(r" {0,3}\d{1,9}[.)]\s")
# Tags of the whole page, a query, an embed, or a definition that other lines refer to.
_PAGE_MARKUP = re.compile(r"(?:#[^\s:]++[\s,]*+)++\Z|\$\{|!\[\[[^\]]*+\]\]\Z|\[[^\[\]\n]++\]: ")
_COMMENT = re.compile(r"<!--#lua.*?<!--/lua-->|<!--.*?(?:-->|\Z)|^%%.*?%%", re.S | re.M)
_LEAD_IN_LEVEL = 7


@dataclass(frozen=True)
class Section:
    """A heading, or the lead-in to a list of dated entries, and the last line under it."""

    head: Entry
    end_line: int
    is_title: bool


@dataclass(frozen=True)
class Unit:
    """An item with its children, a paragraph with what it introduces, a table, a code block or
    the text between two `§`. `sections` are those that it lies in, outermost first."""

    path: str
    line: int
    end_line: int
    text: str
    parts: tuple[Entry, ...]
    sections: tuple[Section, ...]
    makes_next_private: bool

    @property
    def headings(self) -> tuple[str, ...]:
        """The headings above it, without the file's title."""
        return tuple(section.head.text for section in self.sections if not section.is_title)

    @property
    def key(self) -> tuple[str, ...]:
        """Identifies the unit in another version of its file."""
        return (self.path, *self.headings, self.text)

    @property
    def span(self) -> range:
        return range(self.line, self.end_line + 1)

    @property
    def date(self) -> datetime.date | None:
        return self.parts[0].date if self.parts[0].is_event else None

    @property
    def pointer_target(self) -> str | None:
        return pointer_target(self.text)

    @property
    def has_pinned_heading(self) -> bool:
        heads = (section.head for section in self.sections)
        return any(has_pin(head) or head.text.strip("*_:📌 ").lower() == "pinned" for head in heads)


@dataclass(frozen=True)
class HotFile:
    """`private` is the note's own mark. `has_separators` says that `§` lines divide its entries,
    as Hermes writes them. `body_line` is the first line below the frontmatter."""

    path: str
    text: str
    private: bool
    private_lines: frozenset[int]
    units: tuple[Unit, ...]
    sections: tuple[Section, ...]
    blocks: tuple[Block, ...]
    has_separators: bool
    body_line: int

    @property
    def lines(self) -> list[str]:
        return self.text.split("\n")


def has_pin(entry: Entry) -> bool:
    return any(tag.lower() in PIN_TAGS for tag in entry.tags)


def is_table_or_code(*parts: Entry) -> bool:
    """Such a part has no sentences, and takes no tag."""
    return any(part.kind in ("row", "code") for part in parts)


def pointer_to(path: str, private: bool) -> str:
    """The line that tells a reader of hot memory where older entries went.

    A line in italics needs no date, so every device writes the same one.
    """
    return f"- *More in {link_to(path, name_of(path))}{' #private' * private}*"


def pointer_target(text: str) -> str | None:
    """The note that a pointer names, without its ending. None if `text` is not a pointer."""
    pointer = _POINTER.fullmatch(text.strip())
    return pointer[1] if pointer else None


# One write reads each file several times, and a turn reads them all again.
@lru_cache(maxsize=8)
def parse_hot_file(path: str, text: str) -> HotFile:
    note, lines = parse_note(path, text), text.split("\n")
    front_end = note.frontmatter.end
    entries = {entry.line: entry for entry in note.entries}
    blocks = tuple(block for block in read_blocks(lines, front_end) if block.line in entries)
    code_lines = {n for block in blocks if block.kind == "code" for n in block.span}
    has_separators = any(
        line.strip() == HERMES_SEPARATOR and n not in code_lines for n, line in enumerate(lines, 1)
    )
    groups: list[list[Block]] = []
    for block in blocks:
        if groups and _continues(groups[-1], block, lines, has_separators):
            groups[-1].append(block)
        else:
            groups.append([block])
    sections = _sections(groups, entries, len(lines))
    commented = _commented_lines(lines, code_lines)
    units = []
    enclosing: list[Section] = []
    for group, following in pairwise([*groups, []]):
        start, end = group[0].line, max(block.end_line for block in group)
        enclosing = [section for section in enclosing if section.end_line >= start]
        if start in sections:
            enclosing.append(sections[start])
        elif not (_is_page_markup(group) or commented.intersection((start, end))):
            # A table's rule or a quote's empty line at the end belongs to no block.
            while end < len(lines) and end + 1 not in entries and lines[end][:1] in ("|", ">"):
                end += 1
            parts = tuple(entries[block.line] for block in group)
            # A private paragraph also hides the list, table, quote or code that follows it.
            is_private = any(part.kind == "paragraph" and part.private for part in parts)
            hides_next = is_private and bool(following) and not _ends_lead_in(following[0])
            unit_text = "\n".join(lines[start - 1 : end])
            units.append(Unit(path, start, end, unit_text, parts, tuple(enclosing), hides_next))
    private_lines = frozenset(
        number
        for line, next_line in pairwise([*sorted(entries), len(lines) + 1])
        if entries[line].private
        for number in (entries[line].span if line < front_end else range(line, next_line))
    )
    structure = tuple(units), tuple(sections.values()), blocks
    return HotFile(
        path, text, note.private, private_lines, *structure, has_separators, front_end + 1
    )


def _continues(group: list[Block], block: Block, lines: list[str], has_separators: bool) -> bool:
    """Whether `block` belongs to the same unit as the `group` of blocks above it."""
    first, last = group[0], group[-1]
    if block.level or first.level:
        return False
    if block.parent or block.lead not in (0, block.line):
        return True
    if pointer_target(first.text) or pointer_target(block.text):
        return False
    if has_separators:
        return HERMES_SEPARATOR not in map(str.strip, lines[last.end_line : block.line])
    if _is_page_markup(group) or first.text.startswith(("<!--", "%%")):
        return False
    if block.kind in ("code", "row") or block.lead:
        return last.kind == "paragraph" or bool(LEAD_IN.search(last.text))
    if block.kind != "item" or split_dated(block.text)[0]:
        return False
    is_step = all(_NUMBERED.match(lines[item.line - 1]) for item in (first, block))
    has_lead_in = first.kind == "paragraph" and bool(LEAD_IN.search(first.text))
    return is_step or (has_lead_in and (last is first or last.kind == "item" or bool(last.parent)))


def _is_page_markup(group: list[Block]) -> bool:
    first = group[0]
    return len(group) == 1 and first.kind == "paragraph" and bool(_PAGE_MARKUP.match(first.text))


def _sections(groups: list[list[Block]], entries: dict[int, Entry], end: int) -> dict[int, Section]:
    """Each section, by its first line."""
    top_headings = [group[0] for group in groups if group[0].level == 1]
    title = groups[0][0] if groups and top_headings == [groups[0][0]] else None
    sections: dict[int, Section] = {}
    open_heads: list[Block] = []

    def close(level: int, end_line: int) -> None:
        while open_heads and (open_heads[-1].level or _LEAD_IN_LEVEL) >= level:
            head = open_heads.pop()
            sections[head.line] = Section(entries[head.line], end_line, head is title)

    for group, following in pairwise([*groups, []]):
        first = group[0]
        if _ends_lead_in(first):
            close(first.level or _LEAD_IN_LEVEL, first.line - 1)
            heads_a_list = len(group) == 1 and following and following[0].kind == "item"
            if first.level or (heads_a_list and LEAD_IN.search(first.text)):
                open_heads.append(first)
    close(0, end)
    return sections


def _commented_lines(lines: list[str], code_lines: set[int]) -> set[int]:
    """These are no entries: moved out of their comment, they would become visible.

    A comment that lies within one line simply moves with that line.
    """
    prose = "\n".join(
        "" if n in code_lines else without_code(line) for n, line in enumerate(lines, 1)
    )
    commented: set[int] = set()
    for comment in _COMMENT.finditer(prose):
        first = prose.count("\n", 0, comment.start()) + 1
        opens_line = lines[first - 1].lstrip().startswith(comment[0][:2])
        if opens_line or ("\n" in comment[0] and comment[0].endswith("-->")):
            commented.update(range(first, first + comment[0].count("\n") + 1))
    return commented


def _ends_lead_in(block: Block) -> bool:
    """A heading or a new paragraph ends what the paragraph above introduces. A quote does not."""
    return bool(block.level) or (block.kind == "paragraph" and not block.lead)
