"""Makes room in hot memory: as a job of its own, and before a write."""

import datetime
import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from vaultsync.errors import VaultError
from vaultsync.memory.hot.destinations import Destination
from vaultsync.memory.hot.eviction_plan import (
    MARK_PERCENT,
    Candidate,
    Move,
    Survey,
    choose,
    is_past_mark,
    survey,
)
from vaultsync.memory.hot.hot_edits import (
    unexposed,
    with_item_on_top,
    with_items_at_end,
    without_units,
)
from vaultsync.memory.hot.hot_entries import HotEntry, hot_files, quote_entry, total_size
from vaultsync.memory.hot.hot_file import Unit, pointer_to, read_hot
from vaultsync.notes.edit import append_item
from vaultsync.notes.links import without_ending
from vaultsync.privacy.audience import Audience
from vaultsync.rules.all_rules import errors_in
from vaultsync.rules.change import Change
from vaultsync.settings.config import Settings
from vaultsync.store.files import read_bytes, readable_text, text_of
from vaultsync.store.repository import Repository
from vaultsync.store.writes.stale_writes import ChangedError, require_unchanged, retry_if_changed
from vaultsync.store.writes.transaction import Edit, Saved, commit_pending, write

_log = logging.getLogger("vaultsync")


@dataclass(frozen=True)
class _Job:
    repo: Repository
    settings: Settings
    audience: Audience
    actor: str
    today: datetime.date

    def plan(
        self, growth: int = 0, keep: Collection[tuple[str, ...]] = ()
    ) -> tuple[Survey, list[Candidate]] | None:
        """What moves before hot memory grows by `growth`. None if all is well."""
        cap, total = self.settings.hot.cap, total_size(self.repo, self.settings) + growth
        if not is_past_mark(total, cap):
            return None
        files = hot_files(self.repo, self.settings, self.audience)
        size = sum(seen.size for seen in files) + growth
        # Private entries count for the shared audience only when they leave its write no room.
        excess = (total if growth or self.audience.is_owner else size) - cap
        if self.settings.rules.hot_cap != "error":
            excess = 0
        if not is_past_mark(size, cap) and excess <= 0:
            return None
        found = survey(self.repo, self.settings, self.audience, files, self.today)
        found = replace(found, queue=[it for it in found.queue if it.unit.key not in keep])
        chosen = choose(found, size, cap, excess)
        edits = edits_for(found, chosen)
        sources = [seen.file for seen in files if seen.file.path in edits]
        freed = sum(len(file.text) - len(edits[file.path](file.text)) for file in sources)
        if growth and freed < excess:
            raise no_room(found, self.settings, self.audience, growth, excess - max(freed, 0))
        return (found, chosen) if freed > 0 else None

    def carry_out(self, found: Survey, chosen: list[Candidate]) -> list[Move]:
        planned = {seen.file.path: seen.file.text for seen in found.files}
        self.write(edits_for(found, chosen), "hot: tidy", planned)
        return [it.move for it in chosen]

    def write(self, edits: Mapping[str, Edit], subject: str, planned: Mapping[str, str]) -> Saved:
        """An entry may have been pinned, removed or made private since the plan was made."""
        unchecked = dict(planned)
        path, edit = next(iter(edits.items()))

        def checked(text: str) -> str:
            # The first call of the first edit comes under the lock, before any file is replaced.
            while unchecked:
                require_unchanged(self.repo.root, *unchecked.popitem())
            return edit(text)

        guarded = {**edits, path: checked}
        return write(
            self.repo, self.settings, guarded, subject, actor=self.actor, audience=self.audience
        )


def tidy(
    repo: Repository,
    settings: Settings,
    *,
    actor: str,
    today: datetime.date,
    dry_run: bool = False,
    audience: Audience | None = None,
) -> list[Move]:
    """Past the mark, moves stable entries out in one commit. Under it, only reads three files."""
    job = _Job(repo, settings, audience or Audience.named("owner", settings), actor, today)
    if not dry_run:
        commit_pending(repo, settings)

    def attempt() -> list[Move]:
        if not (plan := job.plan()):
            return []
        return [candidate.move for candidate in plan[1]] if dry_run else job.carry_out(*plan)

    return retry_if_changed(attempt, "Hot memory")


def write_with_room(
    repo: Repository,
    settings: Settings,
    edits: Mapping[str, Edit],
    subject: str,
    *,
    actor: str,
    audience: Audience,
    today: datetime.date,
) -> tuple[Saved, list[Move]]:
    """Any write. If it takes hot memory past the mark, room is made first, in a commit before it.

    Raises NoRoomError, with nothing moved, if the write cannot be made to fit.
    """
    job = _Job(repo, settings, audience, actor, today)
    hot = [path for path in edits if path in settings.layout.hot]
    if not hot:
        return write(repo, settings, edits, subject, actor=actor, audience=audience), []
    seen = {it.file.path for it in hot_files(repo, settings, audience)}
    if not seen.issuperset(hot):
        return job.write(edits, subject, {}), []
    moves: list[Move] = []

    def attempt() -> Saved:
        moves.extend(_make_room(job, {path: edits[path] for path in hot}))
        return _write_if_it_fits(job, edits, subject)

    return retry_if_changed(attempt, "Hot memory"), moves


