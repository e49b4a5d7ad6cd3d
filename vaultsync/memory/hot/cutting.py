"""Takes lines out of a file and puts lines in, leaving the rest as it was."""

from collections.abc import Collection, Iterable

from vaultsync.errors import VaultError
from vaultsync.memory.hot.moved import is_private
from vaultsync.memory.hot.units import BULLET, HotFile, Unit
from vaultsync.notes.blocks import HERMES_SEPARATOR
from vaultsync.notes.edit import append_item
from vaultsync.notes.parse import parse_note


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
