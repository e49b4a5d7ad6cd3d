"""Which entries leave hot memory, and for where: a function of the notes, history and date."""

import datetime
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from vaultsync.memory.hot.ages import last_touched
from vaultsync.memory.hot.homes import Home, Homes
from vaultsync.memory.hot.listing import HotEntry, Seen
from vaultsync.memory.hot.moved import as_moved
from vaultsync.memory.hot.pointers import pointer_to
from vaultsync.memory.hot.units import Unit
from vaultsync.notes.links import without_ending
from vaultsync.notes.markers import conflict_markers
from vaultsync.privacy.audience import Audience
from vaultsync.privacy.secrets import find_secrets
from vaultsync.rules.hot_cap import WARN_FROM_PERCENT
from vaultsync.settings.config import Settings
from vaultsync.store.repository import Repository

MARK_PERCENT = WARN_FROM_PERCENT
COMFORTABLE_PERCENT = 55
_INSTRUCTIONS_PERCENT = 25
# A pointer may come with a blank line on either side, or with a separator.
_AROUND_POINTER = 4


@dataclass(frozen=True)
class Move:
    """`line` is where it stood. `reason` is `stable`, `stale`, or `room` if the cap forced it."""

    path: str
    line: int
    text: str
    to: str
    reason: str


@dataclass(frozen=True)
class Candidate:
    """An entry that is free to move. It is `ripe` once it has been left alone for long enough."""

    unit: Unit
    entry: HotEntry
    touched: datetime.date
    ripe: bool
    home: Home
    item: str
    is_public: bool

    @property
    def move(self) -> Move:
        reason = "room" if not self.ripe else "stale" if self.home.log else "stable"
        return Move(self.entry.path, self.entry.line, self.entry.text, self.home.path, reason)

    @property
    def is_kept_longest(self) -> bool:
        task = self.unit.parts[0]
        is_open_task = task.task is not None and not task.is_done
        # In NOW.md, "Call me back" and "Write the report" are things to do, not instructions.
        return is_open_task or (self.entry.standing and not self.home.log)


@dataclass(frozen=True)
class Survey:
    """`queue` is in the order of leaving. `stuck` has the other entries, each with its cause."""

    files: list[Seen]
    queue: list[Candidate]
    stuck: list[tuple[HotEntry, str]]
    homes: Homes


def is_past_mark(size: int, cap: int) -> bool:
    return size * 100 >= cap * MARK_PERCENT


def survey(
    repo: Repository,
    settings: Settings,
    audience: Audience,
    files: list[Seen],
    today: datetime.date,
) -> Survey:
    homes = Homes(repo, settings, audience)
    queue, stuck = [], []
    for seen in files:
        for entry, outcome in _judged(repo, settings, homes, seen, today):
            if isinstance(outcome, str):
                stuck.append((entry, outcome))
            else:
                queue.append(outcome)
    queue.sort(key=lambda it: (it.is_kept_longest, not it.ripe, not it.home.log, it.touched))
    return Survey(files, queue, stuck, homes)


def _judged(
    repo: Repository, settings: Settings, homes: Homes, seen: Seen, today: datetime.date
) -> Iterator[tuple[HotEntry, Candidate | str]]:
    file, layout = seen.file, settings.layout
    units = [unit for unit in seen.units if not unit.points_at]
    if not units:
        return
    is_local, is_private = homes.is_local(file.path), homes.may_be_private(file.path)
    free = [unit for unit in units if not unit.is_pinned]
    if is_local:
        days = {unit: unit.date or today for unit in free}
    else:
        days = last_touched(repo, file.path, free, settings.timezone)
    secret = {
        secret.line + n
        for secret in find_secrets(file.text)
        for n in range(file.text.count("\n", secret.start, secret.end) + 1)
    }
    is_frozen = not homes.can_write(file.path) or bool(conflict_markers(file.text))
    wait = settings.hot.stale_days if file.path == layout.now else settings.hot.stable_days

    def judge(unit: Unit, entry: HotEntry) -> Candidate | str:
        if entry.pinned:
            return "pinned"
        if is_frozen:
            return "its file is read-only or has conflict markers"
        if not seen.hidden.isdisjoint(unit.span):
            return "only the owner can move it"
        if unit.shields:
            return "it makes the lines below it private"
        if any("conflict" in part.tags for part in unit.parts):
            return "tagged #conflict"
        if unit not in days:
            return "not committed"
        day = days[unit]
        item = as_moved(unit, day, is_private, layout)
        if not is_local and (not secret.isdisjoint(unit.span) or find_secrets(item)):
            return "holds a secret"
        places = homes.candidates(unit, unit.date or day)
        if not (home := next((it for it in places if homes.takes(it, unit)), None)):
            return "its file is local-only" if is_local else "the note for it cannot take it"
        is_public = not (is_private or unit.parts[0].private or homes.is_private(home.path))
        return Candidate(unit, entry, day, (today - day).days >= wait, home, item, is_public)

    for unit in units:
        entry = seen.entry(unit)
        yield entry, judge(unit, entry)


class _Load:
    """What has been chosen, and how much that frees at the least."""

    def __init__(self, found: Survey) -> None:
        self.chosen: dict[Unit, Candidate] = {}
        self.freed = 0
        units = (unit for seen in found.files for unit in seen.units)
        self._pointed = {unit.points_at for unit in units}

    def take(self, candidate: Candidate) -> None:
        if candidate.unit in self.chosen:
            return
        self.chosen[candidate.unit] = candidate
        self.freed += len(candidate.unit.text) + 1
        path = candidate.home.path
        if not candidate.home.log and without_ending(path) not in self._pointed:
            self._pointed.add(without_ending(path))
            self.freed -= len(pointer_to(path, private=True)) + _AROUND_POINTER


def choose(found: Survey, size: int, cap: int, excess: int = 0) -> list[Candidate]:
    """What moves when hot memory holds `size` characters and must lose `excess` to fit its cap."""
    load = _Load(found)
    if is_past_mark(size, cap):
        comfortable = cap * COMFORTABLE_PERCENT // 100
        ordinary = [it for it in found.queue if not it.is_kept_longest]
        for it in ordinary:
            if it.ripe and (it.home.log or size - load.freed > comfortable):
                load.take(it)
        # A burst of young entries will make its own room in time, so it may not push out the
        # last instructions.
        coming = _size(it for it in ordinary if it.unit not in load.chosen)
        last = [it for it in found.queue if it.is_kept_longest]
        spare = _size(last) - cap * _INSTRUCTIONS_PERCENT // 100
        is_jammed = is_past_mark(size - load.freed - coming, cap)
        for it in last:
            over = size - load.freed - comfortable
            if it.ripe and over > 0 and (spare > 0 or (is_jammed and over > coming)):
                load.take(it)
                spare -= _size([it])
    for it in found.queue if excess > 0 else ():
        if load.freed < excess:
            load.take(it)
    return list(load.chosen.values()) if load.freed > 0 or excess > 0 else []


def _size(candidates: Iterable[Candidate]) -> int:
    return sum(len(it.unit.text) + 1 for it in candidates)
