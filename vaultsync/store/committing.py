"""Turns the journal into commits. Every step can be repeated. Callers hold the vault lock."""

import os
from contextlib import suppress
from dataclasses import replace

from vaultsync.disk.atomic_write import SPARE_PATTERN
from vaultsync.errors import Problem
from vaultsync.notes.encoding import NotTextError, encode_like
from vaultsync.rules import Change, review
from vaultsync.rules.local_only import is_local_only
from vaultsync.settings.config import Settings
from vaultsync.store import commits, journal, recovery
from vaultsync.store.commits import Blob
from vaultsync.store.files import readable_text, text_or_empty
from vaultsync.store.git import GitError
from vaultsync.store.journal import Draft, Pending
from vaultsync.store.lines import carried, difference
from vaultsync.store.obstacles import obstacles
from vaultsync.store.relocating import destinations, is_departure
from vaultsync.store.repository import Repository

_ATTEMPTS = 3
# Where a note lies and how it is worded were judged on disk, and do not hang on what is committed.
_RULES_OF_CONTENT = ("hot-cap", "secrets", "frontmatter", "markers", "generated")


class _HeldError(Exception):
    def __init__(self, problem: Problem) -> None:
        self.problem = problem


def flush(repo: Repository, settings: Settings) -> dict[str, Problem]:
    """Commits what can be committed. Gives each path that still waits, with the cause."""
    waiting: dict[str, Problem] = {}
    for number in journal.numbers(repo):
        pending = journal.get(repo, number)
        if pending and not pending.saved:
            pending = _after_a_crash(repo, pending)
        if pending and pending.drafts:
            _, held = commit_or_hold(repo, settings, pending, waiting)
            if held:
                waiting.update({draft.path: held for draft in pending.drafts})
        else:
            journal.drop(repo, number)
    return waiting


def commit_or_hold(
    repo: Repository,
    settings: Settings,
    pending: Pending,
    waiting: dict[str, Problem],
) -> tuple[str | None, Problem | None]:
    """The commit, if one was needed, or else why there can be none yet."""
    # Writes to one note are committed in the order in which they were made.
    held = next((waiting[draft.path] for draft in pending.drafts if draft.path in waiting), None)
    try:
        if not held:
            commit = _commit_with_retries(repo, settings, pending)
            journal.drop(repo, pending.number)
            return commit, None
    except _HeldError as error:
        held = error.problem
    except GitError as error:
        held = Problem("held-commit", f"git could not commit: {error.reason}.", error.remedy)
    if held != pending.held:
        # On a full disk the entry stays as it is, which the next flush reads as a crash.
        with suppress(OSError):
            journal.put(repo, replace(pending, saved=True, held=held))
    return None, held


def _commit_with_retries(repo: Repository, settings: Settings, pending: Pending) -> str | None:
    """A person's git command may move the branch or take a lock at any moment."""
    for _ in range(_ATTEMPTS - 1):
        with suppress(GitError):
            return _commit(repo, settings, pending)
    return _commit(repo, settings, pending)


def _commit(repo: Repository, settings: Settings, pending: Pending) -> str | None:
    if found := obstacles(repo):
        raise _HeldError(found[0])
    paths = [draft.path for draft in pending.drafts]
    state = commits.tracked(repo, paths)
    if state.unmerged:
        message, remedy = "It has an unresolved git conflict.", "Resolve it, then `git add` it."
        raise _HeldError(Problem("held-commit", message, remedy, min(state.unmerged)))
    to_commit = _relocated(repo, pending, state.committed)
    to_stage = _relocated(repo, pending, state.staged)
    unjudged = {path: "" for path, blob in to_commit.items() if not blob}
    for draft in pending.drafts:
        path = draft.path
        if is_departure(draft) or path in destinations(pending.drafts):
            continue
        # The note may have become local-only while the write was held.
        if pending.saved and is_local_only(path, readable_text(repo.root, path) or "", settings):
            continue
        committed, staged = state.committed.get(path), state.staged.get(path)
        if edited := _edited(repo, draft, committed):
            to_commit[path], data = edited
            if data != draft.after:
                unjudged[path] = text_or_empty(data)
        # With no entry in the index, the person has staged the note's removal, and that stands.
        if staged and staged != committed:
            edited = _edited(repo, draft, staged)
        if edited and (staged or not committed):
            to_stage[path] = edited[0]
    _judge(repo, settings, state.head, unjudged)
    tree = commits.tree_with(repo, state.head, to_commit) if to_commit else None
    # The index goes first: were it left behind HEAD, the person's next commit would undo ours.
    if to_stage:
        commits.stage(repo, to_stage)
    if not tree:
        return None
    return commits.commit_tree(
        repo, tree, state.head, pending.subject, pending.actor, pending.when, pending.room
    )


