"""Commits what people have saved, without touching what they have staged."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from vaultsync import clock
from vaultsync.errors import Problem, VaultError
from vaultsync.notes.parse import parse_note
from vaultsync.privacy.audience import Audience, is_under
from vaultsync.privacy.secrets import find_secrets
from vaultsync.settings.config import Settings
from vaultsync.store import lost_lines
from vaultsync.store.files import is_note
from vaultsync.store.git import excludes, objects
from vaultsync.store.git.git_locks import ADVANCE_FILE, foreign_obstacles
from vaultsync.store.git.objects import Blob
from vaultsync.store.repository import Repository
from vaultsync.store.status import finding_record
from vaultsync.store.working_tree import changed_paths
from vaultsync.store.writes import advance
from vaultsync.store.writes.pending_writes import flush_pending
from vaultsync.store.writes.vault_lock import vault_locked
from vaultsync.sync import sync_status
from vaultsync.sync.survey import FileEdit, survey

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
        advance.finish_advance(repo)
    waiting = flush_pending(repo, settings)
    for _ in range(_ATTEMPTS - 1):
        with suppress(advance.BranchMovedError):
            done = _commit(repo, settings, actor, set(unsettled), allow_deletions)
            break
    else:
        done = _commit(repo, settings, actor, set(unsettled), allow_deletions)
    if waiting:
        # A write may have been waiting for the very edits that are now committed.
        done.problems.extend(dict.fromkeys(flush_pending(repo, settings).values()))
    return done


def _commit(
    repo: Repository, settings: Settings, actor: str, unsettled: set[str], allow_deletions: bool
) -> Committed:
    # A note that is no longer local-only must stop being ignored, or git would not list it.
    excludes.exclude_local_only(repo, settings, {})
    with objects.batch(repo) as batch:
        found = survey(repo, settings, unsettled, allow_deletions, batch.add)
        ids = batch.store({path: edit.old for path, edit in found.edits.items() if edit.mode})
    if found.local_only:
        excludes.exclude_local_only(repo, settings, found.local_only)
    new = {p: Blob(edit.mode, ids[p]) if edit.mode else None for p, edit in found.edits.items()}
    edits = {path: edit for path, edit in found.edits.items() if new[path] != edit.old}
    if not edits:
        return Committed(problems=found.problems)
    moved = {old: to for old, to in found.moved.items() if old in edits and to in edits}
    commit = objects.new_commit(
        repo,
        objects.tree_with(repo, found.head, new),
        [found.head] if found.head else [],
        commit_subject(edits, moved, settings),
        actor,
        clock.now(settings.timezone),
    )
    # Recorded first: a finding shows only while it holds, but after a crash it would be missed.
    finding_record.record_findings(repo, settings, found.findings)
    advance.advance(repo, settings, found.head, commit, checks_out=False)
    for path, edit in edits.items():
        lost_lines.record_save(repo, path, edit.after, clock.now())
    if allow_deletions:
        sync_status.update_sync_state(repo, allowed=commit)
    return Committed(commit, sorted(edits), found.problems)


_NAMED = 3
_LENGTH = 100


def commit_subject(
    edits: Mapping[str, FileEdit], moved: Mapping[str, str], settings: Settings
) -> str:
    """Such as `edit: update Plan.md; add 2 private notes`."""
    renamed = {old: new for old, new in moved.items() if not edits[old].mode and not edits[new].old}
    deeds: dict[str, list[tuple[str, ...]]] = {"add": [], "update": [], "rename": [], "delete": []}
    deeds["rename"] += sorted(renamed.items())
    for path in sorted(edits.keys() - renamed.keys() - set(renamed.values())):
        edit = edits[path]
        deeds["delete" if not edit.mode else "update" if edit.old else "add"].append((path,))

    def named(items: list[tuple[str, ...]]) -> str:
        public = [item for item in items if all(_is_public(p, edits[p], settings) for p in item)]
        hidden = [item for item in items if item not in public]
        names = [" -> ".join(item) for item in public]
        return ", ".join([*names, *([_counted(hidden, "private ")] if hidden else [])])

    if all(is_under(path, settings.layout.episodes) for path in edits):
        return "episodes: " + "; ".join(
            f"{verb} {_counted(items)}" for verb, items in deeds.items() if items
        )
    if sum(map(len, deeds.values())) <= _NAMED:
        subject = "; ".join(f"{verb} {named(items)}" for verb, items in deeds.items() if items)
        if len(subject) <= _LENGTH and subject.isprintable() and not find_secrets(subject):
            return f"edit: {subject}"
    return "edit: " + "; ".join(
        f"{verb} {_counted(items)}" for verb, items in deeds.items() if items
    )


def _counted(items: list[tuple[str, ...]], adjective: str = "") -> str:
    noun = "note" if all(is_note(item[-1]) for item in items) else "file"
    return f"{len(items):,} {adjective}{noun}{'' if len(items) == 1 else 's'}"


def _is_public(path: str, edit: FileEdit, settings: Settings) -> bool:
    try:
        shared = Audience.named("shared", settings)
    except VaultError:
        return False
    texts = (edit.before, edit.after) if is_note(path) else ()
    return shared.sees(path) and not any(parse_note(path, text).private for text in texts)
