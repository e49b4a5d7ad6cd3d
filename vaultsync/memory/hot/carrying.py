"""Turns the chosen entries into edits of their files."""

from collections.abc import Collection, Sequence
from functools import partial

from vaultsync.memory.hot.cutting import (
    unexposed,
    with_item_on_top,
    with_items_at_end,
    without_units,
)
from vaultsync.memory.hot.homes import Home
from vaultsync.memory.hot.plan import Candidate, Survey
from vaultsync.memory.hot.pointers import pointer_to
from vaultsync.memory.hot.units import Unit, read_hot
from vaultsync.notes.edit import append_item
from vaultsync.notes.links import without_ending
from vaultsync.store.transaction import Edit

_SECTION = "From hot memory"


def edits_for(found: Survey, chosen: Sequence[Candidate]) -> dict[str, Edit]:
    """The destinations come first, so a crash between two files doubles an entry at worst."""
    order = [seen.file.path for seen in found.files]
    chosen = sorted(chosen, key=lambda it: (order.index(it.unit.path), it.unit.line))
    edits: dict[str, Edit] = {}
    leaving = [it.unit for it in chosen]
    pointers: dict[str, list[str]] = {path: [] for path in order}
    for home in dict.fromkeys(it.home for it in chosen):
        arriving = [it for it in chosen if it.home == home]
        edits[home.path] = partial(_arrived, home, [it.item for it in arriving])
        if home.log:
            continue
        # The pointer is public only once something public lies where it points.
        first = min(arriving, key=lambda it: not it.is_public)
        present = _pointers_to(home.path, found)
        if present and (present[0][0] or not first.is_public):
            present.pop(0)
        else:
            needs_tag = not first.is_public and not found.homes.is_private(first.unit.path)
            pointers[first.unit.path].append(pointer_to(home.path, needs_tag))
        leaving += (unit for _, unit in present if found.homes.can_write(unit.path))
    for path in order:
        if keys := {unit.key for unit in leaving if unit.path == path}:
            edits[path] = partial(_left, path, keys, pointers[path])
    return edits


def _pointers_to(path: str, found: Survey) -> list[tuple[bool, Unit]]:
    """Whether each is public; those that are come first."""
    pointers = (
        (not (unit.parts[0].private or found.homes.is_private(unit.path)), unit)
        for seen in found.files
        for unit in {unit.key: unit for unit in seen.units}.values()
        if unit.points_at == without_ending(path)
    )
    return sorted(pointers, key=lambda pointer: not pointer[0])


def _arrived(home: Home, items: list[str], text: str) -> str:
    """What is there already came from a move that was cut short, or from another device."""
    present = f"\n{text}\n"
    if not (new := [item for item in dict.fromkeys(items) if f"\n{item}\n" not in present]):
        return text
    if home.log:
        return append_item(text or home.blank, "\n".join(new), home.log)
    return with_items_at_end(home.path, text or home.blank, "\n".join(new), _SECTION)


def _left(path: str, keys: Collection[tuple[str, ...]], pointers: list[str], text: str) -> str:
    file = read_hot(path, text)
    if units := [unit for unit in file.units if unit.key in keys]:
        # Added first, while the file still shows whether it has separators.
        for pointer in reversed(pointers):
            file = read_hot(path, with_item_on_top(file, pointer))
        units = [unit for unit in file.units if unit.key in keys]
    return unexposed(file, without_units(file, units)) if units else text
