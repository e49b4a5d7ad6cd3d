"""What `status` says of the rooms and their wake-ups."""

from contextlib import suppress
from datetime import datetime

from vaultsync.audience import Audience
from vaultsync.config import Settings
from vaultsync.errors import Problem, VaultError
from vaultsync.store.repository import Repository
from vaultsync.work.cards import Cards
from vaultsync.work.database import database_file, opened
from vaultsync.work.outbox import delivery
from vaultsync.work.rooms import spool
from vaultsync.work.rooms.room import room_problems

# A younger message may be in the hands of its post right now.
_POSTING_SECONDS = 120


def problems(
    repo: Repository, cards: Cards, settings: Settings, audience: Audience, now: datetime
) -> list[Problem]:
    found = delivery.problems(repo, audience.is_owner)
    if audience.is_owner:
        found += [*room_problems(cards, settings), *_cut_short(repo, now)]
    return found


def _cut_short(repo: Repository, now: datetime) -> list[Problem]:
    rooms: set[str] = set()
    if database_file(repo).exists():
        # The outbox reports a database that cannot be read.
        with suppress(VaultError), opened(repo) as database:
            latest = now.timestamp() - _POSTING_SECONDS
            rooms = {it.room for it in spool.unfinished(database) if it.at < latest}
    remedy = "Run `vaultsync room flush` to finish it."
    return [Problem("room", f"A post in {room} was cut short.", remedy) for room in sorted(rooms)]
