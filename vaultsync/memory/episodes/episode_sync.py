"""What episodes need before and after a commit of people's edits."""

from collections.abc import Collection
from contextlib import suppress

from vaultsync.errors import VaultError
from vaultsync.memory.episodes.commits import after_commit, before_commit
from vaultsync.memory.episodes.history import drop_merged_copies
from vaultsync.memory.episodes.sealing import fill_in
from vaultsync.session.call import Call, Session


def prepare_episodes(call: Call, unsettled: Collection[str]) -> None:
    with suppress(VaultError):
        before_commit(call, unsettled)
        fill_in(call)


def tidy_episodes(session: Session, _: list[str], old_head: str | None) -> bool:
    with suppress(VaultError):
        after_commit(session.repo)
        if old_head and old_head != session.repo.head():
            with session.call(quiet=True) as call:
                return drop_merged_copies(call, old_head)
    return False
