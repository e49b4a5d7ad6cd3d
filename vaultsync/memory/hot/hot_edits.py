"""Edits of a hot file, text in and text out. None of them makes a private line public."""

import datetime
import re
from collections.abc import Collection, Iterable

from vaultsync.errors import VaultError
from vaultsync.memory.hot.excerpts import STOPS, Excerpt
from vaultsync.memory.hot.hot_entries import Match, comparable
from vaultsync.memory.hot.hot_file import (
    BULLET,
    LEAD_IN,
    PIN_MARK,
    PIN_TAGS,
    HotFile,
    Unit,
    has_pin,
    is_table_or_code,
    parse_hot_file,
)
from vaultsync.memory.scope import scope_mark, scope_of, without_scope
from vaultsync.notes.blocks import (
    HERMES_SEPARATOR,
    is_blank_or_separator,
    read_blocks,
    without_markers,
)
from vaultsync.notes.dates import split_dated
from vaultsync.notes.edit import append_item
from vaultsync.notes.encoding import one_line, split_lines
from vaultsync.notes.links import name_of
from vaultsync.notes.parse import Entry, is_marked_private, parse_note
from vaultsync.privacy.audience import path_key
from vaultsync.rules.change import Change
from vaultsync.rules.dated import undated
from vaultsync.session.call import Call
from vaultsync.settings.config import Layout

PIN = f"#{PIN_TAGS[0]}"
_TAGS_AT_END = re.compile(r"(?: #(?:pinned|pin|private))+$", re.I)
_MEMORY_WORD = re.compile(r"\bmemor(?:y|ies)\b", re.I)
# Obsidian finds a block's id only at the very end of the block.
_BLOCK_ID = re.compile(r"(?: \^[A-Za-z0-9-]+)?\s*\Z")


# What `vault.hot` does to one entry.


def is_same_sentence(entry: Entry, sentence: str) -> bool:
    """Ignores the date, case, final stop and pin. A public entry is never a private sentence."""
    old, new = (
        _TAGS_AT_END.sub("", comparable(text)).rstrip(".!") for text in (entry.sentence, sentence)
    )
    return old == new and (entry.private or not is_private(f"- {sentence}"))


def with_entry(path: str, sentence: str, day: datetime.date, text: str) -> str:
    """Adds a dated entry at the end, in the form that the file has."""
    file = parse_hot_file(path, text)
    is_hermes = path_key(path).startswith("memories/") and not file.sections and file.body_line == 1
    if file.has_separators or is_hermes:
        # Hermes refuses to edit a file that has white space around an entry.
        above = text.rstrip().removesuffix(f"\n{HERMES_SEPARATOR}")
        closing_fence = [block.unclosed for block in file.blocks[-1:] if block.unclosed]
        before = [above, *closing_fence, HERMES_SEPARATOR] if above else []
        return "\n".join([*before, f"{day}: {sentence}"]) + "\n" * text.endswith("\n")
    blank = f"# {name_of(path).capitalize()}\n"
    return with_items_at_end(path, text or blank, f"- {day}: {sentence}", "Notes")


def with_entry_replaced(match: Match, old: str, new: str, day: datetime.date, text: str) -> str:
    """The entry gets today's date, and keeps its children, pin, privacy and scope."""
    file, unit, part = match.locate_in(text)
    lines, parts = file.lines, (part,) if part else unit.parts
    start, end = parts[0].line - 1, (part or unit).end_line
    if part and is_table_or_code(part):
        cell = new.replace("|", r"\|") if part.kind == "row" else new
        lines[start:end] = [_replaced_once("\n".join(lines[start:end]), old, cell)]
        return "\n".join(lines)
    _require_visible(match, range(start + 1, end + 1))
    was_private = any(entry.private for entry in parts)
    new = _with_marks(new, any(map(has_pin, parts)), was_private, scope_of(parts[0].text))
    is_code = parts[0].kind == "code"
    prefix = "" if is_code else lines[start].removesuffix(without_markers(lines[start]))
    checkbox = "" if parts[0].task is None else f"[{parts[0].task}] "
    is_lead_in = part and part.kind == "paragraph" and len(unit.parts) > 1 and LEAD_IN.search(new)
    takes_date = parts[0] is unit.parts[0] and not is_lead_in
    lines[start:end] = [f"{prefix}{checkbox}{f'{day}: ' * takes_date}{new}"]
    return _still_private(file, "\n".join(lines))


