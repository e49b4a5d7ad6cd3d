"""Runs a job or says which are due, from this device's records of past runs and of its timers."""

import logging
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from filelock import FileLock

from vaultsync.disk.state_files import read_state, write_state
from vaultsync.errors import VaultError, os_errors_explained, require_choice
from vaultsync.jobs.schedule import JOBS, Job
from vaultsync.net.telegram_chat import delete_receipts_after
from vaultsync.outbox import notify
from vaultsync.session.call import Call, Session
from vaultsync.session.job_result import JobChange, JobResult
from vaultsync.store.repository import Repository

_log = logging.getLogger("vaultsync")
_CLOCK_SLACK_SECONDS = 2 * 3600


@dataclass(frozen=True)
class LastRun:
    """`at` is when it began, in Unix time. `turn` names the scheduled moment that it was for, and
    `tries` counts the runs for that moment. `changes` is None unless it succeeded."""

    at: float
    turn: str
    tries: int
    changes: int | None = None
    failure: str = ""


@dataclass(frozen=True)
class Timers:
    """The systemd timers as they were installed `at` a Unix time. Each unit starts with `name`.

    The units of version 0.1 have systemd read secrets.env, which is `has_environment_file`.
    """

    name: str
    root: str
    at: float
    calendars: dict[str, list[str]]
    has_environment_file: bool = True


def run_job(session: Session, name: str, dry_run: bool, if_due: bool) -> JobResult:
    require_choice("job", name, JOBS)
    repo, job = session.repo, JOBS[name]
    if not if_due and (missing := job.missing_setting(session.settings())):
        raise VaultError(missing)
    with os_errors_explained(), ExitStack() as locks:
        # This lock comes before the session's, which a job releases while it waits on a server.
        if not dry_run:
            locks.enter_context(job_lock(repo, name))
        with session.call() as call:
            last = last_runs(repo).get(name)
            if if_due and not _is_due(call, job, last):
                return JobResult(name, dry_run, [], ran=False)
            if dry_run:
                return JobResult(name, True, job.run(call, True))
            session.afterwards(notify.deliver)
            try:
                changes = _run_and_record(call, job, last)
            finally:
                # Delivery may wake an assistant, which may run this same job.
                locks.close()
    for problem in notify.problems(repo, is_owner=True):
        _log.warning("%s", problem)
    return JobResult(name, False, changes)


def _run_and_record(call: Call, job: Job, last: LastRun | None) -> list[JobChange]:
    """The start is recorded too, so that a job that is killed shows in `status`."""
    repo, turn = call.session.repo, _turn(call, job)
    run = LastRun(call.now.timestamp(), turn, last.tries + 1 if last and last.turn == turn else 1)
    latest = call.sure_time().start.timestamp() + _CLOCK_SLACK_SECONDS
    if last and last.at > latest:
        delete_receipts_after(repo.state_dir, latest)
    _save_run(repo, job.name, run)
    try:
        with os_errors_explained():
            changes = job.run(call, False)
    except Exception as error:
        unforeseen = f"{type(error).__name__}; its output has the traceback."
        failure = str(error) if isinstance(error, VaultError) else unforeseen
        _save_run(repo, job.name, replace(run, failure=failure))
        raise
    _save_run(repo, job.name, replace(run, changes=len(changes)))
    return changes


def due_jobs(call: Call, upkeep: bool) -> list[str]:
    """With `upkeep`, it names only the jobs that an agent without `--jobs` should run."""
    if upkeep and installed_timers(call.session.repo):
        return []
    runs = last_runs(call.session.repo)
    jobs = [job for job in JOBS.values() if job.is_upkeep or not upkeep]
    return [job.name for job in jobs if _is_due(call, job, runs.get(job.name))]


def _is_due(call: Call, job: Job, last: LastRun | None) -> bool:
    if not (turn := _turn(call, job)):
        return False
    if not last or last.turn != turn:
        return True
    has_waited = abs(call.now.timestamp() - last.at) >= 60 * job.retry_minutes
    return last.changes is None and last.tries < job.tries and has_waited


def _turn(call: Call, job: Job) -> str:
    """Names the scheduled moment by its Unix time, since an hour repeats when clocks go back."""
    moment = job.last_due(call.settings, call.now)
    return f"{moment.timestamp():.0f}" if moment else ""


def job_lock(repo: Repository, name: str) -> FileLock:
    return FileLock(repo.state_dir / f"job-{name}.lock")


def last_runs(repo: Repository) -> dict[str, LastRun]:
    """A damaged record counts as a missing one, since each job is safe to run again."""
    return read_state(
        repo.state_dir / "jobs.json",
        lambda stored: {name: LastRun(**run) for name, run in stored.items()},
        {},
        unreadable_ok=True,
    )


def _save_run(repo: Repository, name: str, run: LastRun) -> None:
    with suppress(OSError), FileLock(repo.state_dir / "jobs.lock"):
        write_state(repo.state_dir / "jobs.json", last_runs(repo) | {name: run}, asdict)


def timers_file(repo: Repository) -> Path:
    return repo.state_dir / "timers.json"


def recorded_timers(repo: Repository) -> Timers | None:
    return read_state(timers_file(repo), lambda stored: Timers(**stored), None, unreadable_ok=True)


def installed_timers(repo: Repository) -> Timers | None:
    """A copy of the vault's folder has the record too, but no timers."""
    timers = recorded_timers(repo)
    return timers if timers and timers.root == str(repo.root) else None
