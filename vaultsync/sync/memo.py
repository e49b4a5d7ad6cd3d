"""What this device remembers from one sync to the next."""

import json
from dataclasses import asdict, dataclass, replace
from typing import Any

from vaultsync.errors import Problem
from vaultsync.store.replacing import overwrite
from vaultsync.store.repository import Repository


@dataclass(frozen=True)
class Memo:
    """`seen` is the remote's last known tip; `allowed`, a commit whose deletions were meant."""

    failures: tuple[Problem, ...] = ()
    seen: str | None = None
    allowed: str | None = None


def load(repo: Repository) -> Memo:
    try:
        found = json.loads((repo.state_dir / "sync.json").read_bytes())
        return Memo(**found | {"failures": tuple(Problem(**it) for it in found["failures"])})
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return Memo()


def update(repo: Repository, **fields: Any) -> None:
    old = load(repo)
    if (new := replace(old, **fields)) != old:
        overwrite(repo.state_dir / "sync.json", json.dumps(asdict(new)).encode())
