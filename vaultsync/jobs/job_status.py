"""The jobs in `status`: how each last went, when it runs next, and what is wrong."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from vaultsync.errors import Problem
from vaultsync.jobs.schedule import JOBS
from vaultsync.jobs.scheduler import LastRun, Timers, installed_timers, job_lock, last_runs
from vaultsync.session.call import Call
from vaultsync.settings.credentials import has_exported_line
from vaultsync.store.writes.vault_lock import is_held

_LATE_SECONDS = 1800
_CUT_OFF = "It was cut off, perhaps at its time limit or by a restart."


@dataclass(frozen=True)
class JobState:
    """`result` is `ok`, `failed`, `running`, or None before the first run on this device.
    `next_run` is None when it is switched off. `run_by` is `systemd`, `agent` or `agent --jobs`."""

    name: str
    last_run: datetime | None
    result: str | None
    changes: int | None
    next_run: datetime | None
    run_by: str


def job_states(call: Call) -> Iterator[JobState]:
    runs, has_timers = last_runs(call.session.repo), installed_timers(call.session.repo)
    for name, job in JOBS.items():
        last = runs.get(name)
        yield JobState(
            name=name,
            last_run=datetime.fromtimestamp(int(last.at), call.now.tzinfo) if last else None,
            result=_result(call, name, last) if last else None,
            changes=last.changes if last else None,
            next_run=job.next_due(call.settings, call.now),
            run_by="systemd" if has_timers else "agent" if job.is_upkeep else "agent --jobs",
        )


def problems(call: Call) -> Iterator[Problem]:
    runs = last_runs(call.session.repo)
    for name, job in JOBS.items():
        last = runs.get(name)
        # A job that is switched off would show its last failure for ever.
        if not last or not job.times(call.settings):
            continue
        if _result(call, name, last) != "failed" or job.is_reported(call, last.failure):
            continue
        if call.audience.is_owner:
            message = f"The job {name} failed: {last.failure or _CUT_OFF}"
            yield Problem("job", message, f"Then run `vaultsync run {name}`.")
        else:
            yield Problem("job", f"The job {name} failed.", "The owner's `status` says why.")
    if call.audience.is_owner and (timers := installed_timers(call.session.repo)):
        yield from _timer_problems(call, timers, runs)


def _result(call: Call, name: str, last: LastRun) -> str:
    if last.changes is not None:
        return "ok"
    if last.failure:
        return "failed"
    repo = call.session.repo
    # The job may have ended since its record was read.
    is_running = is_held(job_lock(repo, name)) or last_runs(repo).get(name) != last
    return "running" if is_running else "failed"


def _timer_problems(call: Call, timers: Timers, runs: dict[str, LastRun]) -> Iterator[Problem]:
    # A job that was due at this earlier moment has had time to start.
    earlier = datetime.fromtimestamp(call.now.timestamp() - _LATE_SECONDS, call.now.tzinfo)
    stale, missed = [], []
    for name, job in JOBS.items():
        due = job.last_due(call.settings, earlier)
        if job.systemd_calendars(call.settings) != timers.calendars.get(name, []):
            stale.append(name)
        elif due and due.timestamp() > max(timers.at, runs[name].at if name in runs else 0):
            missed.append(name)
    if stale:
        message = f"The timers for {', '.join(stale)} are not as the settings now say."
        yield Problem("timer", message, "Run `vaultsync install systemd` again.")
    if timers.has_environment_file and has_exported_line():
        message = (
            "systemd copies each line of secrets.env that starts with `export` to its journal."
        )
        remedy = "Run `vaultsync install systemd` again, and replace those tokens."
        yield Problem("timer", message, remedy)
    if missed:
        remedy = (
            f"See `systemctl --user list-timers --all '{timers.name}-*'`. Timers stop at logout "
            "unless you run `loginctl enable-linger`."
        )
        yield Problem("timer", f"The timers did not start {', '.join(missed)}.", remedy)