def with_excerpt_replaced(
    call: Call, match: Match, excerpt: Excerpt, pieces: tuple[str, str, str], text: str
) -> str:
    """Replaces some of an entry's sentences. `pieces` has the new words, which may be none,
    between what stays of the ciphertexts at either end.

    The other sentences keep their date. Marks hold for the whole entry, so they all stay.
    """
    file, unit, part = match.locate_in(text)
    span, lines = (part or unit).span, file.lines
    stored = "\n".join(lines[span.start - 1 : span.stop - 1])
    before, new, after = pieces
    marks = tags[0] if (tags := _TAGS_AT_END.search(new)) else ""
    middle = " ".join(filter(None, [before, new.removesuffix(marks), after]))
    start, end = excerpt.clauses[0].start, excerpt.clauses[-1].end
    if not middle and excerpt.following:
        end = excerpt.following.start
    elif not middle and excerpt.previous:
        start = len(stored[: excerpt.previous.end].rstrip(",;；"))
    head, tail = (stored[:start] + middle), stored[end:]
    rest_of_line, line_break, below = tail.partition("\n")
    above, gap, line = (head + rest_of_line).rpartition("\n")
    gone = stored[start:end] + marks
    was_private = is_marked_private(one_line(gone))
    line = _with_marks(line, bool(PIN_MARK.search(gone)), was_private, scope_of(gone))
    lines[span.start - 1 : span.stop - 1] = f"{above}{gap}{line}{line_break}{below}".split("\n")
    return _still_private(file, _dated_if_new(call, file, lines, part or unit.parts[0]))


def with_stop_of(excerpt: Excerpt, new: str) -> str:
    """Ends the new words as the old ones ended, so that they do not run into the next."""
    marks = tags[0] if (tags := _TAGS_AT_END.search(new)) else ""
    words, stop = new.removesuffix(marks), excerpt.text[-1]
    if stop in ",;；":
        return words.rstrip(STOPS) + stop + marks
    return words + stop * (stop in STOPS and words[-1:] not in STOPS) + marks


def _with_marks(line: str, pinned: bool, private: bool, scope: str) -> str:
    """Adds those of the marks that the line lacks."""
    marks = f" {PIN}" * (pinned and not PIN_MARK.search(line))
    marks += " #private" * (private and not is_marked_private(line))
    marks += scope_mark(scope) * (without_scope(line) == line)
    return _with_suffix(line, marks)


def _replaced_once(text: str, old: str, new: str) -> str:
    pattern = r"\s+".join(map(re.escape, old.split()))
    text, count = re.subn(pattern, lambda _: new, text, flags=re.I)
    if count != 1:
        raise VaultError(
            "In a table or a code block only the given text is replaced, and it stands there "
            f"{count} times. Give text that stands there once."
        )
    return text


def without_entry(match: Match, text: str) -> str:
    file, unit, part = match.locate_in(text)
    _require_visible(match, span_with_children(match.visible.file, match.unit, match.part))
    return _still_private(file, _without_lines(file, span_with_children(file, unit, part)))


def span_with_children(file: HotFile, unit: Unit, part: Entry | None) -> range:
    """A paragraph's children are what it introduces, and a header row's are the whole table."""
    if part is None:
        return unit.span
    # Between two `§`, a paragraph is followed by more than what it introduces.
    stands_alone = file.has_separators and part.kind != "row" and not LEAD_IN.search(part.text)
    if part is unit.parts[0] and part.kind != "item" and not stands_alone:
        return unit.span
    included, end = {part.line}, part.end_line
    for block in file.blocks:
        if block.line > part.line and included.intersection((block.parent, block.lead)):
            included.add(block.line)
            end = block.end_line
    return range(part.line, end + 1)


def with_pin(match: Match, text: str) -> str:
    file, unit, _ = match.locate_in(text)
    if match.visible.entry(match.unit).pinned:
        return text
    _require_visible(match, [match.unit.line])
    lines, first = file.lines, unit.parts[0]
    last = lines[first.end_line - 1]
    if is_table_or_code(first):
        # A tag would be part of the code, and a paragraph of only a tag would tag the whole note.
        gap = [""] * (unit.line > 1 and not is_blank_or_separator(lines[unit.line - 2]))
        lines[unit.line - 1 : unit.line - 1] = [*gap, f"{PIN}:", ""]
    elif colon := LEAD_IN.search(last.rstrip()):
        lines[first.end_line - 1] = f"{last[: colon.start()]} {PIN}{last[colon.start() :]}"
    else:
        lines[first.end_line - 1] = _with_suffix(last, f" {PIN}")
    return _still_private(file, "\n".join(lines))


