"""Commits what people have saved, without touching what they have staged."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import partial

from vaultsync import clock
from vaultsync.errors import Problem
from vaultsync.language.wording import count_of
from vaultsync.notes.parse import parse_note
from vaultsync.privacy.audience import is_under, shared_audience
from vaultsync.privacy.secrets import find_secrets
from vaultsync.settings.config import SETTINGS_FILE, Settings
from vaultsync.store import lost_lines
from vaultsync.store.files import is_note, readable_text
from vaultsync.store.git import excludes, objects
from vaultsync.store.git.git_locks import ADVANCE_FILE, foreign_obstacles, scratch_folder
from vaultsync.store.git.trees import tree_with
from vaultsync.store.repository import Repository
from vaultsync.store.status import finding_record
from vaultsync.store.working_tree import changed_paths
from vaultsync.store.writes import advance
from vaultsync.store.writes.pending_writes import flush_pending
from vaultsync.store.writes.stale_writes import retry_on
from vaultsync.store.writes.vault_lock import vault_locked
from vaultsync.sync import sync_status
from vaultsync.sync.survey import FileEdit, survey

_MOST_NAMED = 3
_SUBJECT_LENGTH = 100

_Items = list[tuple[str, ...]]
"""Each item is a path, or the old and new paths of a rename."""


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
    only: Collection[str] | None = None,
) -> Committed:
    """Leaves out the `unsettled` files and folders, or with `only`, every file but those."""
    with vault_locked(repo):
        among = only or ()
        # A file that is gone may have been renamed, or be one of many. Only all changes show that.
        if _is_any_gone(repo, among):
            among = ()
        if only is not None and not objects.pathspec(among):
            unsettled = changed_paths(repo).difference(only)
        return commit_while_locked(repo, settings, actor, unsettled, False, among)


def _is_any_gone(repo: Repository, paths: Collection[str]) -> bool:
    gone = [path for path in paths if not (readable_text(repo.root, path) or "").strip()]
    return bool(gone and objects.blobs_in(repo, repo.head(), gone))


def commit_while_locked(
    repo: Repository,
    settings: Settings,
    actor: str,
    unsettled: Collection[str],
    allow_deletions: bool,
    among: Collection[str] = (),
) -> Committed:
    settings.require_known_format()
    if in_the_way := foreign_obstacles(repo):
        return Committed(problems=in_the_way)
    if (repo.state_dir / ADVANCE_FILE).exists():
        # Taking the lock has tried already. This time the cause is raised.
        advance.finish_advance(repo)
    waiting = flush_pending(repo, settings)
    left_out = {*unsettled, SETTINGS_FILE} if settings.loss else set(unsettled)
    attempt = partial(_commit, repo, settings, actor, left_out, allow_deletions, among)
    result = retry_on(advance.BranchMovedError, attempt)
    result.problems.extend([settings.loss] if settings.loss else [])
    if waiting:
        # A write may have been waiting for the very edits that are now committed.
        result.problems.extend(dict.fromkeys(flush_pending(repo, settings).values()))
    return result


def _commit(
    repo: Repository,
    settings: Settings,
    actor: str,
    unsettled: set[str],
    allow_deletions: bool,
    among: Collection[str],
) -> Committed:
    # A vault that an older release set up lacks the newer patterns.
    excludes.exclude(repo, [])
    # A note that is no longer local-only must stop being ignored, or git would not list it.
    excludes.exclude_local_only(repo, settings, {})
    with scratch_folder(repo) as folder:
        batch = objects.BlobBatch(repo, folder)
        scan = survey(repo, settings, unsettled, allow_deletions, batch.add, among)
        ids = batch.store({path: edit.old for path, edit in scan.edits.items() if edit.mode})
    if scan.local_only:
        excludes.exclude_local_only(repo, settings, scan.local_only)
    new = {
        p: objects.Blob(edit.mode, ids[p]) if edit.mode else None for p, edit in scan.edits.items()
    }
    edits = {path: edit for path, edit in scan.edits.items() if new[path] != edit.old}
    if not edits:
        return Committed(problems=scan.problems)
    moved = {old: to for old, to in scan.moved.items() if old in edits and to in edits}
    commit = objects.new_commit(
        repo,
        tree_with(repo, scan.head, new),
        [scan.head],
        _subject(edits, moved, settings),
        actor,
        clock.now(settings.timezone),
    )
    # Findings are recorded before the branch moves, or a crash between the two would lose them.
    finding_record.record_findings(repo, settings, scan.findings)
    advance.advance(repo, settings, scan.head, commit, checks_out=False, among=among and edits)
    for path, edit in edits.items():
        lost_lines.record_save(repo, path, edit.after, clock.now())
    if allow_deletions:
        sync_status.update_sync_state(repo, allowed=commit)
    return Committed(commit, sorted(edits), scan.problems)


def _subject(edits: Mapping[str, FileEdit], moved: Mapping[str, str], settings: Settings) -> str:
    """Returns a subject such as `edit: update Plan.md; add 2 private notes`.

    It quotes no text, and names no private note.
    """
    renamed = {old: new for old, new in moved.items() if not edits[old].mode and not edits[new].old}
    by_verb: dict[str, _Items] = {"add": [], "update": [], "rename": [], "delete": []}
    by_verb["rename"] += sorted(renamed.items())
    for path in sorted(edits.keys() - renamed.keys() - set(renamed.values())):
        edit = edits[path]
        by_verb["delete" if not edit.mode else "update" if edit.old else "add"].append((path,))

    def named(items: _Items) -> str:
        public = [item for item in items if all(_is_public(p, edits[p], settings) for p in item)]
        hidden = [item for item in items if item not in public]
        names = [" -> ".join(item) for item in public]
        return ", ".join([*names, *([_counted(hidden, "private ")] if hidden else [])])

    def summary(describe: Callable[[_Items], str]) -> str:
        return "; ".join(f"{verb} {describe(items)}" for verb, items in by_verb.items() if items)

    layout = settings.layout
    if all(is_under(path, layout.episodes) or path == layout.portrait for path in edits):
        return f"episodes: {summary(_counted)}"
    if sum(map(len, by_verb.values())) <= _MOST_NAMED:
        subject = summary(named)
        if len(subject) <= _SUBJECT_LENGTH and subject.isprintable() and not find_secrets(subject):
            return f"edit: {subject}"
    return f"edit: {summary(_counted)}"


def _counted(items: _Items, adjective: str = "") -> str:
    noun = "note" if all(is_note(item[-1]) for item in items) else "file"
    return count_of(len(items), adjective + noun)


def _is_public(path: str, edit: FileEdit, settings: Settings) -> bool:
    texts = (edit.before, edit.after) if is_note(path) else ()
    is_visible = shared_audience(settings).sees(path)
    return is_visible and not any(parse_note(path, text).private for text in texts)
