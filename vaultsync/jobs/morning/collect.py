"""The job `collect`: fetches the feeds, writes the daily note, and passes ticks on to Todoist.

The job `note` only writes the note, without the feeds.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from filelock import FileLock, Timeout

from vaultsync.disk.state_files import with_texts_changed
from vaultsync.errors import VaultError
from vaultsync.feeds.feed_items import Todo
from vaultsync.feeds.readings import (
    TODOIST,
    UNCLOSED,
    Reading,
    Readings,
    configured_feeds,
    load_readings,
)
from vaultsync.feeds.todoist import close_todo
from vaultsync.jobs.morning.daily_note import write_note
from vaultsync.jobs.morning.ticks import close_ticked, ticked_todo_keys, todo_key
from vaultsync.notes.encrypted_text import UNREADABLE
from vaultsync.outbox.message_text import this_device
from vaultsync.screening.screener import Screener
from vaultsync.session.call import Call
from vaultsync.session.job_result import JobChange
from vaultsync.settings.device import load_device
from vaultsync.store.forgotten_record import load_forgotten

_CLOSED_KEPT = 2000
_REST = "The rest is in the daily note."
_log = logging.getLogger("vaultsync")


def note(call: Call, dry_run: bool) -> list[JobChange]:
    changes = close_ticked(call, dry_run)
    with locked_readings(call, dry_run) as readings:
        return changes + write_note(call, readings, dry_run, with_feeds=False)


def collect(call: Call, dry_run: bool) -> list[JobChange]:
    """A feed that fails stops no other, and fails the job at its end."""
    changes = close_ticked(call, dry_run)
    with locked_readings(call, dry_run) as readings:
        fetched = fetch_feeds(call, readings, lambda _: True)
        changes += apply_readings(call, readings, fetched, dry_run)
    if failures := readings.failures():
        raise VaultError("\n".join(failures if dry_run else [*failures, _REST]))
    return changes


def is_reported_by_feeds(call: Call, failure: str) -> bool:
    """Tells whether the feeds' own lines in `status` say all that this failure does."""
    return failure.endswith(_REST) and bool(load_readings(call.session.repo.state_dir).failures())


def _readings_lock(call: Call) -> FileLock:
    return FileLock(call.session.repo.state_dir / "day.lock")


@contextmanager
def locked_readings(call: Call, dry_run: bool) -> Iterator[Readings]:
    """Loads the readings and saves them afterwards. One job at a time has them, so a briefing that
    starts together with `collect` waits for it."""
    state_dir = call.session.repo.state_dir
    with ExitStack() as cleanup:
        if not dry_run:
            # Whoever holds the lock may be waiting for the session.
            with call.session.released():
                cleanup.enter_context(_readings_lock(call))
        readings = load_readings(state_dir)
        if not dry_run:
            cleanup.callback(readings.save, state_dir)
        yield readings


def fetch_feeds(
    call: Call, readings: Readings, is_wanted: Callable[[Reading | None], bool]
) -> list[str]:
    """Returns the names of the feeds that it fetched, and forgets those no longer set up."""
    feeds = configured_feeds(call.settings, load_device())
    wanted = {name: fetch for name, fetch in feeds.items() if is_wanted(readings.feeds.get(name))}
    with call.session.released():
        readings.fetch(wanted, call.now)
    readings.feeds = {name: readings.feeds[name] for name in feeds if name in readings.feeds}
    # The briefing and answers by date read these, and not the note.
    if forgotten := load_forgotten(call.session.repo.root):
        for name, reading in readings.feeds.items():
            readings.feeds[name] = with_texts_changed(reading, forgotten.taken_from_quote)
    return list(wanted)


def apply_readings(
    call: Call, readings: Readings, fetched: list[str], dry_run: bool
) -> list[JobChange]:
    """Closes ticked tasks in Todoist and writes the note. This run has `fetched` those feeds."""
    changes = _close_todos(call, readings, dry_run, is_fresh=TODOIST in fetched)
    changes += write_note(call, readings, dry_run, with_feeds=True)
    readings.collected = str(call.now.date())
    return changes


def write_back(call: Call, dry_run: bool) -> list[JobChange]:
    """Passes ticks on to Todoist between two runs of `collect`. It calls Todoist only when there
    is a new tick, and leaves a failure for `status` to show."""
    state_dir = call.session.repo.state_dir
    if not _todos_to_close(call, readings := load_readings(state_dir)) and not readings.unclosed:
        return []
    if dry_run:
        return _close_todos(call, readings, dry_run)
    # A job that has the lock is about to do the same.
    with suppress(Timeout), _readings_lock(call).acquire(blocking=False):
        readings = load_readings(state_dir)
        changes = _close_todos(call, readings, dry_run)
        readings.save(state_dir)
        if readings.unclosed:
            _log.warning("%s %s", UNCLOSED, readings.unclosed)
        return changes
    return []


def _todos_to_close(call: Call, readings: Readings) -> list[Todo]:
    if not (readings.todos and this_device().todoist.write_back):
        return []
    todos = [todo for todo in readings.todos if todo_key(todo) not in readings.closed]
    ticked = ticked_todo_keys(call, todos)
    return [todo for todo in todos if todo_key(todo) in ticked]


def _close_todos(
    call: Call, readings: Readings, dry_run: bool, is_fresh: bool = False
) -> list[JobChange]:
    """Closes only what Todoist has just listed with the ticked due date. A recurring task may have
    moved on (by hand, another device or a request whose reply was lost), and would skip a date."""
    readings.unclosed, changes = "", []
    if (todos := _todos_to_close(call, readings)) and not dry_run:
        fresh = Readings({TODOIST: readings.feeds[TODOIST]})
        if not is_fresh:
            if not (fetch := configured_feeds(call.settings, load_device()).get(TODOIST)):
                return []
            with call.session.released():
                fresh.fetch({TODOIST: fetch}, call.now)
        if failure := fresh.feeds[TODOIST].failure:
            readings.unclosed = failure
            return []
        still_due = set(map(todo_key, fresh.todos))
        readings.closed += [key for key in map(todo_key, todos) if key not in still_due]
        todos = [todo for todo in todos if todo_key(todo) in still_due]
    for todo in todos:
        if not dry_run:
            try:
                with call.session.released():
                    close_todo(load_device().todoist, todo.id)
            except VaultError as error:
                readings.unclosed = str(error)
                continue
            readings.closed = [*readings.closed, todo_key(todo)][-_CLOSED_KEPT:]
        shown = todo.text if Screener(call).is_fit_to_repeat(todo.text) else UNREADABLE
        changes.append(JobChange("close", "Todoist", shown))
    return changes