def with_scope(match: Match, scope: str, text: str) -> str:
    file, unit, _ = match.locate_in(text)
    _require_visible(match, [match.unit.line])
    lines, first = file.lines, unit.parts[0]
    if is_table_or_code(first) or LEAD_IN.search(first.text):
        raise VaultError("Only a list item or a plain paragraph can have a scope. Make it one.")
    for number in first.span:
        lines[number - 1] = without_scope(lines[number - 1])
    lines[first.end_line - 1] = _with_suffix(lines[first.end_line - 1], scope_mark(scope))
    return "\n".join(lines)


def without_pin(call: Call, match: Match, text: str) -> str:
    file, unit, _ = match.locate_in(text)
    if unit.has_pinned_heading:
        raise VaultError(
            f"That entry is pinned by a heading above it in {file.path}. "
            "Move it from under that heading, or change the heading."
        )
    lines, first = file.lines, unit.parts[0]
    if first.text == f"{PIN}:":
        return _without_lines(file, [first.line])
    for part, as_matched in zip(unit.parts, match.unit.parts, strict=True):
        if has_pin(part) and as_matched.line not in match.visible.hidden_lines:
            for number in part.span:
                lines[number - 1] = PIN_MARK.sub("", lines[number - 1])
    return _dated_if_new(call, file, lines, first)


def _dated_if_new(call: Call, file: HotFile, lines: list[str], first: Entry) -> str:
    """The rules take a line that has changed much for a new one, and a new line needs a date."""
    change = Change({file.path: "\n".join(lines)}, lambda _: file.text, call.settings)
    if any(entry.line == first.line for entry in undated(change, file.path)):
        lines[first.line - 1] = _with_date(lines[first.line - 1], call.now.date(), first.task)
    return "\n".join(lines)


def _with_suffix(line: str, suffix: str) -> str:
    at = block_id.start() if (block_id := _BLOCK_ID.search(line)) else len(line)
    return line[:at] + suffix + line[at:].rstrip() if suffix else line


def _with_date(line: str, day: datetime.date, task: str | None) -> str:
    """The date goes after the bullet and the checkbox."""
    at = bullet.end() if (bullet := BULLET.match(line)) else 0
    if task is not None:
        at = len(line) - len(line[at + len(task) + 2 :].lstrip())
    return line if split_dated(line[at:])[0] else f"{line[:at]}{day}: {line[at:]}"


# Moving entries to another note.


def as_standalone_item(unit: Unit, day: datetime.date, private: bool, layout: Layout) -> str:
    """The unit as one list item that has its date, headings and privacy on itself, where no merge
    or edit can separate them. `day` is for an undated unit; `private` says that its file is."""
    first = unit.parts[0]
    is_item = first.kind == "item" and bool(BULLET.match(unit.text))
    # Within one item, a private child stays private by its own tag.
    private = private or first.private or (not is_item and any(p.private for p in unit.parts))
    day = unit.date or day
    subject = _heading_path(unit, layout)
    if is_item or (first.kind == "paragraph" and unit.text.startswith(first.text)):
        suffix = f" (under {subject})" if subject else ""
        item = _as_item(unit, day, is_item, suffix)
        if private and not is_private(item):
            item = _as_item(unit, day, is_item, f"{suffix} #private")
        if _is_one_item(item) and (is_private(item) or not private):
            return item
    label = f"- {day}: {subject or f'From {name_of(unit.path)}'}{' #private' * private}"
    return "\n".join([label, "", *_indented(unit.text.split("\n"))])


def _as_item(unit: Unit, day: datetime.date, is_item: bool, suffix: str) -> str:
    first, lines = unit.parts[0], unit.text.split("\n")
    last = first.end_line - unit.line
    lines[last] = _with_suffix(lines[last], suffix)
    lines[0] = _with_date(lines[0], day, first.task)
    is_nested = is_item and _is_one_item("\n".join(lines))
    rest = lines[1:] if is_nested else _indented(lines[1:])
    return "\n".join([lines[0] if is_item else f"- {lines[0]}", *rest])


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}" if line.strip() else "" for line in lines]


