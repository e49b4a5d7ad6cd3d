"""Commits what people have saved, without touching what they have staged."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field

from vaultsync import clock
from vaultsync.errors import Problem
from vaultsync.settings.config import Settings
from vaultsync.store import advancing, blobs, commits, findings, ledger, local_only
from vaultsync.store.commits import Blob
from vaultsync.store.committing import flush
from vaultsync.store.locking import vault_locked
from vaultsync.store.obstacles import ADVANCE_FILE, foreign_obstacles
from vaultsync.store.repository import Repository
from vaultsync.store.temporary import is_temporary
from vaultsync.store.uncommitted import changed_paths
from vaultsync.sync import memo
from vaultsync.sync.subjects import subject_for
from vaultsync.sync.survey import survey

__all__ = ["Committed", "commit_edits", "commit_while_locked", "is_temporary"]

_ATTEMPTS = 3


@dataclass(frozen=True)
class Committed:
    """`commit` is None if there was nothing to commit. `problems` says what was left out."""

    commit: str | None = None
    paths: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def commit_edits(
    repo: Repository,
    settings: Settings,
    *,
    actor: str,
    unsettled: Collection[str] = (),
    allow_deletions: bool = False,
    only: Collection[str] | None = None,
) -> Committed:
    """`unsettled` names files and folders that are still being written. With `only`, every other
    file counts as such."""
    with vault_locked(repo):
        if only is not None:
            unsettled = changed_paths(repo).difference(only)
        return commit_while_locked(repo, settings, actor, unsettled, allow_deletions)


def commit_while_locked(
    repo: Repository,
    settings: Settings,
    actor: str,
    unsettled: Collection[str],
    allow_deletions: bool,
) -> Committed:
    settings.require_known_format()
    if in_the_way := foreign_obstacles(repo):
        return Committed(problems=in_the_way)
    if (repo.state_dir / ADVANCE_FILE).exists():
        # Taking the lock has tried already. This time the cause is raised.
        advancing.finish(repo)
    waiting = flush(repo, settings)
    for _ in range(_ATTEMPTS - 1):
        with suppress(advancing.BranchMovedError):
            done = _commit(repo, settings, actor, set(unsettled), allow_deletions)
            break
    else:
        done = _commit(repo, settings, actor, set(unsettled), allow_deletions)
    if waiting:
        # A write may have been waiting for the very edits that are now committed.
        done.problems.extend(dict.fromkeys(flush(repo, settings).values()))
    return done


def _commit(
    repo: Repository, settings: Settings, actor: str, unsettled: set[str], allow_deletions: bool
) -> Committed:
    # A note that is no longer local-only must stop being ignored, or git would not list it.
    local_only.keep_out(repo, settings, {})
    with blobs.batch(repo) as batch:
        found = survey(repo, settings, unsettled, allow_deletions, batch.add)
        ids = batch.store({path: edit.old for path, edit in found.edits.items() if edit.mode})
    if found.local_only:
        local_only.keep_out(repo, settings, found.local_only)
    new = {p: Blob(edit.mode, ids[p]) if edit.mode else None for p, edit in found.edits.items()}
    edits = {path: edit for path, edit in found.edits.items() if new[path] != edit.old}
    if not edits:
        return Committed(problems=found.problems)
    moved = {old: to for old, to in found.moved.items() if old in edits and to in edits}
    commit = commits.new_commit(
        repo,
        commits.tree_with(repo, found.head, new),
        [found.head] if found.head else [],
        subject_for(edits, moved, settings),
        actor,
        clock.now(settings.timezone),
    )
    # Recorded first: a finding shows only while it holds, but after a crash it would be missed.
    findings.record(repo, settings, found.findings)
    advancing.advance(repo, settings, found.head, commit, checks_out=False)
    for path, edit in edits.items():
        ledger.note_save(repo, path, edit.after, clock.now())
    if allow_deletions:
        memo.update(repo, allowed=commit)
    return Committed(commit, sorted(edits), found.problems)
