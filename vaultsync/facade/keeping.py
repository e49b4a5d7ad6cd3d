"""Committing and syncing, with what the layers above git do before and after."""

import logging
import threading
from collections.abc import Callable, Collection
from contextlib import suppress

from vaultsync import checking
from vaultsync.episodes.commits import after_commit, before_commit
from vaultsync.episodes.history import drop_merged_copies
from vaultsync.episodes.sealing import fill_in
from vaultsync.errors import VaultError
from vaultsync.jobs import mirror
from vaultsync.jobs.planning import carry_out, planning
from vaultsync.jobs.promote import tidy_hot_memory
from vaultsync.memory.facts.keys import backup_advice
from vaultsync.memory.facts.plan import Plan
from vaultsync.memory.facts.upkeep import merging_steps, sealing_steps
from vaultsync.session import Call, Session
from vaultsync.sync import cycle
from vaultsync.sync.cycle import Synced
from vaultsync.sync.edits import Committed, commit_edits
from vaultsync.work.tasks.merging import merged_with_tasks

_log = logging.getLogger("vaultsync")


def commit(session: Session, unsettled: Collection[str]) -> Committed:
    # The session is free meanwhile, so that reads do not wait for git.
    _before_edits(session, unsettled)
    settings, actor = session.settings(), session.actor
    done = commit_edits(session.repo, settings, actor=actor, unsettled=unsettled)
    with suppress(VaultError):
        after_commit(session.repo)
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
            merger=merged_with_tasks,
        )

    _before_edits(session, unsettled)
    head = session.repo.head()
    done = run()
    session.touched(done.received)
    is_mended = False
    with suppress(VaultError), session.call(quiet=True) as call:
        after_commit(session.repo)
        if head and head != session.repo.head():
            is_mended = drop_merged_copies(call, head)
    return _joined(done, run()) if _after_edits(session, done.committed) or is_mended else done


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


def _before_edits(session: Session, unsettled: Collection[str]) -> None:
    """Personal facts that were typed by hand are encrypted before git can see them, and
    the episodes are made ready."""
    with session.call(quiet=True) as call:
        with suppress(VaultError):
            before_commit(call, unsettled)
            fill_in(call)
        is_exposed = any(record.line.is_exposed for record in call.book.records)
        if is_exposed and not set(unsettled) & set(call.settings.layout.fact_files):
            _mend_facts(call, sealing_steps, "fact: encrypt")


def _mend_facts(call: Call, steps: Callable[[Plan], object], subject: str) -> None:
    """What cannot be mended now stays as it is, which the rules and `status` report."""
    with suppress(VaultError), planning(call) as plan:
        steps(plan)
        carry_out(call, plan, subject)
        if plan.made_key:
            _log.warning(backup_advice(plan.made_key))


def _after_edits(session: Session, paths: list[str]) -> bool:
    """Says whether that made a commit."""
    if not paths:
        return False
    moved = checking.move_hand_edits(
        session.repo, session.settings(), actor=session.actor, paths=paths
    )
    session.touched(moved)
    with session.call(quiet=True) as call:
        is_hot = set(paths) & set(call.settings.layout.hot)
        return bool(is_hot and tidy_hot_memory(call)) or bool(moved)


def _after_merge(session: Session, paths: list[str]) -> None:
    session.touched(paths)
    with session.call(quiet=True) as call:
        if set(paths) & set(call.settings.layout.fact_files):
            _mend_facts(call, merging_steps, "fact: mend after a merge")
        mirror.after_merge(call.renewed())
