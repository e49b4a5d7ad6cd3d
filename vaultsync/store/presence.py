"""The agent's claim on a vault, and what it leaves there for `status`."""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout

from vaultsync.errors import Problem, VaultError, os_errors_explained
from vaultsync.store.replacing import overwrite
from vaultsync.store.repository import Repository

# `status` takes the lock for an instant, to learn whether it is held.
_PATIENCE_SECONDS = 1


class Presence:
    def __init__(self, repo: Repository) -> None:
        self._file = repo.agent_dir / "record.json"
        self._claimed = {path: path.stat() for path in (repo.root, repo.agent_dir / "lock")}
        self._lock = threading.Lock()
        self._failures: dict[str, str] = {}
        self._save()

    def stands(self) -> bool:
        """False once the vault or the lock file is deleted, moved or replaced."""
        try:
            return all(os.path.samestat(path.stat(), was) for path, was in self._claimed.items())
        # A network mount may fail for a moment and still be the same.
        except OSError as error:
            return not isinstance(error, FileNotFoundError | NotADirectoryError)

    def withdraw(self) -> None:
        if self.stands():
            self._file.unlink(missing_ok=True)

    def report(self, chore: str, failure: str | None) -> bool:
        """Says whether that is news."""
        with self._lock:
            if self._failures.get(chore) == failure:
                return False
            self._failures.pop(chore, None)
            self._failures.update({chore: failure} if failure else {})
            self._save()
            return True

    def _save(self) -> None:
        # On a full disk the agent goes on, and its log has the cause.
        with suppress(OSError):
            record = {"pid": os.getpid(), "failures": self._failures}
            if self.stands():
                overwrite(self._file, json.dumps(record).encode())


@contextmanager
def sole_agent(repo: Repository) -> Iterator[Presence]:
    """The lock dies with its process. The record is removed only by a clean stop."""
    folder = repo.agent_dir
    with os_errors_explained():
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o700)
        lock = FileLock(folder / "lock")
        try:
            lock.acquire(timeout=_PATIENCE_SECONDS)
        except Timeout:
            raise VaultError(
                f"An agent is already running for {repo.root} (process {_record(repo)[0]}). "
                "One is enough; stop that one to start another."
            ) from None
    try:
        yield (presence := Presence(repo))
        presence.withdraw()
    finally:
        lock.release()


def running_agent(repo: Repository) -> int | None:
    """The id of its process."""
    pid = _record(repo)[0]
    if not pid:
        return None
    try:
        with FileLock(repo.agent_dir / "lock", timeout=0):
            return None
    except OSError as error:
        return pid if isinstance(error, Timeout) else None


def problems(repo: Repository, is_owner: bool) -> list[Problem]:
    pid, failures = _record(repo)
    if pid and not running_agent(repo):
        message = "The agent ended without stopping cleanly, so edits are not being committed."
        return [Problem("agent", message, "Start `vaultsync agent` again.", level="warning")]
    return [
        Problem(
            "agent", f"The agent's {chore} failed{f': {why}' if is_owner else '.'}", "It retries."
        )
        for chore, why in failures.items()
    ]


def _record(repo: Repository) -> tuple[int | None, dict[str, str]]:
    try:
        found = json.loads((repo.agent_dir / "record.json").read_bytes())
        return int(found["pid"]), dict(found["failures"])
    except (OSError, ValueError, LookupError, TypeError):
        return None, {}
