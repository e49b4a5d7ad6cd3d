"""What `status` says of the rooms and their wake-ups."""

from contextlib import suppress
from datetime import datetime

from vaultsync.errors import Problem, VaultError
from vaultsync.outbox import delivery
from vaultsync.privacy.audience import Audience
from vaultsync.rooms import spool
from vaultsync.session.note_cache import NoteCache
from vaultsync.session.room_audience import room_problems
from vaultsync.settings.config import Settings
from vaultsync.store.database import database_file, opened
from vaultsync.store.repository import Repository

# A younger message may be in the hands of its post right now.
_POSTING_SECONDS = 120


def problems(
    repo: Repository, cache: NoteCache, settings: Settings, audience: Audience, now: datetime
) -> list[Problem]:
    found = delivery.problems(repo, audience.is_owner)
    if audience.is_owner:
        found += [*room_problems(cache, settings), *_cut_short(repo, now)]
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
