"""Runs a job, and keeps this device's record of when each last ran and how that went."""

import datetime
import json
from collections.abc import Callable
from contextlib import suppress

from filelock import FileLock

from vaultsync.errors import Problem, VaultError, os_errors_explained, suggestion
from vaultsync.jobs.brief import brief
from vaultsync.jobs.job import JobChange, JobResult
from vaultsync.jobs.mirror import mirror
from vaultsync.jobs.promote import promote
from vaultsync.jobs.tidy import tidy
from vaultsync.jobs.today import today
from vaultsync.session import Call
from vaultsync.store.replacing import overwrite
from vaultsync.store.repository import Repository

JOBS: dict[str, Callable[[Call, bool], list[JobChange]]] = {
    "tidy": tidy,
    "promote": promote,
    "mirror": mirror,
    "today": today,
    "brief": brief,
}
# Whoever is up past midnight is still writing yesterday's note.
_NIGHT_ENDS = datetime.timedelta(hours=3)


def run(call: Call, name: str, dry_run: bool) -> JobResult:
    if name not in JOBS:
        hint = suggestion(name, JOBS)
        raise VaultError(f"There is no job {name!r}. {hint}Use one of {', '.join(JOBS)}.")
    if dry_run:
        return JobResult(name, True, JOBS[name](call, True))
    try:
        with os_errors_explained():
            changes = JOBS[name](call, False)
    except VaultError as error:
        _note(call.session.repo, name, {"failure": str(error)})
        raise
    _note(call.session.repo, name, {"night": _night(call)})
    return JobResult(name, False, changes)


def due(call: Call) -> list[str]:
    """The jobs that have not run since the last night ended."""
    runs = _runs(call.session.repo)
    return [name for name in JOBS if runs.get(name, {}).get("night") != _night(call)]


def problems(repo: Repository, is_owner: bool) -> list[Problem]:
    return [
        Problem(
            "job",
            f"The job {name} failed" + (f": {last['failure']}" if is_owner else "."),
            f"Then run `vaultsync run {name}`." if is_owner else "The owner's `status` says why.",
        )
        for name, last in _runs(repo).items()
        if "failure" in last
    ]


def _night(call: Call) -> str:
    return str((call.now - _NIGHT_ENDS).date())


def _runs(repo: Repository) -> dict[str, dict[str, str]]:
    try:
        stored = json.loads((repo.state_dir / "jobs.json").read_bytes())
        return {name: dict(last) for name, last in stored.items()}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}


def _note(repo: Repository, name: str, last: dict[str, str]) -> None:
    with suppress(OSError), FileLock(repo.state_dir / "jobs.lock"):
        overwrite(repo.state_dir / "jobs.json", json.dumps({**_runs(repo), name: last}).encode())
