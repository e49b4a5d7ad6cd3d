"""The bot's claim on a vault, and what it leaves there for `status`."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from vaultsync.errors import Problem, VaultError, os_errors_explained
from vaultsync.store.replacing import overwrite
from vaultsync.store.repository import Repository

Report = Callable[[str], None]
"""Takes what is failing now, or "" once nothing is."""
# `status` takes the lock for an instant, to learn whether it is held.
_PATIENCE_SECONDS = 1


@contextmanager
def sole_bot(repo: Repository, owner: int) -> Iterator[Report]:
    """The lock dies with its process. The record is removed only by a clean stop."""
    file = _file(repo)
    lock, is_over = FileLock(file.with_suffix(".lock")), False

    def report(failure: str) -> None:
        # On a full disk the bot goes on, and its log has the cause.
        with suppress(OSError):
            if not is_over and _record(repo) != (os.getpid(), failure, owner):
                record = {"pid": os.getpid(), "failure": failure, "owner": owner}
                overwrite(file, json.dumps(record).encode())

    with os_errors_explained():
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=_PATIENCE_SECONDS)
        except Timeout:
            raise VaultError(
                f"A bot is already running for {repo.root} (process {_record(repo)[0]}). "
                "One is enough; stop that one to start another."
            ) from None
    try:
        report("")
        yield report
        is_over = True
        file.unlink(missing_ok=True)
    except VaultError as error:
        report(str(error))
        raise
    finally:
        lock.release()


def problems(repo: Repository, is_owner: bool) -> list[Problem]:
    pid, failure, _ = _record(repo)
    why = f": {failure}" if failure and is_owner else "."
    if pid and not is_running(repo):
        record = os.path.relpath(_file(repo), repo.root)
        remedy = f"Start `vaultsync bot` again; or, to do without it, delete {record}."
        return [Problem("bot", f"The bot has died, so no message is being saved{why}", remedy)]
    return [Problem("bot", f"The bot is failing{why}", "It retries.")] if failure else []


def serves(repo: Repository, chat: int) -> bool:
    """Whether a bot is running here, and well, with this chat as its owner's."""
    return _record(repo)[1:] == ("", chat) and is_running(repo)


def is_running(repo: Repository) -> bool:
    try:
        with FileLock(_file(repo).with_suffix(".lock"), timeout=0):
            return False
    except OSError as error:
        return isinstance(error, Timeout)


def _file(repo: Repository) -> Path:
    return repo.state_dir / "bot.json"


def _record(repo: Repository) -> tuple[int | None, str, int | None]:
    try:
        found = json.loads(_file(repo).read_bytes())
        return int(found["pid"]), str(found["failure"]), found.get("owner")
    except (OSError, ValueError, LookupError, TypeError):
        return None, "", None
