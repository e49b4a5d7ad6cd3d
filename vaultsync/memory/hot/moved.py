"""An entry as it stands after a move: one list item that needs nothing around it.

Its date, headings and privacy are on the item itself, where no merge or edit can part them.
"""

import datetime
import re

from vaultsync.memory.hot.units import BULLET, LEAD_IN, Unit
from vaultsync.notes.blocks import read_blocks
from vaultsync.notes.dates import split_dated
from vaultsync.notes.inert import one_line
from vaultsync.notes.links import name_of
from vaultsync.notes.parse import parse_note
from vaultsync.settings.config import Layout

_SAYS_NOTHING = re.compile(r"\bmemor(?:y|ies)\b", re.I)
# Obsidian finds a block's id only at the very end of it.
_BLOCK_ID = re.compile(r"(?: \^[A-Za-z0-9-]+)?\s*\Z")


def as_moved(unit: Unit, day: datetime.date, private: bool, layout: Layout) -> str:
    """`day` serves if it has no date of its own. `private` says that its file is."""
    first = unit.parts[0]
    is_item = first.kind == "item" and bool(BULLET.match(unit.text))
    # Within one item, a private child stays private by its own tag.
    private = private or first.private or (not is_item and any(p.private for p in unit.parts))
    day = unit.date or day
    sense = _sense(unit, layout)
    if is_item or (first.kind == "paragraph" and unit.text.startswith(first.text)):
        item = _as_item(unit, day, is_item, f" (under {sense})" if sense else "")
        if private and not is_private(item):
            item = _as_item(unit, day, is_item, f"{f' (under {sense})' if sense else ''} #private")
        if _is_one_item(item) and (is_private(item) or not private):
            return item
    label = f"- {day}: {sense or f'From {name_of(unit.path)}'}{' #private' * private}"
    return "\n".join([label, "", *_indented(unit.text.split("\n"))])


def is_private(item: str) -> bool:
    return all(entry.private for entry in parse_note("", item).entries)


def with_ending(line: str, ending: str) -> str:
    at = found.start() if (found := _BLOCK_ID.search(line)) else len(line)
    return line[:at] + ending + line[at:].rstrip() if ending else line


def with_date(line: str, day: datetime.date, task: str | None) -> str:
    """The date goes after the bullet and the checkbox."""
    at = bullet.end() if (bullet := BULLET.match(line)) else 0
    if task is not None:
        at = len(line) - len(line[at + len(task) + 2 :].lstrip())
    return line if split_dated(line[at:])[0] else f"{line[:at]}{day}: {line[at:]}"


def _as_item(unit: Unit, day: datetime.date, is_item: bool, ending: str) -> str:
    first, lines = unit.parts[0], unit.text.split("\n")
    last = first.end_line - unit.line
    lines[last] = with_ending(lines[last], ending)
    lines[0] = with_date(lines[0], day, first.task)
    is_nested = is_item and _is_one_item("\n".join(lines))
    rest = lines[1:] if is_nested else _indented(lines[1:])
    return "\n".join([lines[0] if is_item else f"- {lines[0]}", *rest])


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}" if line.strip() else "" for line in lines]


def _is_one_item(text: str) -> bool:
    first, *rest = read_blocks(text.split("\n"))
    return first.kind == "item" and all(block.parent for block in rest)


def _sense(unit: Unit, layout: Layout) -> str:
    """Its headings, but for those that only give a date or call the file a memory."""
    names = [
        LEAD_IN.sub(lambda colon: colon[0][1:], one_line(section.head.sentence))
        for section in unit.above
        if not (section.is_title and _SAYS_NOTHING.search(section.head.text))
    ]
    if unit.path != layout.memory and not any(section.is_title for section in unit.above):
        names.insert(0, name_of(unit.path).capitalize())
    return " › ".join(filter(None, names))
