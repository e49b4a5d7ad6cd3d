"""The journal: writes that are not committed yet, one file each, oldest first."""

from dataclasses import asdict, dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from vaultsync.disk.state_files import read_state, write_state
from vaultsync.errors import Problem
from vaultsync.store.repository import Repository


@dataclass(frozen=True)
class Draft:
    """One edit to one file. `others` is the same edit to its committed and staged versions."""

    path: str
    before: bytes | None
    after: bytes
    others: tuple[tuple[bytes, bytes], ...] = ()


@dataclass(frozen=True)
class Pending:
    """Until `saved` is set, a crash may have come before any of the files was replaced."""

    number: int
    subject: str
    actor: str
    when: datetime
    drafts: tuple[Draft, ...]
    saved: bool = False
    held: Problem | None = None
    room: str | None = None


def _file(repo: Repository, number: int) -> Path:
    return repo.state_dir / "pending" / f"{number}.json"


def numbers(repo: Repository) -> list[int]:
    files = (repo.state_dir / "pending").glob("*.json")
    return sorted(int(file.stem) for file in files if file.stem.isdecimal())


def next_number(repo: Repository) -> int:
    return max(numbers(repo), default=0) + 1


def put(repo: Repository, pending: Pending) -> None:
    file = _file(repo, pending.number)
    file.parent.mkdir(mode=0o700, exist_ok=True)
    write_state(file, asdict(pending), _as_text)


def _as_text(value: bytes | datetime) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else value.isoformat()


def get(repo: Repository, number: int) -> Pending | None:
    """None if it is gone or damaged. Its text is in the notes either way."""
    return read_state(_file(repo, number), partial(_parse, number), None)


def _parse(number: int, stored: dict[str, Any]) -> Pending:
    drafts = tuple(
        Draft(
            draft["path"],
            None if draft["before"] is None else draft["before"].encode("latin-1"),
            draft["after"].encode("latin-1"),
            tuple((a.encode("latin-1"), b.encode("latin-1")) for a, b in draft["others"]),
        )
        for draft in stored["drafts"]
    )
    when = datetime.fromisoformat(stored["when"])
    held = Problem(**stored["held"]) if stored["held"] else None
    subject, actor, room = stored["subject"], stored["actor"], stored.get("room")
    return Pending(number, subject, actor, when, drafts, stored["saved"], held, room)


def drop(repo: Repository, number: int) -> None:
    _file(repo, number).unlink(missing_ok=True)
