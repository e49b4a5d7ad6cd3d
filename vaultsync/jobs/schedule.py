"""The jobs, which of them are due, and running one."""

import logging
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace

from vaultsync.errors import VaultError, os_errors_explained, suggestion
from vaultsync.jobs import finance, timers, timing
from vaultsync.jobs.brief import brief
from vaultsync.jobs.checkin import checkin
from vaultsync.jobs.digest import digest
from vaultsync.jobs.mirror import mirror
from vaultsync.jobs.morning.briefing import briefing
from vaultsync.jobs.morning.close_ticked import close_ticked, close_ticked_everywhere
from vaultsync.jobs.morning.collect import collect
from vaultsync.jobs.morning.daily_note import note
from vaultsync.jobs.promote import promote
from vaultsync.jobs.record import LastRun, job_lock, last_runs, note_run
from vaultsync.jobs.tidy import tidy
from vaultsync.jobs.today import today
from vaultsync.outbox import delivery
from vaultsync.outbox.notify import deliver
from vaultsync.rooms.posts import hear_again
from vaultsync.session.call import Call, Session
from vaultsync.session.job_result import JobChange, JobResult

Job = Callable[[Call, bool], list[JobChange]]
JOBS: dict[str, list[Job]] = {
    "tidy": [tidy],
    "promote": [promote],
    "digest": [hear_again, digest],
    "mirror": [close_ticked_everywhere, mirror],
    "note": [close_ticked, note],
    "collect": [close_ticked, collect],
    "briefing": [close_ticked, briefing],
    "today": [today],
    "brief": [brief],
    "checkin": [checkin],
    "finance": [finance.finance],
}
"""Each job's steps, in order."""
_log = logging.getLogger("vaultsync")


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
            if if_due and not timing.is_due(name, call.settings, call.now, last):
                return JobResult(name, dry_run, [], ran=False)
            if dry_run:
                return JobResult(name, True, [it for step in steps for it in step(call, True)])
            session.afterwards(deliver)
            try:
                changes = _recorded(call, name, steps, last)
            finally:
                # A target that is woken may run this job itself.
                alone.close()
    for problem in delivery.problems(repo, is_owner=True):
        _log.warning("%s", problem)
    return JobResult(name, False, changes)


def _recorded(call: Call, name: str, steps: list[Job], last: LastRun | None) -> list[JobChange]:
    """The start is noted too, so that a job that is killed shows in `status`."""
    repo, turn = call.session.repo, timing.turn_name(timing.turn_of(name, call.settings, call.now))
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
    if upkeep and timers.installed(call.session.repo):
        return []
    runs = last_runs(call.session.repo)
    names = (name for name in JOBS if not upkeep or name in timing.UPKEEP)
    return [name for name in names if timing.is_due(name, call.settings, call.now, runs.get(name))]
