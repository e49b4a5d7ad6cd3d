"""How full hot memory is, and what would leave it next."""

import datetime
from dataclasses import dataclass

from vaultsync.memory.hot.eviction import tidy
from vaultsync.memory.hot.listing import HotEntry, hot_files
from vaultsync.memory.hot.plan import MARK_PERCENT, Move, survey
from vaultsync.privacy.audience import Audience
from vaultsync.settings.config import Settings
from vaultsync.store.repository import Repository

_FORESEEN = 5


@dataclass(frozen=True)
class FileSize:
    path: str
    size: int
    entries: int


@dataclass(frozen=True)
class Fullness:
    """Sizes are in characters, and entries move from `mark` on. If a tidy is `due`, `next` is
    what it would move; otherwise it is the stable entries that are first in line."""

    size: int
    cap: int
    mark: int
    percent: int
    files: list[FileSize]
    entries: list[HotEntry]
    due: bool
    next: list[Move]


def fullness(
    repo: Repository, settings: Settings, audience: Audience, today: datetime.date
) -> Fullness:
    files, cap = hot_files(repo, settings, audience), settings.hot.cap
    size = sum(seen.size for seen in files)
    due = tidy(repo, settings, actor="", today=today, dry_run=True, audience=audience)
    queue = [] if due else survey(repo, settings, audience, files, today).queue
    return Fullness(
        size,
        cap,
        -(-cap * MARK_PERCENT // 100),
        size * 100 // cap,
        [FileSize(seen.file.path, seen.size, len(seen.units)) for seen in files],
        [seen.entry(unit) for seen in files for unit in seen.units],
        bool(due),
        due or [it.move for it in queue if it.ripe][:_FORESEEN],
    )
