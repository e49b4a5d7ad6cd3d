"""Adds, replaces, removes and pins one entry: a file's text in, its new text out."""

import datetime
import re

from vaultsync.errors import VaultError
from vaultsync.memory.hot.cutting import unexposed, with_items_at_end, without_lines
from vaultsync.memory.hot.matching import Match, folded
from vaultsync.memory.hot.moved import is_private, with_date, with_ending
from vaultsync.memory.hot.units import LEAD_IN, PIN_TAGS, HotFile, Unit, has_pin, read_hot
from vaultsync.notes.blocks import HERMES_SEPARATOR
from vaultsync.notes.links import name_of
from vaultsync.notes.note import Entry
from vaultsync.privacy.audience import path_key
from vaultsync.rules import Change
from vaultsync.rules.dated import undated
from vaultsync.settings.config import Settings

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


def added(path: str, sentence: str, day: datetime.date, text: str) -> str:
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
