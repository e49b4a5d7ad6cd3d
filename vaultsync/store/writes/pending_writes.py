"""Pending writes: those that are not committed yet, kept on disk until they are.

A write is stored here before any note is replaced. Every step of committing it can be repeated, so
the next write finishes one that was held or killed. Callers hold the vault lock.
"""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from vaultsync.disk.state_files import read_state, write_state
from vaultsync.errors import Problem
from vaultsync.notes.encoding import NotTextError, encode_like, line_changes
from vaultsync.rules.all_rules import errors_in
from vaultsync.rules.change import Change
from vaultsync.rules.local_only import is_local_only
from vaultsync.settings.config import Settings
from vaultsync.store.files import blob_id, readable_text, text_or_empty
from vaultsync.store.git import objects
from vaultsync.store.git.git_locks import index_locked, obstacles, publish_index
from vaultsync.store.git.objects import Blob
from vaultsync.store.git.runner import GitError
from vaultsync.store.git.trees import tree_with
from vaultsync.store.line_diff import carry_lines
from vaultsync.store.repository import Repository
from vaultsync.store.working_tree import remove_temp_files
from vaultsync.store.writes.stale_writes import retry_on

# This key in a draft's `others` marks a move or a removal. Its value is the new path, or empty.
# It cannot be mistaken for a version of a note, since no note is a lone NUL.
DEPARTURE = b"\0"
# The other rules were judged on disk, and their findings do not depend on what is committed.
_CONTENT_RULES = ("hot-cap", "secrets", "frontmatter", "markers", "generated")


@dataclass(frozen=True)
class FileDraft:
    """One edit to one file. `others` is the same edit to its committed and staged versions."""

    path: str
    before: bytes | None
    after: bytes
    others: tuple[tuple[bytes, bytes], ...] = ()

    @property
    def outcomes(self) -> dict[bytes, bytes]:
        """Maps each version of the file to what the edit makes of it."""
        return dict((*self.others, (self.before or b"", self.after)))

    @property
    def is_departure(self) -> bool:
        """Does it move or remove its note, rather than edit it?"""
        return DEPARTURE in dict(self.others)


def destinations(drafts: Iterable[FileDraft]) -> dict[str, str]:
    """Maps the new path of each note that the drafts move to its old path."""
    leaving = ((dict(draft.others).get(DEPARTURE), draft.path) for draft in drafts)
    return {os.fsdecode(new): old for new, old in leaving if new}


@dataclass(frozen=True)
class PendingWrite:
    """One write. `held` says why its commit waits.

    Until `saved` is set, a crash may have come before any of the files was replaced.
    """

    number: int
    subject: str
    actor: str
    when: datetime
    drafts: tuple[FileDraft, ...]
    saved: bool = False
    held: Problem | None = None
    room: str | None = None


def _file(repo: Repository, number: int) -> Path:
    return repo.state_dir / "pending" / f"{number}.json"


def pending_numbers(repo: Repository) -> list[int]:
    files = (repo.state_dir / "pending").glob("*.json")
    return sorted(int(file.stem) for file in files if file.stem.isdecimal())


def new_pending(
    repo: Repository, subject: str, actor: str, when: datetime, room: str | None = None
) -> PendingWrite:
    """Returns the next write, with no drafts yet."""
    number = max(pending_numbers(repo), default=0) + 1
    return PendingWrite(number, subject, actor, when, (), room=room)


def save_pending(repo: Repository, pending: PendingWrite) -> None:
    file = _file(repo, pending.number)
    file.parent.mkdir(mode=0o700, exist_ok=True)
    write_state(file, asdict(pending), _as_text)


def _as_text(value: bytes | datetime) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else value.isoformat()


def _load(repo: Repository, number: int) -> PendingWrite | None:
    """Returns None if the record is gone or damaged. Its text is in the notes either way."""
    return read_state(_file(repo, number), partial(_parse, number), None)