def _growth(job: _Job, edits: Mapping[str, Edit]) -> tuple[int, dict[str, str]]:
    """How much the edits add to hot memory, and the new texts of its files."""
    hot = (path for path in edits if path in job.settings.layout.hot)
    old = {path: text_of(path, read_bytes(job.repo.root, path)) for path in hot}
    new = {path: edits[path](text) for path, text in old.items()}
    return sum(map(len, new.values())) - sum(map(len, old.values())), new


def _make_room(job: _Job, edits: Mapping[str, Edit]) -> list[Move]:
    repo, settings = job.repo, job.settings
    growth, texts = _growth(job, edits)
    total = total_size(repo, settings) + growth
    if growth <= 0 or not is_past_mark(total, settings.hot.cap):
        return []
    change = Change(texts, lambda path: readable_text(repo.root, path) or "", settings)
    if refusals := [finding for finding in errors_in(change) if finding.rule != "hot-cap"]:
        raise VaultError("\n".join([*map(str, refusals), "Nothing was written."]))
    commit_pending(repo, settings)
    # An entry that the write itself changes has to be there for it.
    staying = {unit.key for path in texts for unit in read_hot(path, texts[path]).units}
    before = (unit for seen in hot_files(repo, settings, job.audience) for unit in seen.units)
    changed = {unit.key for unit in before if unit.path in texts} - staying
    try:
        return job.carry_out(*plan) if (plan := job.plan(growth, changed)) else []
    except (NoSpaceError, ChangedError):
        raise
    except VaultError as error:
        if total > settings.hot.cap:
            raise
        _log.warning("Hot memory could not be tidied: %s", error)
        return []


def _write_if_it_fits(job: _Job, edits: Mapping[str, Edit], subject: str) -> Saved:
    """Another writer may take the room. The rule's own refusal would give sizes away."""
    try:
        return job.write(edits, subject, {})
    except VaultError:
        growth, _ = _growth(job, edits)
        is_over = total_size(job.repo, job.settings) + growth > job.settings.hot.cap
        if growth > 0 and is_over and job.settings.rules.hot_cap == "error":
            raise ChangedError from None
        raise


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


def _arrived(home: Destination, items: list[str], text: str) -> str:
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


_LISTED = 20


class NoSpaceError(VaultError):
    """The write does not fit, even with everything moved that can move."""


def no_room(
    found: Survey, settings: Settings, audience: Audience, growth: int, missing: int
) -> NoSpaceError:
    """`missing` is what is still needed once every entry that is free to move has moved."""
    cap = settings.hot.cap
    elsewhere = "save it with `vaultsync log` or in a note of its own, where recall finds it"
    if growth > cap:
        return NoSpaceError(
            f"The text takes {growth:,} characters, and all of hot memory holds {cap:,}. "
            f"Nothing was written. Shorten it, or {elsewhere}."
        )
    if not audience.is_owner:
        # Any figure or any choice of entries would tell how much is private.
        return NoSpaceError(
            "Hot memory has no room for this, so nothing was written. "
            f"Ask the owner to make room, or {elsewhere}."
        )
    lines, freed = [], 0
    for entry, cause in sorted(found.stuck, key=lambda stuck: -len(stuck[0].text)):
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
    more = [f"  and the next {len(lines) - _LISTED:,} by size"] * (len(lines) > _LISTED)
    remedy = f"Raise hot.cap, or free these or move them to {settings.layout.context} by hand:"
    return NoSpaceError("\n".join([opening, remedy, *lines[:_LISTED], *more]))


_FORESEEN = 5


@dataclass(frozen=True)
class FileSize:
    path: str
    size: int
    entries: int


@dataclass(frozen=True)
class HotUsage:
    """Sizes are in characters, and entries move from `mark` on. If a tidy is `due`, `next` is
    what it would move; otherwise it is the stable entries that are first in line."""

    size: int
    cap: int
    mark: int
    percent: int
    files: list[FileSize]
    entries: list[HotEntry]
    due: bool
    next: list[Move]


def fullness(
    repo: Repository, settings: Settings, audience: Audience, today: datetime.date
) -> HotUsage:
    files, cap = hot_files(repo, settings, audience), settings.hot.cap
    size = sum(seen.size for seen in files)
    due = tidy(repo, settings, actor="", today=today, dry_run=True, audience=audience)
    queue = [] if due else survey(repo, settings, audience, files, today).queue
    return HotUsage(
        size,
        cap,
        -(-cap * MARK_PERCENT // 100),
        size * 100 // cap,
        [FileSize(seen.file.path, seen.size, len(seen.units)) for seen in files],
        [seen.entry(unit) for seen in files for unit in seen.units],
        bool(due),
        due or [it.move for it in queue if it.ripe][:_FORESEEN],
    )
