"""The jobs, which of them are due, and running one."""

import logging
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from filelock import FileLock

from vaultsync.disk.state_files import read_state, write_state
from vaultsync.errors import VaultError, os_errors_explained, suggestion
from vaultsync.jobs import finance, schedule
from vaultsync.jobs.schedule import (
    _GENTLER,
    _MOST_TRIES,
    _PAUSE_MINUTES,
    JOBS,
    Job,
    times_of,
    turn_name,
    turn_of,
)
from vaultsync.outbox import notify
from vaultsync.outbox.notify import deliver
from vaultsync.session.call import Call, Session
from vaultsync.session.job_result import JobChange, JobResult
from vaultsync.settings.config import Settings
from vaultsync.settings.timetable import DAYS
from vaultsync.store.repository import Repository
from vaultsync.store.writes.vault_lock import is_held

_log = logging.getLogger("vaultsync")


@dataclass(frozen=True)
class LastRun:
    """`at` is when it began, in Unix time. `turn` names the scheduled moment that it was for, and
    `tries` counts the runs for that. `changes` is None unless it ended well."""

    at: float
    turn: str
    tries: int
    changes: int | None = None
    failure: str = ""


def run(session: Session, name: str, dry_run: bool, if_due: bool) -> JobResult:
    if name not in JOBS:
        hint = suggestion(name, JOBS)
        raise VaultError(f"There is no job {name!r}. {hint}Use one of {', '.join(JOBS)}.")
    repo, steps = session.repo, JOBS[name]
    if name == "finance" and not if_due and (lack := finance.lacks(session.settings())):
        raise VaultError(lack)
    with os_errors_explained(), ExitStack() as alone:
        # It is taken before the session, which a job lets go of while it waits for a service.
        if not dry_run:
            alone.enter_context(job_lock(repo, name))
        with session.call() as call:
            last = last_runs(repo).get(name)
            if if_due and not is_due(name, call.settings, call.now, last):
                return JobResult(name, dry_run, [], ran=False)
            if dry_run:
                return JobResult(name, True, [it for step in steps for it in step(call, True)])
            session.afterwards(deliver)
            try:
                changes = _recorded(call, name, steps, last)
            finally:
                # A target that is woken may run this job itself.
                alone.close()
    for problem in notify.problems(repo, is_owner=True):
        _log.warning("%s", problem)
    return JobResult(name, False, changes)


def _recorded(call: Call, name: str, steps: list[Job], last: LastRun | None) -> list[JobChange]:
    """The start is noted too, so that a job that is killed shows in `status`."""
    repo, turn = (
        call.session.repo,
        schedule.turn_name(schedule.turn_of(name, call.settings, call.now)),
    )
    tries = last.tries + 1 if last and last.turn == turn else 1
    note_run(repo, name, this := LastRun(call.now.timestamp(), turn, tries))
    try:
        with os_errors_explained():
            changes = [it for step in steps for it in step(call, False)]
    except Exception as error:
        unforeseen = f"{type(error).__name__}; its output has the traceback."
        failure = str(error) if isinstance(error, VaultError) else unforeseen
        note_run(repo, name, replace(this, failure=failure))
        raise
    note_run(repo, name, replace(this, changes=len(changes)))
    return changes


def due(call: Call, upkeep: bool) -> list[str]:
    """With `upkeep`, only what is left to an agent that was not asked to run the schedule."""
    if upkeep and installed(call.session.repo):
        return []
    runs = last_runs(call.session.repo)
    names = (name for name in JOBS if not upkeep or name in schedule.UPKEEP)
    return [name for name in names if is_due(name, call.settings, call.now, runs.get(name))]


def last_runs(repo: Repository) -> dict[str, LastRun]:
    """A damaged record counts as none: each job is safe to run again."""
    return read_state(repo.state_dir / "jobs.json", _parse, {}, unreadable_ok=True)


def _parse(stored: dict[str, Any]) -> dict[str, LastRun]:
    return {name: LastRun(**last) for name, last in stored.items()}


def note_run(repo: Repository, name: str, last: LastRun) -> None:
    with suppress(OSError), FileLock(repo.state_dir / "jobs.lock"):
        write_state(repo.state_dir / "jobs.json", last_runs(repo) | {name: last}, asdict)


def job_lock(repo: Repository, name: str) -> FileLock:
    return FileLock(repo.state_dir / f"job-{name}.lock")


def is_running(repo: Repository, name: str) -> bool:
    return is_held(job_lock(repo, name))


@dataclass(frozen=True)
class Installed:
    """`name` starts the name of each unit. `at` is in Unix time."""

    name: str
    root: str
    at: float
    calendars: dict[str, list[str]]


def calendars_of(name: str, settings: Settings) -> list[str]:
    """Values for `OnCalendar=`. With no `timezone`, both sides go by the machine's."""
    found: list[str] = []
    for when in times_of(name, settings):
        days = ",".join(DAYS[day] for day in sorted(when.days)) if len(when.days) < 7 else "*-*-*"
        found += [f"{days} {at:%H:%M}" for at in when.times]
        found += [f"*:00/{when.every}" if when.every < 60 else "*:00"] if when.every else []
    zone = f" {settings.timezone.key}" if settings.timezone else ""
    return [calendar + zone for calendar in dict.fromkeys(found)]


def recorded(repo: Repository) -> Installed | None:
    return read_state(_file(repo), lambda stored: Installed(**stored), None, unreadable_ok=True)


def installed(repo: Repository) -> Installed | None:
    """A copy of the vault's folder has the record too, but no timers."""
    found = recorded(repo)
    return found if found and found.root == str(repo.root) else None


def record(repo: Repository, timers: Installed | None) -> None:
    if timers:
        write_state(_file(repo), asdict(timers))
    else:
        _file(repo).unlink(missing_ok=True)


def _file(repo: Repository) -> Path:
    return repo.state_dir / "timers.json"


def is_due(name: str, settings: Settings, now: datetime, last: LastRun | None) -> bool:
    if not (turn := turn_name(turn_of(name, settings, now))):
        return False
    if not last or last.turn != turn:
        return True
    most, minutes = _GENTLER.get(name, (_MOST_TRIES, _PAUSE_MINUTES))
    has_rested = abs(now.timestamp() - last.at) >= 60 * minutes
    return last.changes is None and last.tries < most and has_rested
