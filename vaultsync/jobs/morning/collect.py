"""The job `collect`: fetches the feeds, writes the daily note, and passes ticks on to Todoist."""

import logging
from collections.abc import Callable
from contextlib import suppress

from filelock import Timeout

from vaultsync.errors import VaultError
from vaultsync.feeds.feed_items import Todo
from vaultsync.feeds.readings import TODOIST, Fetch, Reading, Readings, load_readings, title_of
from vaultsync.jobs.morning.daily_note import day_lock, readings_held, write_note
from vaultsync.jobs.morning.ticks import ticked_todos, todo_key
from vaultsync.outbox.message_text import this_device
from vaultsync.session.call import Call
from vaultsync.session.job_result import JobChange
from vaultsync.settings.device import load_device

_CLOSED_KEPT = 2000
_REST = "The rest is in the daily note."
_log = logging.getLogger("vaultsync")


def collect(call: Call, dry_run: bool) -> list[JobChange]:
    """A dead feed stops no other, and fails the job at its end."""
    with readings_held(call, dry_run) as readings:
        changes = take_in(call, readings, fetch(call, readings, lambda _: True), dry_run)
    failures = [
        f"{title_of(name)} could not be read. {it.failure}" for name, it in readings.dead.items()
    ]
    if readings.unclosed:
        failures.append(f"A ticked task is not closed in Todoist yet. {readings.unclosed}")
    if failures:
        raise VaultError("\n".join([*failures, *[_REST] * (not dry_run)]))
    return changes


def is_told_by_feeds(call: Call, failure: str) -> bool:
    """Whether the feeds' own lines in `status` say all that this failure of `collect` does."""
    readings = load_readings(call.session.repo.state_dir)
    return failure.endswith(_REST) and bool(readings.dead or readings.unclosed)


def fetch(call: Call, readings: Readings, is_wanted: Callable[[Reading | None], bool]) -> list[str]:
    """Forgets the feeds that are no longer set up. Gives the names of those that it asked."""
    sources = _sources(call)
    wanted = {name: it for name, it in sources.items() if is_wanted(readings.feeds.get(name))}
    with call.session.released():
        readings.fetch(wanted, call.now)
    readings.feeds = {name: readings.feeds[name] for name in sources if name in readings.feeds}
    return list(wanted)


def take_in(call: Call, readings: Readings, asked: list[str], dry_run: bool) -> list[JobChange]:
    """`asked` are the feeds that this run has fetched."""
    changes = _close(call, readings, dry_run, has_just_asked=TODOIST in asked)
    changes += write_note(call, readings, dry_run, with_feeds=True)
    readings.collected = str(call.now.date())
    return changes


def write_back(call: Call, dry_run: bool) -> list[JobChange]:
    """Between two collects. Todoist is asked only when there is a new tick, and a failure is left
    for `status` to show."""
    state_dir = call.session.repo.state_dir
    if not _to_close(call, readings := load_readings(state_dir)) and not readings.unclosed:
        return []
    if dry_run:
        return _close(call, readings, dry_run)
    # A job that has the lock is about to do the same.
    with suppress(Timeout), day_lock(call).acquire(blocking=False):
        readings = load_readings(state_dir)
        changes = _close(call, readings, dry_run)
        readings.save(state_dir)
        if readings.unclosed:
            _log.warning("A ticked task is not closed in Todoist yet. %s", readings.unclosed)
        return changes
    return []


def _sources(call: Call) -> dict[str, Fetch]:
    # `status` loads this module, and should not wait for the feeds' libraries.
    from vaultsync.feeds.readings import configured_feeds

    return configured_feeds(call.settings, load_device())


def _to_close(call: Call, readings: Readings) -> list[Todo]:
    if not (readings.todos and this_device().todoist.write_back):
        return []
    todos = [it for it in readings.todos if todo_key(it) not in readings.closed]
    ticked = ticked_todos(call.session.repo.root, call.settings, todos, call.now.date())
    return [it for it in todos if todo_key(it) in ticked]


def _close(
    call: Call, readings: Readings, dry_run: bool, has_just_asked: bool = False
) -> list[JobChange]:
    """Only what Todoist has just listed with the ticked due date. A recurring task may have moved
    on, by a hand, another device or a request whose answer was lost, and would skip a turn."""
    readings.unclosed, changes = "", []
    if (todos := _to_close(call, readings)) and not dry_run:
        fresh = Readings({TODOIST: readings.feeds[TODOIST]})
        if not has_just_asked:
            if not (source := _sources(call).get(TODOIST)):
                return []
            with call.session.released():
                fresh.fetch({TODOIST: source}, call.now)
        if failure := fresh.feeds[TODOIST].failure:
            readings.unclosed = failure
            return []
        still = set(map(todo_key, fresh.todos))
        readings.closed += [todo_key(it) for it in todos if todo_key(it) not in still]
        todos = [it for it in todos if todo_key(it) in still]
    for todo in todos:
        if not dry_run:
            from vaultsync.feeds.todoist import close

            try:
                with call.session.released():
                    close(load_device(), todo.id)
            except VaultError as error:
                readings.unclosed = str(error)
                continue
            readings.closed = [*readings.closed, todo_key(todo)][-_CLOSED_KEPT:]
        changes.append(JobChange("close", "Todoist", todo.text))
    return changes
