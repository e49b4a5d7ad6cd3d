"""Which entries leave hot memory, and for where: a function of the notes, history and date."""

import datetime
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

from vaultsync.memory.hot.destinations import Destination, Destinations
from vaultsync.memory.hot.hot_edits import as_moved
from vaultsync.memory.hot.hot_entries import HotEntry, VisibleFile
from vaultsync.memory.hot.hot_file import Unit, pointer_to
from vaultsync.notes.conflict_markers import conflict_markers
from vaultsync.notes.links import without_ending
from vaultsync.privacy.audience import Audience
from vaultsync.privacy.secrets import find_secrets
from vaultsync.rules.note_rules import WARN_FROM_PERCENT
from vaultsync.settings.config import Settings
from vaultsync.store.files import text_or_empty
from vaultsync.store.git import objects
from vaultsync.store.history.git_log import blob_texts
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
    home: Destination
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

    files: list[VisibleFile]
    queue: list[Candidate]
    stuck: list[tuple[HotEntry, str]]
    homes: Destinations


def is_past_mark(size: int, cap: int) -> bool:
    return size * 100 >= cap * MARK_PERCENT


def survey(
    repo: Repository,
    settings: Settings,
    audience: Audience,
    files: list[VisibleFile],
    today: datetime.date,
) -> Survey:
    homes = Destinations(repo, settings, audience)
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
    repo: Repository,
    settings: Settings,
    homes: Destinations,
    seen: VisibleFile,
    today: datetime.date,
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


_LOG = """
    log -z --raw -c --root --no-abbrev --no-renames --no-follow --date-order --no-show-signature
    --no-color --format=%x01%aI
""".split()


class _Version:
    def __init__(self, text: str) -> None:
        lines = _bare(text)
        self._lines = set(lines)
        self._text = "\n".join(["", *lines, ""])

    def has(self, lines: list[str]) -> bool:
        if not self._lines.issuperset(lines):
            return False
        return len(lines) == 1 or "\n".join(["", *lines, ""]) in self._text


def _bare(text: str) -> list[str]:
    return list(filter(None, map(str.strip, text.split("\n"))))


def last_touched(
    repo: Repository, path: str, units: Sequence[Unit], zone: datetime.tzinfo | None
) -> dict[Unit, datetime.date]:
    """The later of an entry's own date and its last edit. One that is not committed has neither.

    An entry that came with the file goes by its own date, as adopting a vault edits nothing.
    """
    head = repo.head() if units else None
    blob = objects.blobs_in(repo, head, [path]).get(path) if head else None
    if not head or not blob:
        return {}
    text = text_or_empty(objects.read_blob(repo, path, blob))
    committed = _Version(text)
    waiting = {
        unit: lines
        for unit in units
        if committed.has(lines := _bare(unit.text))
        and all(it.is_title or _bare(it.head.text)[0] in text for it in unit.above)
    }
    found: dict[Unit, datetime.date] = {}
    with blob_texts(repo) as read, closing(_edits(repo, head, path)) as edits:
        for when, old, new in edits:
            if not waiting:
                break
            # Without a setting, the author's own zone gives every device the same day.
            day = (when.astimezone(zone) if zone else when).date()
            after, *before = (_Version(read(name) or "") for name in (new, *old))
            for unit, lines in list(waiting.items()):
                if after.has(lines) and not any(version.has(lines) for version in before):
                    found[unit] = max(day, unit.date or day) if old else unit.date or day
                    del waiting[unit]
    # Behind a filter such as git-crypt the history cannot be read.
    return found | {unit: unit.date for unit in waiting if unit.date}


def _edits(
    repo: Repository, head: str, path: str
) -> Generator[tuple[datetime.datetime, list[str], str | None], None, None]:
    """Newest first: the time, the file's blob in each parent that has it, and its new blob."""
    stamp = ""
    with closing(repo.git.stream(*_LOG, head, "--", path)) as fields:
        for field in (field.lstrip("\n") for field in fields):
            if field.startswith("\x01"):
                stamp = field[1:]
            elif field.startswith(":"):
                sides = field.count(":") + 1
                *old, new = (n if n.strip("0") else None for n in field.split()[sides:-1])
                next(fields)
                yield datetime.datetime.fromisoformat(stamp), list(filter(None, old)), new
