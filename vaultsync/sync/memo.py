"""What this device remembers from one sync to the next."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from vaultsync.disk.state_files import read_state, write_state
from vaultsync.errors import Problem
from vaultsync.store.repository import Repository


@dataclass(frozen=True)
class Memo:
    """`seen` is the remote's last known tip; `allowed`, a commit whose deletions were meant."""

    failures: tuple[Problem, ...] = ()
    seen: str | None = None
    allowed: str | None = None


def load(repo: Repository) -> Memo:
    return read_state(repo.state_dir / "sync.json", _parse, Memo())


def _parse(stored: Any) -> Memo:
    return Memo(**stored | {"failures": tuple(Problem(**fields) for fields in stored["failures"])})


def update(repo: Repository, **fields: Any) -> None:
    old = load(repo)
    if (new := replace(old, **fields)) != old:
        write_state(repo.state_dir / "sync.json", asdict(new))
