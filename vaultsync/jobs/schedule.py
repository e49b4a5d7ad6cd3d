"""When each job is due, running one, and this device's record of how that went."""

import datetime
import json
import logging
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress

from filelock import FileLock

from vaultsync.errors import Problem, VaultError, os_errors_explained, suggestion
from vaultsync.jobs import finance
from vaultsync.jobs.brief import brief
from vaultsync.jobs.digest import digest
from vaultsync.jobs.job import JobChange, JobResult
from vaultsync.jobs.mirror import mirror
from vaultsync.jobs.promote import promote
from vaultsync.jobs.telling import deliver
from vaultsync.jobs.tidy import tidy
from vaultsync.jobs.today import today
from vaultsync.session import Call, Session
from vaultsync.store.replacing import overwrite
from vaultsync.store.repository import Repository
from vaultsync.work.outbox import delivery

Job = Callable[[Call, bool], list[JobChange]]
JOBS: dict[str, Job] = {
    "tidy": tidy,
    "promote": promote,
    "digest": digest,
    "mirror": mirror,
    "today": today,
    "brief": brief,
    "finance": finance.finance,
}
_MORNING = datetime.time(8)
# Whoever is up past midnight is still writing yesterday's note.
_NIGHT_ENDS = datetime.timedelta(hours=3)
_log = logging.getLogger("vaultsync")


def _nightly(now: datetime.datetime) -> str | None:
    return str((now - _NIGHT_ENDS).date())


def _each_morning(now: datetime.datetime) -> str | None:
    """A morning that was missed is not made up for in the night after it."""
    return str(now.date()) if now.time() >= _MORNING else None


def _weekdays_at_nine(now: datetime.datetime) -> str | None:
    return str(now.date()) if now.weekday() < 5 and now.hour >= 9 else None


def _every(minutes: int) -> Callable[[datetime.datetime], str | None]:
    """The offset tells apart the two hours that have one name when the clocks go back."""
    return lambda now: f"{now:%Y-%m-%dT%H}:{now.minute // minutes * minutes:02}{now:%z}"


# Each names the turn that a moment lies in. A job runs once in a turn.
_TURNS = {
    "tidy": _nightly,
    "promote": _nightly,
    "digest": _every(60),
    "mirror": _every(5),
    "today": _each_morning,
    "brief": _each_morning,
    "finance": _weekdays_at_nine,
}


def run(session: Session, name: str, dry_run: bool, first: Mapping[str, Job]) -> JobResult:
    """`first` has the steps of a higher layer, each under the job that it opens."""
    if name not in JOBS:
        hint = suggestion(name, JOBS)
        raise VaultError(f"There is no job {name!r}. {hint}Use one of {', '.join(JOBS)}.")
    repo, steps = session.repo, [*filter(None, [first.get(name), JOBS[name]])]
    if name == "finance" and (lack := finance.lacks(session.settings())):
        # With the tickers gone, `status` would show an old failure for ever.
        if not dry_run and name in _runs(repo):
            _note(repo, name, {})
        raise VaultError(lack)
    if dry_run:
        with session.call() as call:
            return JobResult(name, True, [it for step in steps for it in step(call, True)])
    # It is taken before the session, which a job lets go of while it waits for a model.
    with os_errors_explained(), ExitStack() as alone:
        repo.state_dir.mkdir(parents=True, exist_ok=True)
        alone.enter_context(FileLock(repo.state_dir / f"job-{name}.lock"))
        with session.call() as call:
            session.afterwards(deliver)
            try:
                with os_errors_explained():
                    changes = [it for step in steps for it in step(call, False)]
                _note(repo, name, {"turn": _TURNS[name](call.now) or ""})
            except VaultError as error:
                _note(repo, name, {"failure": str(error)})
                raise
            finally:
                # A target that is woken may run this job itself.
                alone.close()
    for problem in delivery.problems(repo, is_owner=True):
        _log.warning("%s", problem)
    return JobResult(name, False, changes)


def due(call: Call) -> list[str]:
    """The jobs that have not run on this device in their present turn."""
    runs = _runs(call.session.repo)
    turns = ((name, _TURNS[name](call.now)) for name in JOBS if not _is_held(call, name))
    return [name for name, turn in turns if turn and runs.get(name, {}).get("turn") != turn]


def _is_held(call: Call, name: str) -> bool:
    return name == "finance" and bool(finance.lacks(call.settings) or finance.is_resting(call))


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


def _runs(repo: Repository) -> dict[str, dict[str, str]]:
    try:
        stored = json.loads((repo.state_dir / "jobs.json").read_bytes())
        return {name: dict(last) for name, last in stored.items()}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}


def _note(repo: Repository, name: str, last: dict[str, str]) -> None:
    with suppress(OSError), FileLock(repo.state_dir / "jobs.lock"):
        overwrite(repo.state_dir / "jobs.json", json.dumps({**_runs(repo), name: last}).encode())
