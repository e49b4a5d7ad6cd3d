"""Committing and syncing, with what the layers above git do before and after."""

import threading
from collections.abc import Collection

from vaultsync import checking
from vaultsync.session import Session
from vaultsync.sync import cycle
from vaultsync.sync.cycle import Synced
from vaultsync.sync.edits import Committed, commit_edits


def commit(session: Session, unsettled: Collection[str]) -> Committed:
    # The session is free meanwhile, so that reads do not wait for git.
    settings, actor = session.settings(), session.actor
    done = commit_edits(session.repo, settings, actor=actor, unsettled=unsettled)
    _after_edits(session, done.paths)
    return done


def sync(
    session: Session,
    unsettled: Collection[str],
    allow_deletions: bool,
    stop: threading.Event | None,
) -> Synced:
    def run() -> Synced:
        return cycle.sync(
            session.repo,
            session.settings(),
            actor=session.actor,
            unsettled=unsettled,
            allow_deletions=allow_deletions,
            after_merge=lambda paths: _after_merge(session, paths),
            stop=stop,
        )

    done = run()
    session.touched(done.received)
    return _joined(done, run()) if _after_edits(session, done.committed) else done


def _joined(first: Synced, second: Synced) -> Synced:
    return Synced(
        second.ok,
        sorted({*first.committed, *second.committed}),
        sorted({*first.received, *second.received}),
        first.pushed or second.pushed,
        second.remote,
        second.offline,
        second.problems,
    )


def _after_edits(session: Session, paths: list[str]) -> bool:
    """Says whether that made a commit."""
    if not paths:
        return False
    moved = checking.move_hand_edits(
        session.repo, session.settings(), actor=session.actor, paths=paths
    )
    session.touched(moved)
    return bool(moved)


def _after_merge(session: Session, paths: list[str]) -> None:
    session.touched(paths)
