"""The job `note`: the daily note from the vault alone. `collect` adds the feeds to the same."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock

from vaultsync.feeds.readings import Readings, counted, load_readings
from vaultsync.jobs.morning import context, ticks
from vaultsync.jobs.morning.agenda import Agenda, agenda_of
from vaultsync.jobs.morning.editing import keys_in, with_rows
from vaultsync.jobs.morning.rows import known_in_full, rows_of
from vaultsync.notes.daily import blank_day, daily_path
from vaultsync.session.call import Call
from vaultsync.session.job_result import JobChange
from vaultsync.session.note_cache import NoteCache
from vaultsync.store.files import readable_text
from vaultsync.work.decisions.decision_note import read_decisions
from vaultsync.work.nodes import read_nodes
from vaultsync.work.tasks.reading import read_with_files
from vaultsync.work.views.sources import SyncedCards

_log = logging.getLogger("vaultsync")


def note(call: Call, dry_run: bool) -> list[JobChange]:
    with readings_held(call, dry_run) as readings:
        return write_note(call, readings, dry_run, with_feeds=False)


def day_lock(call: Call) -> FileLock:
    return FileLock(call.session.repo.state_dir / "day.lock")


@contextmanager
def readings_held(call: Call, dry_run: bool) -> Iterator[Readings]:
    """One job at a time has them, so a briefing that starts with `collect` waits for it."""
    state_dir = call.session.repo.state_dir
    if dry_run:
        yield load_readings(state_dir)
        return
    lock = day_lock(call)
    # Whoever holds the lock may be waiting for the session.
    with call.session.released():
        lock.acquire()
    try:
        readings = load_readings(state_dir)
        try:
            yield readings
        finally:
            readings.save(state_dir)
    finally:
        lock.release()


def read_agenda(call: Call, readings: Readings, cache: NoteCache) -> Agenda:
    root, settings, day = call.session.repo.root, call.settings, call.now.date()
    found = ticks.task_ticks(root, settings, day)
    tasks = read_with_files(cache, settings, call.audience)
    tasks = [pair for pair in tasks if not ticks.is_ticked(*pair, found)]
    ticked = ticks.ticked_todos(root, settings, readings.todos, day)
    nodes = read_nodes(cache, settings, call.audience)
    return agenda_of(day, readings, ticked, tasks, nodes, settings)


def write_note(call: Call, readings: Readings, dry_run: bool, with_feeds: bool) -> list[JobChange]:
    repo, settings, day = call.session.repo, call.settings, call.now.date()
    path, fed = daily_path(day, settings), readings if with_feeds else Readings()
    cache = SyncedCards(call.session.note_cache, repo, settings)
    agenda = read_agenda(call, fed, cache)
    pointers = [
        *call.read(lambda it: context.people_of(agenda, it.roster, cache, settings)),
        *context.decisions_of(read_decisions(cache, settings, call.audience), day),
        *context.files_of(agenda, repo, cache, settings, call.now),
    ]
    rows, known = rows_of(agenda, fed, pointers), known_in_full(fed, day, with_feeds)
    offered = readings.offered if readings.noted == str(day) else []

    def edit(text: str) -> str:
        text = text if text.strip() else blank_day(day, settings)
        return with_rows(text, rows, settings.filing.daily_sections, known, offered)

    before = readable_text(repo.root, path) or ""
    after = edit(before)
    if not dry_run:
        if held := call.write({path: edit}, f"{'collect' if with_feeds else 'note'}: {day}").held:
            _log.warning("Saved, but not committed yet: %s", held)
        others = (key for key in offered if not key.startswith(known))
        readings.noted, readings.offered = str(day), sorted({*others, *(it.key for it in rows)})
    what = f"the daily note, with {counted(len(keys_in(after)), 'collected line')}"
    return [JobChange("write", path, what)] if after != before else []