def _parse(number: int, stored: dict[str, Any]) -> PendingWrite:
    drafts = tuple(
        FileDraft(
            draft["path"],
            None if draft["before"] is None else draft["before"].encode("latin-1"),
            draft["after"].encode("latin-1"),
            tuple((a.encode("latin-1"), b.encode("latin-1")) for a, b in draft["others"]),
        )
        for draft in stored["drafts"]
    )
    when = datetime.fromisoformat(stored["when"])
    held = Problem(**stored["held"]) if stored["held"] else None
    subject, actor, room = stored["subject"], stored["actor"], stored.get("room")
    return PendingWrite(number, subject, actor, when, drafts, stored["saved"], held, room)


def pending_writes(repo: Repository) -> list[PendingWrite]:
    """Oldest first."""
    return [write for number in pending_numbers(repo) if (write := _load(repo, number))]


def pending_drafts(repo: Repository) -> list[FileDraft]:
    return [draft for pending in pending_writes(repo) for draft in pending.drafts]


def drop_pending(repo: Repository, number: int) -> None:
    _file(repo, number).unlink(missing_ok=True)


def clean_pending(
    repo: Repository, clean: Callable[[str, bytes], bytes], even_committed: bool = False
) -> None:
    """Takes text out of the writes that wait, so that it is neither kept here nor committed.

    An earlier version that git has stays as it is, since the edit is matched to its bytes. An
    erase cleans git too, and so asks for `even_committed`.
    """

    def earlier(path: str, data: bytes) -> bytes:
        if (new := clean(path, data)) == data or even_committed:
            return new
        return data if repo.git.resolve(f"{blob_id(data)}^{{blob}}") else new

    def cleaned(draft: FileDraft) -> FileDraft:
        path = draft.path
        others = tuple(
            (old, new) if old == DEPARTURE else (earlier(path, old), clean(path, new))
            for old, new in draft.others
        )
        before = draft.before and earlier(path, draft.before)
        return FileDraft(path, before, clean(path, draft.after), others)

    for pending in pending_writes(repo):
        if (drafts := tuple(map(cleaned, pending.drafts))) != pending.drafts:
            save_pending(repo, replace(pending, drafts=drafts))


def flush_pending(repo: Repository, settings: Settings) -> dict[str, Problem]:
    """Commits what can be committed, oldest first. Returns the cause for each path that waits."""
    waiting: dict[str, Problem] = {}
    for number in pending_numbers(repo):
        pending = _load(repo, number)
        if pending and not pending.saved:
            pending = _clean_up_crash(repo, pending)
        if pending and pending.drafts:
            _, held = commit_or_hold(repo, settings, pending, waiting)
            if held:
                waiting.update({draft.path: held for draft in pending.drafts})
        else:
            drop_pending(repo, number)
    return waiting


def commit_or_hold(
    repo: Repository, settings: Settings, pending: PendingWrite, waiting: dict[str, Problem]
) -> tuple[str | None, Problem | None]:
    """Returns the commit, if one was needed, or else why there can be none yet."""
    # Writes to one note are committed in the order in which they were made.
    held = next((waiting[draft.path] for draft in pending.drafts if draft.path in waiting), None)
    try:
        # A person's git command may move the branch or take a lock at any moment.
        outcome = held or retry_on(GitError, partial(_commit, repo, settings, pending))
    except GitError as error:
        outcome = Problem("held-commit", f"git could not commit: {error.reason}.", error.remedy)
    if not isinstance(outcome, Problem):
        drop_pending(repo, pending.number)
        return outcome, None
    if outcome != pending.held:
        # On a full disk the record stays as it is, which the next flush reads as a crash.
        with suppress(OSError):
            save_pending(repo, replace(pending, saved=True, held=outcome))
    return None, outcome