def _relocated(
    repo: Repository, pending: Pending, blobs: dict[str, Blob]
) -> dict[str, Blob | None]:
    """HEAD's version of a note moves in HEAD, and the staged one in the index."""
    paths = {draft.path for draft in pending.drafts}
    gone = {
        draft.path
        for draft in filter(is_departure, pending.drafts)
        if draft.path in blobs and not os.path.lexists(repo.root / draft.path)
    }
    moves = destinations(pending.drafts).items()
    come = {new: blobs[old] for new, old in moves if old in blobs and new in paths - blobs.keys()}
    return {**dict.fromkeys(gone), **come}


def _edited(repo: Repository, draft: Draft, blob: Blob | None) -> tuple[Blob, bytes] | None:
    """`blob` with the draft's edit in it; None if it has that already."""
    outcomes = dict((*draft.others, (draft.before or b"", draft.after)))
    old = commits.checked_out(repo, draft.path, blob, *outcomes) if blob else b""
    if old in outcomes:
        new = outcomes[old]
    elif old in outcomes.values():
        return None
    else:
        # The edit itself is gone with its process, so its lines are taken from the working file.
        base, now = text_or_empty(old), readable_text(repo.root, draft.path)
        changed = difference(text_or_empty(draft.before), text_or_empty(draft.after))
        try:
            new = old if now is None else encode_like(old, carried(base, now, *changed))
        except NotTextError:
            return None
    if new == old:
        return None
    result = commits.stored(repo, draft.path, new, blob, old)
    return None if result == blob else (result, new)


def _judge(repo: Repository, settings: Settings, head: str | None, texts: dict[str, str]) -> None:
    """The working file passed the rules, but what is committed lacks the person's changes."""

    def before(path: str) -> str:
        blob = commits.blobs_in(repo, head, [path]).get(path) if head else None
        return text_or_empty(commits.checked_out(repo, path, blob)) if blob else ""

    for finding in review(Change(texts, before, settings), *_RULES_OF_CONTENT):
        if finding.level != "error":
            continue
        message = f"Without your uncommitted changes, the commit would break rule {finding.rule}."
        raise _HeldError(Problem("held-commit", message, "Commit them with git.", finding.path))


def _after_a_crash(repo: Repository, pending: Pending) -> Pending:
    """Leaves only the drafts that reached their files."""
    for draft in pending.drafts:
        for spare in (repo.root / draft.path).parent.glob(SPARE_PATTERN):
            if (data := spare.read_bytes()) not in (draft.before, draft.after, b""):
                recovery.keep(repo, draft.path, data)
            spare.unlink()
    stayed = {old for old in (d.path for d in pending.drafts) if os.path.lexists(repo.root / old)}
    unmoved = {new for new, old in destinations(pending.drafts).items() if old in stayed}
    for path in unmoved:
        # The empty file that claimed the new name.
        if readable_text(repo.root, path) == "":
            (repo.root / path).unlink()
    saved = (d for d in pending.drafts if d.path not in unmoved and _was_saved(repo, d))
    return replace(pending, drafts=tuple(saved))


def _was_saved(repo: Repository, draft: Draft) -> bool:
    if is_departure(draft):
        return not os.path.lexists(repo.root / draft.path)
    before, after = text_or_empty(draft.before), text_or_empty(draft.after)
    now = readable_text(repo.root, draft.path)
    if now is None:
        return False
    added, removed = difference(before, after)
    gained, dropped = difference(before, now)
    return now == after or (bool(added or removed) and added <= gained and removed <= dropped)
