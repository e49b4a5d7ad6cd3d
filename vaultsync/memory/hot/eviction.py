"""Keeps hot memory under its cap by moving entries out: on request, and before a write."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

from vaultsync.errors import VaultError
from vaultsync.memory.hot import hot_edits
from vaultsync.memory.hot.destinations import Destination
from vaultsync.memory.hot.eviction_plan import (
    Candidate,
    Move,
    Survey,
    choose_candidates,
    mark_of,
    survey_entries,
)
from vaultsync.memory.hot.hot_entries import quote_entry, visible_files
from vaultsync.memory.hot.hot_file import Unit, parse_hot_file, pointer_to
from vaultsync.notes.daily import LOG
from vaultsync.notes.edit import append_item
from vaultsync.notes.links import without_ending
from vaultsync.rules.all_rules import errors_in
from vaultsync.rules.change import Change
from vaultsync.session.call import Call
from vaultsync.store.files import read_bytes, readable_text, text_of
from vaultsync.store.writes.stale_writes import ChangedError, require_unchanged, retry_if_changed
from vaultsync.store.writes.transaction import Edit, Saved, commit_pending

_STUCK_LISTED = 20
_log = logging.getLogger("vaultsync")


class NoSpaceError(VaultError):
    """The write does not fit, even with everything moved that can move."""


def tidy(call: Call, *, dry_run: bool) -> list[Move]:
    """Past the mark, moves stable entries out in one commit. Under it, only reads three files."""
    if not dry_run:
        commit_pending(call.session.repo, call.settings)
    return retry_if_changed(lambda: _evict(call, dry_run=dry_run), "Hot memory")


def write_within_cap(
    call: Call, edits: Mapping[str, Edit], subject: str
) -> tuple[Saved, list[Move]]:
    """`call.write`, for edits of any notes. If they take hot memory past the mark, entries move out
    first, in a commit of their own. Raises NoSpaceError, with nothing moved, if they cannot fit."""
    hot = {path: edit for path, edit in edits.items() if path in call.settings.layout.hot}
    if not hot or not {visible.file.path for visible in visible_files(call)}.issuperset(hot):
        return call.write(edits, subject), []
    moves: list[Move] = []

    def attempt() -> Saved:
        moves.extend(_make_space(call, hot))
        try:
            return call.write(edits, subject)
        except VaultError:
            # Another writer may have taken the space. The rule's own refusal would reveal sizes.
            growth, _ = _growth(call, hot)
            is_over = _total_size(call) + growth > call.settings.hot.cap
            if growth > 0 and is_over and call.settings.rules.hot_cap == "error":
                raise ChangedError from None
            raise

    return retry_if_changed(attempt, "Hot memory"), moves


def _total_size(call: Call) -> int:
    """What the cap is measured against: all of the hot files, whatever the audience sees."""
    root = call.session.repo.root
    return sum(len(readable_text(root, path) or "") for path in call.settings.layout.hot)


def _growth(call: Call, edits: Mapping[str, Edit]) -> tuple[int, dict[str, str]]:
    """How many characters these edits of hot files add, and the files' new texts."""
    old = {path: text_of(path, read_bytes(call.session.repo.root, path)) for path in edits}
    new = {path: edits[path](text) for path, text in old.items()}
    return sum(map(len, new.values())) - sum(map(len, old.values())), new


def _make_space(call: Call, edits: Mapping[str, Edit]) -> list[Move]:
    repo, settings = call.session.repo, call.settings
    growth, texts = _growth(call, edits)
    total = _total_size(call) + growth
    if growth <= 0 or total < mark_of(settings.hot.cap):
        return []
    change = Change(texts, lambda path: readable_text(repo.root, path) or "", settings)
    if refusals := [finding for finding in errors_in(change) if finding.rule != "hot-cap"]:
        raise VaultError("\n".join([*map(str, refusals), "Nothing was written."]))
    commit_pending(repo, settings)
    # An entry that the write itself changes must not move before it.
    after = {unit.key for path in texts for unit in parse_hot_file(path, texts[path]).units}
    before = (unit for visible in visible_files(call) for unit in visible.units)
    changed = {unit.key for unit in before if unit.path in texts} - after
    try:
        return _evict(call, growth, changed)
    except (NoSpaceError, ChangedError):
        raise
    except VaultError as error:
        if total > settings.hot.cap:
            raise
        _log.warning("Hot memory could not be tidied: %s", error)
        return []


def _evict(
    call: Call, growth: int = 0, keep: Collection[tuple[str, ...]] = (), dry_run: bool = False
) -> list[Move]:
    """Moves out what must leave before hot memory grows by `growth`. The units in `keep` stay."""
    cap, total = call.settings.hot.cap, _total_size(call) + growth
    if total < mark_of(cap):
        return []
    files = visible_files(call)
    size = sum(visible.size for visible in files) + growth
    # Private entries count for the shared audience only when they leave its write no space.
    counted = total if growth or call.audience.is_owner else size
    excess = counted - cap if call.settings.rules.hot_cap == "error" else 0
    if size < mark_of(cap) and excess <= 0:
        return []
    survey = survey_entries(call, files)
    survey = replace(survey, queue=[c for c in survey.queue if c.unit.key not in keep])
    chosen = choose_candidates(survey, size, cap, excess)
    edits = _edits_for(survey, chosen)
    texts = {visible.file.path: visible.file.text for visible in files}
    freed = sum(len(text) - len(edits[path](text)) for path, text in texts.items() if path in edits)
    if growth and freed < excess:
        raise _no_space_error(call, survey, growth, excess - max(freed, 0))
    if freed <= 0:
        return []
    if not dry_run:
        _write_if_unchanged(call, edits, texts)
    return [candidate.move for candidate in chosen]


