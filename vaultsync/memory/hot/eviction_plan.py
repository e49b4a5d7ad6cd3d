"""Chooses the entries that leave hot memory, from the notes, their history and the date."""

import datetime
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass

from vaultsync.memory.hot.destinations import Destination, Destinations
from vaultsync.memory.hot.hot_edits import as_standalone_item
from vaultsync.memory.hot.hot_entries import HotEntry, VisibleFile
from vaultsync.memory.hot.hot_file import Unit, pointer_to
from vaultsync.notes.conflict_markers import conflict_markers
from vaultsync.notes.links import without_ending
from vaultsync.privacy.secrets import find_secrets
from vaultsync.rules.note_rules import WARN_FROM_PERCENT
from vaultsync.session.call import Call
from vaultsync.store.git import objects
from vaultsync.store.history.git_log import blob_texts
from vaultsync.store.repository import Repository

# Shares of the cap. Entries leave once hot memory reaches the mark, until it is at the target.
_TARGET_PERCENT = 55
_INSTRUCTIONS_PERCENT = 25
# A pointer may come with a blank line on either side, or with a separator.
_POINTER_PADDING = 4
_GIT_LOG = """
    log -z --raw -c --root --no-abbrev --no-renames --no-follow --date-order --no-show-signature
    --no-color --format=%x01%aI
""".split()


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
    """An entry that is free to move. `item` is its text as the destination would have it."""

    unit: Unit
    entry: HotEntry
    last_edited: datetime.date
    is_old_enough: bool
    destination: Destination
    item: str
    is_public: bool

    @property
    def move(self) -> Move:
        entry, destination = self.entry, self.destination
        reason = "room" if not self.is_old_enough else "stale" if destination.is_daily else "stable"
        return Move(entry.path, entry.line, entry.text, destination.path, reason)

    @property
    def leaves_last(self) -> bool:
        """Open tasks and instructions stay in hot memory the longest."""
        first = self.unit.parts[0]
        is_open_task = first.task is not None and not first.is_done
        # In NOW.md, "Call me back" and "Write the report" are things to do, not instructions.
        return is_open_task or (self.entry.standing and not self.destination.is_daily)


@dataclass(frozen=True)
class Survey:
    """`queue` is in the order of leaving. `stuck` has the other entries, each with its cause."""

    files: list[VisibleFile]
    queue: list[Candidate]
    stuck: list[tuple[HotEntry, str]]
    destinations: Destinations


