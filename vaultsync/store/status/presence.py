"""Whether the agent, the standby and the bot run, and the failures that they report to `status`.

Each holds a lock, which dies with its process, and keeps a record, which only a clean stop removes.
"""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from vaultsync.disk.state_files import read_state, write_state
from vaultsync.errors import Problem, VaultError, os_errors_explained
from vaultsync.store.repository import Repository
from vaultsync.store.writes.vault_lock import acquired, is_held

# `status` takes the lock for an instant, to learn whether it is held.
_PATIENCE_SECONDS = 1


Report = Callable[[str], None]
"""Takes what is failing now, or "" once nothing is."""


class _Record(NamedTuple):
    """`failures` are the agent's or standby's, by chore. `failure` and `owner` are the bot's."""

    pid: int | None
    failures: dict[str, str]
    failure: str
    owner: int | None


class _Claim(NamedTuple):
    """The record file and the lock of the agent, the standby or the bot."""

    holder: str
    file: Path
    lock: Path

    def held(self, root: Path) -> AbstractContextManager[object]:
        return acquired(
            self.lock,
            _PATIENCE_SECONDS,
            lambda: VaultError(
                f"{self.holder} is already running for {root} (process {self.read().pid}). "
                "One is enough; stop that one to start another."
            ),
        )

    def read(self) -> _Record:
        return read_state(self.file, _parse, _Record(None, {}, "", None), unreadable_ok=True)

    def running(self) -> int | None:
        pid = self.read().pid
        return pid if pid and is_held(FileLock(self.lock)) else None

    def write(self, **fields: object) -> None:
        # On a full disk the process goes on, and its log has the cause.
        with suppress(OSError):
            write_state(self.file, {"pid": os.getpid(), **fields})


def _parse(stored: dict[str, Any]) -> _Record:
    failures, failure = dict(stored.get("failures", {})), str(stored.get("failure", ""))
    return _Record(int(stored["pid"]), failures, failure, stored.get("owner"))


def _agent(repo: Repository) -> _Claim:
    return _Claim("An agent", repo.agent_dir / "record.json", repo.agent_dir / "lock")


def _standby(repo: Repository) -> _Claim:
    return _Claim("A standby", repo.standby_dir / "record.json", repo.standby_dir / "lock")


def _bot(repo: Repository) -> _Claim:
    return _Claim("A bot", repo.state_dir / "bot.json", repo.state_dir / "bot.lock")


class Presence:
    """The running agent's or standby's record, through which it reports failures."""

    def __init__(self, repo: Repository, claim: _Claim) -> None:
        self._claim = claim
        self._claimed = {path: path.stat() for path in (repo.root, self._claim.lock)}
        self._lock = threading.Lock()
        self._failures: dict[str, str] = {}
        self._save()

    def is_intact(self) -> bool:
        """Is False once the vault or the lock file is deleted, moved or replaced."""
        try:
            return all(os.path.samestat(path.stat(), was) for path, was in self._claimed.items())
        # A network mount may fail for a moment and still be the same.
        except OSError as error:
            return not isinstance(error, FileNotFoundError | NotADirectoryError)

    def report(self, chore: str, failure: str | None) -> bool:
        """Records a chore's failure, or None for success. Returns whether that is a change."""
        with self._lock:
            if self._failures.get(chore) == failure:
                return False
            self._failures.pop(chore, None)
            self._failures.update({chore: failure} if failure else {})
            self._save()
            return True

    def _save(self) -> None:
        if self.is_intact():
            self._claim.write(failures=self._failures)


def sole_agent(repo: Repository) -> AbstractContextManager[Presence]:
    """Holds the agent's lock, or raises if another agent has it."""
    with os_errors_explained():
        repo.agent_dir.mkdir(parents=True, exist_ok=True)
        repo.agent_dir.chmod(0o700)
    return _present(repo, _agent(repo))


def sole_standby(repo: Repository) -> AbstractContextManager[Presence]:
    """Its lock is its own, so an agent never waits for it, and nothing takes it for one."""
    return _present(repo, _standby(repo))


@contextmanager
def _present(repo: Repository, claim: _Claim) -> Iterator[Presence]:
    with claim.held(repo.root):
        yield (presence := Presence(repo, claim))
        if presence.is_intact():
            claim.file.unlink(missing_ok=True)


@contextmanager
def sole_bot(repo: Repository, owner: int) -> Iterator[Report]:
    """Holds the bot's lock, or raises if another bot has it."""
    claim, is_over = _bot(repo), False

    def report(failure: str) -> None:
        if not is_over and claim.read() != (os.getpid(), {}, failure, owner):
            claim.write(failure=failure, owner=owner)

    with claim.held(repo.root):
        try:
            report("")
            yield report
            is_over = True
            claim.file.unlink(missing_ok=True)
        except VaultError as error:
            report(str(error))
            raise


def running_agent(repo: Repository) -> int | None:
    """Returns the agent's process id, if it is running."""
    return _agent(repo).running()


def running_standby(repo: Repository) -> int | None:
    return _standby(repo).running()


def is_bot_running(repo: Repository) -> bool:
    return is_held(FileLock(_bot(repo).lock))


def bot_serves(repo: Repository, chat: int) -> bool:
    """Is a bot running here without failures, with this chat as its owner's?"""
    record = _bot(repo).read()
    return not record.failure and record.owner == chat and is_bot_running(repo)


def problems(repo: Repository, is_owner: bool) -> list[Problem]:
    # A standby that has died is no problem, since the next hook starts another.
    standby = _standby(repo)
    return [
        *_agent_problems(repo, is_owner),
        *(_failed_chores("standby", standby.read(), is_owner) if standby.running() else []),
        *_bot_problems(repo, is_owner),
    ]


def _agent_problems(repo: Repository, is_owner: bool) -> list[Problem]:
    record = _agent(repo).read()
    if record.pid and not running_agent(repo):
        message = "The agent ended without stopping cleanly, so edits are not being committed."
        return [Problem("agent", message, "Start `vaultsync agent` again.", level="warning")]
    return _failed_chores("agent", record, is_owner)


def _failed_chores(holder: str, record: _Record, is_owner: bool) -> list[Problem]:
    causes = {chore: f": {why}" if is_owner else "." for chore, why in record.failures.items()}
    return [
        Problem(holder, f"The {holder}'s {chore} failed{cause}", "It retries.")
        for chore, cause in causes.items()
    ]


def _bot_problems(repo: Repository, is_owner: bool) -> list[Problem]:
    record = _bot(repo).read()
    why = f": {record.failure}" if record.failure and is_owner else "."
    if record.pid and not is_bot_running(repo):
        file = os.path.relpath(_bot(repo).file, repo.root)
        remedy = f"Start `vaultsync bot` again; or, to do without it, delete {file}."
        return [Problem("bot", f"The bot has died, so no message is being saved{why}", remedy)]
    return [Problem("bot", f"The bot is failing{why}", "It retries.")] if record.failure else []
