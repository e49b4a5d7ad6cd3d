"""Adds, replaces, removes and pins one entry: a file's text in, its new text out."""

import datetime
import re
from collections.abc import Collection, Iterable

from vaultsync.errors import VaultError
from vaultsync.memory.hot.hot_entries import Match, folded
from vaultsync.memory.hot.hot_file import (
    BULLET,
    LEAD_IN,
    PIN_TAGS,
    HotFile,
    Unit,
    has_pin,
    read_hot,
)
from vaultsync.notes.blocks import HERMES_SEPARATOR, read_blocks
from vaultsync.notes.dates import split_dated
from vaultsync.notes.edit import append_item
from vaultsync.notes.encoding import one_line
from vaultsync.notes.links import name_of
from vaultsync.notes.parse import Entry, parse_note
from vaultsync.privacy.audience import path_key
from vaultsync.rules.change import Change
from vaultsync.rules.dated import undated
from vaultsync.settings.config import Layout, Settings

PIN = f"#{PIN_TAGS[0]}"
_PIN = re.compile(rf"(?:^|[ \t]+)#(?:{'|'.join(PIN_TAGS)})(?![\w/-])", re.I)
_TAGS_AT_END = re.compile(r"(?: #(?:pinned|pin|private))+$", re.I)
_MARKER = re.compile(r"(?:[ \t]*+(?:>|[-*+](?=[ \t])|\d{1,9}[.)](?=[ \t])))*+[ \t]*")
_SECTION = "Notes"


def says(entry: Entry, sentence: str) -> bool:
    """Whatever its date, case, final stop and pin."""
    one, other = (
        _TAGS_AT_END.sub("", folded(it)).rstrip(".!") for it in (entry.sentence, sentence)
    )
    return one == other and (entry.private or not is_private(f"- {sentence}"))


def with_entry(path: str, sentence: str, day: datetime.date, text: str) -> str:
    file = read_hot(path, text)
    is_hermes = path_key(path).startswith("memories/") and not file.sections and file.body_from == 1
    if file.is_separated or is_hermes:
        # Hermes refuses to edit a file that has white space around an entry.
        above = text.rstrip().removesuffix(f"\n{HERMES_SEPARATOR}")
        closed = [block.unclosed for block in file.blocks[-1:] if block.unclosed]
        before = [above, *closed, HERMES_SEPARATOR] if above else []
        return "\n".join([*before, f"{day}: {sentence}"]) + "\n" * text.endswith("\n")
    blank = f"# {name_of(path).capitalize()}\n"
    return with_items_at_end(path, text or blank, f"- {day}: {sentence}", _SECTION)


def replaced(match: Match, old: str, sentence: str, day: datetime.date, text: str) -> str:
    """The new text has today's date, and keeps the children, the pin and the privacy."""
    file = read_hot(match.unit.path, text)
    unit, part = match.found_in(file)
    lines, parts = file.lines, (part,) if part else unit.parts
    start, end = parts[0].line - 1, part.end_line if part else unit.end_line
    if part and part.kind in ("row", "code"):
        cell = sentence.replace("|", r"\|") if part.kind == "row" else sentence
        lines[start:end] = [_replaced_within("\n".join(lines[start:end]), old, cell)]
        return "\n".join(lines)
    _require_whole(match, range(start + 1, end + 1))
    new = sentence
    if any(map(has_pin, parts)) and not _PIN.search(new):
        new += f" {PIN}"
    if any(it.private for it in parts) and not is_private(f"- {new}"):
        new += " #private"
    marker = found[0] if (found := _MARKER.match(lines[start])) and parts[0].kind != "code" else ""
    box = "" if parts[0].task is None else f"[{parts[0].task}] "
    is_lead_in = part and part.kind == "paragraph" and len(unit.parts) > 1 and LEAD_IN.search(new)
    takes_date = parts[0] is unit.parts[0] and not is_lead_in
    lines[start:end] = [f"{marker}{box}{f'{day}: ' * takes_date}{new}"]
    return unexposed(file, "\n".join(lines))


def _replaced_within(text: str, old: str, new: str) -> str:
    pattern = r"\s+".join(map(re.escape, old.split()))
    text, count = re.subn(pattern, lambda _: new, text, flags=re.I)
    if count != 1:
        raise VaultError(
            "In a table or a code block only the given text is replaced, and it stands there "
            f"{count} times. Give text that stands there once."
        )
    return text


def removed(match: Match, text: str) -> str:
    file = read_hot(match.unit.path, text)
    span = _with_children(file, *match.found_in(file))
    _require_whole(match, _with_children(match.seen.file, match.unit, match.part))
    return unexposed(file, without_lines(file, span))


def removed_text(match: Match) -> str:
    return match.seen.text(_with_children(match.seen.file, match.unit, match.part))


def _with_children(file: HotFile, unit: Unit, part: Entry | None) -> range:
    """A paragraph takes along what it introduces, and a table's heading row takes the table."""
    if part is None or (part is unit.parts[0] and part.kind != "item"):
        return unit.span
    family, end = {part.line}, part.end_line
    for block in file.blocks:
        if block.line > part.line and family.intersection((block.parent, block.lead)):
            family.add(block.line)
            end = block.end_line
    return range(part.line, end + 1)