def mark_of(cap: int) -> int:
    """The size from which entries move out, and from which the rules warn."""
    return -(-cap * WARN_FROM_PERCENT // 100)


def survey_entries(call: Call, files: list[VisibleFile]) -> Survey:
    survey = Survey(files, [], [], Destinations(call))
    for visible in files:
        _survey_file(call, survey, visible)
    survey.queue.sort(
        key=lambda c: (
            c.leaves_last,
            not c.is_old_enough,
            not c.destination.is_daily,
            c.last_edited,
        )
    )
    return survey


def _survey_file(call: Call, survey: Survey, visible: VisibleFile) -> None:
    """Adds each entry of the file to the queue, or to those that cannot move."""
    file, destinations = visible.file, survey.destinations
    settings, today = call.settings, call.now.date()
    entries = {unit: visible.entry(unit) for unit in visible.units if not unit.pointer_target}
    if not entries:
        return
    # A privacy setting that is not understood may be meant to hide the file.
    is_unclear = any(warning.kind == "privacy" for warning in settings.warnings)
    is_private = is_unclear or destinations.is_private(file.path)
    is_local = destinations.is_local(file.path)
    unpinned = [unit for unit, entry in entries.items() if not entry.pinned]
    days = {} if is_local else _last_edited(call, file.path, unpinned)
    secret_lines = {
        secret.line + n
        for secret in find_secrets(file.text)
        for n in range(file.text.count("\n", secret.start, secret.end) + 1)
    }
    is_read_only = not destinations.can_write(file.path) or bool(conflict_markers(file.text))
    passed = call.sure_time(record=False).passed.date()
    wait = settings.hot.stale_days if file.path == settings.layout.now else settings.hot.stable_days

    def assess(unit: Unit, entry: HotEntry) -> Candidate | str:
        if entry.pinned:
            return "pinned"
        if is_read_only:
            return "its file is read-only or has conflict markers"
        if not visible.hidden_lines.isdisjoint(unit.span):
            return "only the owner can move it"
        if unit.makes_next_private:
            return "it makes the lines below it private"
        if any("conflict" in part.tags for part in unit.parts):
            return "tagged #conflict"
        if not (day := (unit.date or today) if is_local else days.get(unit)):
            return "not committed"
        item = as_standalone_item(unit, day, is_private, settings.layout)
        if not is_local and (not secret_lines.isdisjoint(unit.span) or find_secrets(item)):
            return "holds a secret"
        if not (note := destinations.choose(unit, unit.date or day)):
            return "its file is local-only" if is_local else "the note for it cannot take it"
        is_public = not (is_private or unit.parts[0].private or destinations.is_private(note.path))
        is_old_enough = max(0, (passed - day).days) >= wait
        return Candidate(unit, entry, day, is_old_enough, note, item, is_public)

    for unit, entry in entries.items():
        if isinstance(outcome := assess(unit, entry), str):
            survey.stuck.append((entry, outcome))
        else:
            survey.queue.append(outcome)


def choose_candidates(survey: Survey, size: int, cap: int, excess: int) -> list[Candidate]:
    """What moves when hot memory holds `size` characters and must lose `excess` to fit its cap."""
    chosen: dict[Unit, Candidate] = {}
    pointed_at = {unit.pointer_target for visible in survey.files for unit in visible.units}
    freed = 0

    def take(candidate: Candidate) -> None:
        nonlocal freed
        chosen[candidate.unit] = candidate
        freed += _size([candidate])
        path = candidate.destination.path
        if not candidate.destination.is_daily and without_ending(path) not in pointed_at:
            pointed_at.add(without_ending(path))
            freed -= len(pointer_to(path, private=True)) + _POINTER_PADDING

    if size >= mark_of(cap):
        target = cap * _TARGET_PERCENT // 100
        ordinary = [candidate for candidate in survey.queue if not candidate.leaves_last]
        for candidate in ordinary:
            if candidate.is_old_enough and (
                candidate.destination.is_daily or size - freed > target
            ):
                take(candidate)
        # Young entries will leave in their own time, so a burst of them may not push out the
        # last instructions.
        leaving_later = _size(candidate for candidate in ordinary if candidate.unit not in chosen)
        instructions = [candidate for candidate in survey.queue if candidate.leaves_last]
        surplus = _size(instructions) - cap * _INSTRUCTIONS_PERCENT // 100
        stays_full = size - freed - leaving_later >= mark_of(cap)
        for candidate in instructions:
            over = size - freed - target
            must_leave = surplus > 0 or (stays_full and over > leaving_later)
            if candidate.is_old_enough and over > 0 and must_leave:
                take(candidate)
                surplus -= _size([candidate])
    for candidate in survey.queue if excess > 0 else ():
        if freed < excess and candidate.unit not in chosen:
            take(candidate)
    return list(chosen.values()) if freed > 0 or excess > 0 else []


def _size(candidates: Iterable[Candidate]) -> int:
    return sum(len(candidate.unit.text) + 1 for candidate in candidates)


def _last_edited(call: Call, path: str, units: Sequence[Unit]) -> dict[Unit, datetime.date]:
    """The later of each unit's own date and its last commit. Uncommitted units are left out.

    A unit that came with the file goes by its own date, as adopting a vault edits nothing.
    `git blame` would take a change of line endings for an edit, and cannot read UTF-16.
    """
    repo, zone = call.session.repo, call.settings.timezone
    head = repo.head() if units else None
    if not (head and (text := objects.text_in(repo, head, path))):
        return {}
    committed = _FileVersion(text)
    undated = {
        unit: lines
        for unit in units
        if committed.has(lines := _stripped_lines(unit.text))
        and all(_stripped_lines(heading)[0] in text for heading in unit.headings)
    }
    days: dict[Unit, datetime.date] = {}
    with blob_texts(repo) as read, closing(_commits_of(repo, head, path)) as history:
        for when, old_blobs, new_blob in history:
            if not undated:
                break
            # Without a setting, the author's own zone gives every device the same day.
            day = (when.astimezone(zone) if zone else when).date()
            after, *before = (_FileVersion(read(name) or "") for name in (new_blob, *old_blobs))
            for unit, lines in list(undated.items()):
                if after.has(lines) and not any(version.has(lines) for version in before):
                    days[unit] = max(day, unit.date or day) if old_blobs else unit.date or day
                    del undated[unit]
    # Behind a filter such as git-crypt the history cannot be read.
    return days | {unit: unit.date for unit in undated if unit.date}


class _FileVersion:
    """Tells quickly whether a text has a run of lines, whatever their indentation."""

    def __init__(self, text: str) -> None:
        lines = _stripped_lines(text)
        self._lines = set(lines)
        self._text = "\n".join(["", *lines, ""])

    def has(self, lines: list[str]) -> bool:
        return self._lines.issuperset(lines) and (
            len(lines) == 1 or "\n".join(["", *lines, ""]) in self._text
        )


def _stripped_lines(text: str) -> list[str]:
    return list(filter(None, map(str.strip, text.split("\n"))))


def _commits_of(
    repo: Repository, head: str, path: str
) -> Generator[tuple[datetime.datetime, list[str], str | None], None, None]:
    """Newest first: the time, the file's blob in each parent that has it, and its new blob."""
    timestamp = ""
    with closing(repo.git.stream(*_GIT_LOG, head, "--", path)) as fields:
        for field in (field.lstrip("\n") for field in fields):
            if field.startswith("\x01"):
                timestamp = field[1:]
            elif field.startswith(":"):
                *old, new = (blob.id if blob else None for blob in objects.blobs_of_change(field))
                next(fields)
                yield datetime.datetime.fromisoformat(timestamp), list(filter(None, old)), new
