"""`Vault.commit` and `Vault.sync`, with the steps that the features hand in."""

import threading
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import get_args

from vaultsync.errors import VaultError
from vaultsync.session.call import Call, Session
from vaultsync.sync.cycle import SyncCycle, Synced
from vaultsync.sync.edit_commit import Committed, commit_edits
from vaultsync.sync.outgoing import OnSecrets
from vaultsync.sync.rewritten_remote import OnRewrite
from vaultsync.sync.tree_merge import Merger


@dataclass(frozen=True)
class SyncSteps:
    """What the features do around a commit and a merge.

    `before_commit` takes the paths that are still being edited. `after_commit` takes the paths
    that were committed and, in a sync, the head before it; it returns whether it made a commit.
    `after_merge` takes the paths that were received.
    """

    before_commit: Sequence[Callable[[Call, Collection[str]], None]]
    after_commit: Sequence[Callable[[Session, list[str], str | None], bool]]
    after_merge: Sequence[Callable[[Call, list[str]], None]]
    merger: Merger


def commit(session: Session, steps: SyncSteps, unsettled: Collection[str]) -> Committed:
    _prepare(session, steps, unsettled)
    # The session is free meanwhile, so that reads do not wait for git.
    edits = commit_edits(session.repo, session.settings(), actor=session.actor, unsettled=unsettled)
    for step in steps.after_commit:
        step(session, edits.paths, None)
    return edits


def sync(
    session: Session,
    steps: SyncSteps,
    unsettled: Collection[str],
    allow_deletions: bool,
    stop: threading.Event | None,
    secrets: OnSecrets,
    rewritten: OnRewrite,
) -> Synced:
    """Syncs, and syncs once more if a step made a commit that has to be pushed too."""

    def after_merge(paths: list[str]) -> None:
        session.touched(paths)
        with session.call(quiet=True) as call:
            for step in steps.after_merge:
                step(call.renewed(), paths)

    if secrets not in get_args(OnSecrets):
        raise VaultError(f"`secrets` is {secrets!r}. Make it hold, mask or send.")
    if rewritten not in get_args(OnRewrite):
        raise VaultError(f"`rewritten` is {rewritten!r}. Make it ask, accept or restore.")
    _prepare(session, steps, unsettled)
    cycle = SyncCycle(
        session.repo,
        session.settings(),
        actor=session.actor,
        unsettled=unsettled,
        allow_deletions=allow_deletions,
        after_merge=after_merge,
        stop=stop or threading.Event(),
        merger=steps.merger,
        secrets=secrets,
        rewritten=rewritten,
    )
    head = session.repo.head()
    first = cycle.run()
    session.touched(first.received)
    made_commits = [step(session, first.committed, head) for step in steps.after_commit]
    if not any(made_commits):
        return first
    cycle.settings = session.settings()
    return cycle.run()


def _prepare(session: Session, steps: SyncSteps, unsettled: Collection[str]) -> None:
    with session.call(quiet=True) as call:
        for step in steps.before_commit:
            step(call, unsettled)