def _is_one_item(text: str) -> bool:
    first, *rest = read_blocks(text.split("\n"))
    return first.kind == "item" and all(block.parent for block in rest)


def _heading_path(unit: Unit, layout: Layout) -> str:
    """The unit's headings on one line, without bare dates and without a title like Memory."""
    names = [
        LEAD_IN.sub(lambda colon: colon[0][1:], one_line(section.head.sentence))
        for section in unit.sections
        if not (section.is_title and _MEMORY_WORD.search(section.head.text))
    ]
    if unit.path != layout.memory and not any(section.is_title for section in unit.sections):
        names.insert(0, name_of(unit.path).capitalize())
    return " › ".join(filter(None, names))


def with_items_at_end(path: str, text: str, items: str, section: str) -> str:
    """The items go into `section` if they would otherwise inherit a heading or its privacy."""
    probe = parse_note(path, append_item(text, "- probe"))
    last = probe.entries[-1]
    has_heading = last.headings not in ((), (probe.title,))
    would_inherit = has_heading or (last.private and not is_private(items))
    return append_item(text, items, section if would_inherit else None)


def with_item_on_top(file: HotFile, item: str) -> str:
    """The item goes right below the title, where it is under no other heading."""
    lines = split_lines(file.text)
    title_ends = (section.head.end_line for section in file.sections if section.is_title)
    at = next(title_ends, file.body_line - 1)
    has_gap = at < len(lines) and not lines[at].strip()
    above, below = lines[: at + has_gap], lines[at + has_gap :]
    if below and file.has_separators:
        below.insert(0, HERMES_SEPARATOR)
    elif below and below[0].strip() and not BULLET.match(below[0]):
        below.insert(0, "")
    gap_above = [""] * (bool(above) and not has_gap)
    text = "\n".join([*above, *gap_above, item, *below])
    return text + "\n" * (file.text.endswith("\n") or not file.text)


def without_units(file: HotFile, units: Iterable[Unit]) -> str:
    """A heading with nothing left under it goes too, since the moved entries name it."""
    removed = {number for unit in units for number in unit.span}
    lines = file.lines
    for section in sorted(file.sections, key=lambda section: -section.head.line):
        body = range(section.head.end_line + 1, section.end_line + 1)
        is_empty = all(n in removed or is_blank_or_separator(lines[n - 1]) for n in body)
        if is_empty and not section.is_title and not removed.isdisjoint(body):
            removed.update(section.head.span)
    return _still_private(file, _without_lines(file, removed))


def _without_lines(file: HotFile, numbers: Collection[int]) -> str:
    """Leaves one gap where there were two, and none at either end of the file."""
    kept: list[str] = []
    gaps: list[list[str]] = [[]]
    for number, line in enumerate(split_lines(file.text), 1):
        if number in numbers:
            gaps.append([])
        elif is_blank_or_separator(line):
            gaps[-1].append(line)
        else:
            kept += [*(gaps[0] if len(gaps) == 1 else _one_gap(gaps, line) if kept else []), line]
            gaps = [[]]
    kept += gaps[0] if len(gaps) == 1 else []
    return "\n".join(kept) + "\n" * (bool(kept) and file.text.endswith("\n"))


def _one_gap(gaps: list[list[str]], below: str) -> list[str]:
    """Of the gaps around removed lines, prefers one with a separator, then any blank line."""
    gap = max(gaps, key=lambda lines: (any(map(str.strip, lines)), bool(lines)))
    # With no gap, prose would read as the rest of the entry above it.
    return gap or ([] if BULLET.match(below.lstrip()) or below[0] in "#|" else [""])


# Privacy checks.


def is_private(item: str) -> bool:
    return all(entry.private for entry in parse_note("", item).entries)


def _still_private(file: HotFile, new: str) -> str:
    """Returns the file's `new` text, unless it has in public what was only ever private."""
    before, after = (parse_note(file.path, text).entries for text in (file.text, new))
    private = {entry.text for entry in before} - {e.text for e in before if not e.private}
    if any(not entry.private and entry.text in private for entry in after):
        raise VaultError(
            f"Other lines of {file.path} are private only through an entry that would go, "
            "so nothing was changed. Tag them #private first, or edit the file by hand."
        )
    return new


def _require_visible(match: Match, numbers: Iterable[int]) -> None:
    if not match.visible.hidden_lines.isdisjoint(numbers):
        raise VaultError("The shared audience may not change that entry. Write as the owner.")