def _write_if_unchanged(call: Call, edits: dict[str, Edit], planned_from: dict[str, str]) -> None:
    """An entry may have been pinned, removed or made private since the plan was made."""
    unchecked = dict(planned_from)
    path, edit = next(iter(edits.items()))

    def checked(text: str) -> str:
        # The first call of the first edit comes under the lock, before any file is replaced.
        while unchecked:
            require_unchanged(call.session.repo.root, *unchecked.popitem())
        return edit(text)

    call.write({**edits, path: checked}, "hot: tidy")


def _edits_for(survey: Survey, chosen: Sequence[Candidate]) -> dict[str, Edit]:
    """The destinations come first, so a crash between two files at worst doubles an entry."""
    sources, destinations = [visible.file.path for visible in survey.files], survey.destinations
    chosen = sorted(chosen, key=lambda c: (sources.index(c.unit.path), c.unit.line))
    edits: dict[str, Edit] = {}
    leaving = [candidate.unit for candidate in chosen]
    new_pointers: dict[str, list[str]] = {path: [] for path in sources}
    for note in dict.fromkeys(candidate.destination for candidate in chosen):
        arriving = [candidate for candidate in chosen if candidate.destination == note]
        edits[note.path] = partial(_add_items, note, [candidate.item for candidate in arriving])
        if note.is_daily:
            continue
        # One pointer names each note. It is public only once something public lies there.
        first = min(arriving, key=lambda candidate: not candidate.is_public)
        pointers = _pointers_to(note.path, survey)
        if pointers and (pointers[0][0] or not first.is_public):
            pointers.pop(0)
        else:
            needs_tag = not first.is_public and not destinations.is_private(first.unit.path)
            new_pointers[first.unit.path].append(pointer_to(note.path, needs_tag))
        leaving += (unit for _, unit in pointers if destinations.can_write(unit.path))
    for path in sources:
        if keys := {unit.key for unit in leaving if unit.path == path}:
            edits[path] = partial(_remove_units, path, keys, new_pointers[path])
    return edits


def _pointers_to(path: str, survey: Survey) -> list[tuple[bool, Unit]]:
    """Each pointer to the note, with whether it is public. The public ones come first."""
    pointers = (
        (not (unit.parts[0].private or survey.destinations.is_private(unit.path)), unit)
        for visible in survey.files
        for unit in {unit.key: unit for unit in visible.units}.values()
        if unit.pointer_target == without_ending(path)
    )
    return sorted(pointers, key=lambda pointer: not pointer[0])


def _add_items(note: Destination, items: list[str], text: str) -> str:
    """Skips an item that is there already, from an interrupted move or from another device."""
    padded = f"\n{text}\n"
    if not (new := "\n".join(item for item in dict.fromkeys(items) if f"\n{item}\n" not in padded)):
        return text
    if note.is_daily:
        return append_item(text or note.blank, new, LOG)
    return hot_edits.with_items_at_end(note.path, text or note.blank, new, "From hot memory")


def _remove_units(path: str, keys: set[tuple[str, ...]], pointers: list[str], text: str) -> str:
    file = parse_hot_file(path, text)
    # The pointers are added first, while the file still shows whether it has separators.
    for pointer in reversed(pointers):
        file = parse_hot_file(path, hot_edits.with_item_on_top(file, pointer))
    units = [unit for unit in file.units if unit.key in keys]
    return hot_edits.without_units(file, units) if units else text


def _no_space_error(call: Call, survey: Survey, growth: int, missing: int) -> NoSpaceError:
    """Says what is in the way. `missing` is the space still needed once all that can has moved."""
    cap = call.settings.hot.cap
    elsewhere = "save it with `vaultsync log` or in a note of its own, where recall finds it"
    if growth > cap:
        return NoSpaceError(
            f"The text takes {growth:,} characters, and all of hot memory holds {cap:,}. "
            f"Nothing was written. Shorten it, or {elsewhere}."
        )
    if not call.audience.is_owner:
        # Any figure or any choice of entries would reveal how much is private.
        return NoSpaceError(
            "Hot memory has no room for this, so nothing was written. "
            f"Ask the owner to make room, or {elsewhere}."
        )
    lines, freed = [], 0
    for entry, cause in sorted(survey.stuck, key=lambda stuck: -len(stuck[0].text)):
        if freed < missing:
            freed += len(entry.text) + 1
            size = f"{len(entry.text):,} characters"
            lines.append(f"  {quote_entry(entry.path, entry.line, entry.text)} ({size}; {cause})")
    opening = (
        f"Hot memory has no room for {growth:,} more characters: with everything moved that can "
        f"move, it would still be {missing:,} over its cap of {cap:,}. Nothing was written."
    )
    if freed < missing:
        return NoSpaceError(
            f"{opening} Moving every entry would not do either. Shorten the text, trim the "
            f"headings and comments of the hot files, raise hot.cap, or {elsewhere}."
        )
    more = [f"  and the next {len(lines) - _STUCK_LISTED:,} by size"] * (len(lines) > _STUCK_LISTED)
    remedy = f"Raise hot.cap, or free these or move them to {call.settings.layout.context} by hand:"
    return NoSpaceError("\n".join([opening, remedy, *lines[:_STUCK_LISTED], *more]))