def _commit(repo: Repository, settings: Settings, pending: PendingWrite) -> str | Problem | None:
    """Returns the commit, or what is in its way, or None if git has the write already."""
    if problems := obstacles(repo):
        return problems[0]
    paths = [draft.path for draft in pending.drafts]
    tracked = objects.tracked_files(repo, paths)
    if tracked.unmerged:
        message, remedy = "It has an unresolved git conflict.", "Resolve it, then `git add` it."
        return Problem("held-commit", message, remedy, min(tracked.unmerged))
    to_commit = _relocated(repo, pending, tracked.committed)
    to_stage = _relocated(repo, pending, tracked.staged)
    unjudged = {path: "" for path, blob in to_commit.items() if not blob}
    for draft in pending.drafts:
        path = draft.path
        if draft.is_departure or path in destinations(pending.drafts):
            continue
        # The note may have become local-only while the write was held.
        if pending.saved and is_local_only(path, readable_text(repo.root, path) or "", settings):
            continue
        committed, staged = tracked.committed.get(path), tracked.staged.get(path)
        if edited := _edited(repo, draft, committed):
            to_commit[path], data = edited
            if data != draft.after:
                unjudged[path] = text_or_empty(data)
        # With no entry in the index, the person has staged the note's removal, and that stands.
        if staged and staged != committed:
            edited = _edited(repo, draft, staged)
        if edited and (staged or not committed):
            to_stage[path] = edited[0]
    # The rules run again, since the commit lacks the person's changes to the working file.
    change = Change(unjudged, partial(objects.text_in, repo, tracked.head), settings)
    if errors := errors_in(change, *_CONTENT_RULES):
        message = f"Without your uncommitted changes, the commit would break rule {errors[0].rule}."
        return Problem("held-commit", message, "Commit them with git.", errors[0].path)
    tree = tree_with(repo, tracked.head, to_commit) if to_commit else None
    # The index goes first: were it left behind HEAD, the person's next commit would undo ours.
    if to_stage:
        with index_locked(repo) as index:
            objects.put_in_index(repo, index, to_stage)
            publish_index(repo, index)
    return tree and objects.commit_tree(
        repo, tree, tracked.head, pending.subject, pending.actor, pending.when, pending.room
    )


def _relocated(
    repo: Repository, pending: PendingWrite, blobs: dict[str, Blob]
) -> dict[str, Blob | None]:
    """Returns what the write's moves and removals change in `blobs`, HEAD's or the index's."""
    paths = {draft.path for draft in pending.drafts}
    departed = [draft.path for draft in pending.drafts if draft.is_departure]
    gone = {path for path in departed if path in blobs and not os.path.lexists(repo.root / path)}
    moves = destinations(pending.drafts).items()
    moved = {new: blobs[old] for new, old in moves if old in blobs and new in paths - blobs.keys()}
    return {**dict.fromkeys(gone), **moved}


def _edited(repo: Repository, draft: FileDraft, blob: Blob | None) -> tuple[Blob, bytes] | None:
    """Applies the draft's edit to `blob`. Returns None if the blob has it already."""
    outcomes = draft.outcomes
    old = objects.read_blob(repo, draft.path, blob, *outcomes)
    if old in outcomes:
        new = outcomes[old]
    elif old in outcomes.values():
        return None
    else:
        # The edit itself is gone with its process, so its lines are taken from the working file.
        base, now = text_or_empty(old), readable_text(repo.root, draft.path)
        changed = line_changes(text_or_empty(draft.before), text_or_empty(draft.after))
        try:
            new = old if now is None else encode_like(old, carry_lines(base, now, *changed))
        except NotTextError:
            return None
    if new == old:
        return None
    result = objects.write_blob(repo, draft.path, new, blob, old)
    return None if result == blob else (result, new)


def _clean_up_crash(repo: Repository, pending: PendingWrite) -> PendingWrite:
    """Removes a killed write's temporary files, and keeps only the drafts that were saved."""
    for draft in pending.drafts:
        remove_temp_files(repo, draft.path, {blob_id(draft.before or b""), blob_id(draft.after)})
    stayed = {draft.path for draft in pending.drafts if os.path.lexists(repo.root / draft.path)}
    unmoved = {new for new, old in destinations(pending.drafts).items() if old in stayed}
    for path in unmoved:
        # A move first claims the new name with an empty file.
        if readable_text(repo.root, path) == "":
            (repo.root / path).unlink()
    saved = (d for d in pending.drafts if d.path not in unmoved and _was_saved(repo, d))
    return replace(pending, drafts=tuple(saved))


def _was_saved(repo: Repository, draft: FileDraft) -> bool:
    if draft.is_departure:
        return not os.path.lexists(repo.root / draft.path)
    before, after = text_or_empty(draft.before), text_or_empty(draft.after)
    if (now := readable_text(repo.root, draft.path)) is None:
        return False
    added, removed = line_changes(before, after)
    gained, dropped = line_changes(before, now)
    return now == after or (bool(added or removed) and added <= gained and removed <= dropped)
