"""This device's record of each job's last run, and the lock that a running job holds."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from filelock import FileLock

from vaultsync.disk.state_files import read_state, write_state
from vaultsync.store.repository import Repository
from vaultsync.store.writes.vault_lock import is_held


@dataclass(frozen=True)
class LastRun:
    """`at` is when it began, in Unix time. `turn` names the scheduled moment that it was for, and
    `tries` counts the runs for that. `changes` is None unless it ended well."""

    at: float
    turn: str
    tries: int
    changes: int | None = None
    failure: str = ""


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