def pinned(match: Match, text: str) -> str:
    file = read_hot(match.unit.path, text)
    unit, _ = match.found_in(file)
    if match.seen.entry(match.unit).pinned:
        return text
    lines, first = file.lines, unit.parts[0]
    _require_whole(match, range(match.unit.line, match.unit.line + 1))
    last = lines[first.end_line - 1]
    if first.kind in ("row", "code"):
        # A tag would be part of the code, and a paragraph of only a tag would tag the whole note.
        gap = [""] * (unit.line > 1 and lines[unit.line - 2].strip() not in ("", HERMES_SEPARATOR))
        lines[unit.line - 1 : unit.line - 1] = [*gap, f"{PIN}:", ""]
    elif colon := LEAD_IN.search(last.rstrip()):
        lines[first.end_line - 1] = f"{last[: colon.start()]} {PIN}{last[colon.start() :]}"
    else:
        lines[first.end_line - 1] = with_ending(last, f" {PIN}")
    return unexposed(file, "\n".join(lines))


def unpinned(match: Match, settings: Settings, day: datetime.date, text: str) -> str:
    file = read_hot(match.unit.path, text)
    unit, _ = match.found_in(file)
    if unit.has_pinned_heading:
        raise VaultError(
            f"That entry is pinned by a heading above it in {file.path}. "
            "Move it from under that heading, or change the heading."
        )
    lines, first = file.lines, unit.parts[0]
    if first.text == f"{PIN}:":
        return without_lines(file, range(first.line, first.line + 1))
    for part, as_seen in zip(unit.parts, match.unit.parts, strict=True):
        if has_pin(part) and as_seen.line not in match.seen.hidden:
            for at in range(part.line - 1, part.end_line):
                lines[at] = _PIN.sub("", lines[at])
    # Without its tag a short line reads as a new one, and a new one needs a date.
    change = Change({file.path: "\n".join(lines)}, lambda _: text, settings)
    if any(entry.line == first.line for entry in undated(change, file.path)):
        lines[first.line - 1] = with_date(lines[first.line - 1], day, first.task)
    return "\n".join(lines)


def _require_whole(match: Match, span: range) -> None:
    if not match.seen.hidden.isdisjoint(span):
        raise VaultError("The shared audience may not change that entry. Write as the owner.")


def _is_filler(line: str) -> bool:
    return line.strip() in ("", HERMES_SEPARATOR)


def without_lines(file: HotFile, numbers: Collection[int]) -> str:
    """One gap is left where there were two, and none at either end of the file."""
    lines = file.text.removesuffix("\n").split("\n")
    kept: list[str] = []
    gaps: list[list[str]] = [[]]
    for number, line in enumerate(lines, 1):
        if number in numbers:
            gaps.append([])
        elif _is_filler(line):
            gaps[-1].append(line)
        else:
            kept += [*(gaps[0] if len(gaps) == 1 else _seam(gaps, line) if kept else []), line]
            gaps = [[]]
    kept += gaps[0] if len(gaps) == 1 else []
    return "\n".join(kept) + "\n" * (bool(kept) and file.text.endswith("\n"))


def _seam(gaps: list[list[str]], below: str) -> list[str]:
    gap = max(gaps, key=lambda lines: (any(map(str.strip, lines)), bool(lines)))
    # With no gap, prose would read as the rest of the entry above it.
    return gap or ([] if BULLET.match(below.lstrip()) or below[0] in "#|" else [""])


def without_units(file: HotFile, units: Iterable[Unit]) -> str:
    """A heading that has nothing left under it goes too: its words left with the entries."""
    gone = {number for unit in units for number in unit.span}
    lines = file.lines
    for section in sorted(file.sections, key=lambda it: -it.head.line):
        body = range(section.head.end_line + 1, section.last + 1)
        is_emptied = all(n in gone or _is_filler(lines[n - 1]) for n in body)
        if is_emptied and not section.is_title and not gone.isdisjoint(body):
            gone.update(range(section.head.line, section.head.end_line + 1))
    return without_lines(file, gone)


def with_item_on_top(file: HotFile, item: str) -> str:
    """Below the title, where it is under no other heading."""
    lines = file.text.removesuffix("\n").split("\n") if file.text else []
    at = next((it.head.end_line for it in file.sections if it.is_title), file.body_from - 1)
    spaced = at < len(lines) and not lines[at].strip()
    above, below = lines[: at + spaced], lines[at + spaced :]
    if not below:
        gap = []
    elif file.is_separated:
        gap = [HERMES_SEPARATOR]
    else:
        gap = [""] * (bool(below[0].strip()) and not BULLET.match(below[0]))
    lead = [""] * (bool(above) and not spaced)
    text = "\n".join([*above, *lead, item, *gap, *below])
    return text + "\n" * (file.text.endswith("\n") or not file.text)


def with_items_at_end(path: str, text: str, items: str, section: str) -> str:
    """They go into `section` if the end of the note would lend them a subject or its privacy."""
    probe = parse_note(path, append_item(text, "- probe"))
    last = probe.entries[-1]
    is_lent = last.headings not in ((), (probe.title,)) or (last.private and not is_private(items))
    return append_item(text, items, section if is_lent else None)


def exposes(path: str, old: str, new: str) -> bool:
    """Is something public in `new` that was only ever private in `old`?"""
    before, after = parse_note(path, old), parse_note(path, new)
    public = {entry.text for entry in before.entries if not entry.private}
    private = {entry.text for entry in before.entries} - public
    return any(not entry.private and entry.text in private for entry in after.entries)


def unexposed(file: HotFile, new: str) -> str:
    if exposes(file.path, file.text, new):
        raise VaultError(
            f"Other lines of {file.path} are private only through an entry that would go, "
            "so nothing was changed. Tag them #private first, or edit the file by hand."
        )
    return new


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
