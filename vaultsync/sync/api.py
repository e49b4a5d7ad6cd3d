"""`Vault.commit` and `Vault.sync`, with the steps that the features hand in."""

import threading
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from vaultsync.session.call import Call, Session
from vaultsync.sync import cycle
from vaultsync.sync.cycle import Synced
from vaultsync.sync.edit_commit import Committed, commit_edits
from vaultsync.sync.tree_merge import Merger


@dataclass(frozen=True)
class SyncSteps:
    """`before_commit` gets the paths that are still being edited. `after_commit` gets the paths
    that were committed and, in a sync, the head before it; it says whether it made a commit.
    `after_merge` gets the paths that came in."""

    before_commit: Sequence[Callable[[Call, Collection[str]], None]]
    after_commit: Sequence[Callable[[Session, list[str], str | None], bool]]
    after_merge: Sequence[Callable[[Call, list[str]], None]]
    merger: Merger


def commit(session: Session, steps: SyncSteps, unsettled: Collection[str]) -> Committed:
    _prepare(session, steps, unsettled)
    # The session is free meanwhile, so that reads do not wait for git.
    done = commit_edits(session.repo, session.settings(), actor=session.actor, unsettled=unsettled)
    for step in steps.after_commit:
        step(session, done.paths, None)
    return done


def sync(
    session: Session,
    steps: SyncSteps,
    unsettled: Collection[str],
    allow_deletions: bool,
    stop: threading.Event | None,
) -> Synced:
    def after_merge(paths: list[str]) -> None:
        session.touched(paths)
        with session.call(quiet=True) as call:
            for step in steps.after_merge:
                step(call.renewed(), paths)

    def run() -> Synced:
        return cycle.sync(
            session.repo,
            session.settings(),
            actor=session.actor,
            unsettled=unsettled,
            allow_deletions=allow_deletions,
            after_merge=after_merge,
            stop=stop,
            merger=steps.merger,
        )

    _prepare(session, steps, unsettled)
    head = session.repo.head()
    done = run()
    session.touched(done.received)
    made_commits = [step(session, done.committed, head) for step in steps.after_commit]
    return _joined(done, run()) if any(made_commits) else done


def _prepare(session: Session, steps: SyncSteps, unsettled: Collection[str]) -> None:
    with session.call(quiet=True) as call:
        for step in steps.before_commit:
            step(call, unsettled)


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
