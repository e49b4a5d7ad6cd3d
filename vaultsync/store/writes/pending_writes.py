"""The journal: writes that are not committed yet, one file each, oldest first."""

import os
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from vaultsync.disk.atomic_write import TEMP_PATTERN
from vaultsync.disk.state_files import read_state, write_state
from vaultsync.errors import Problem
from vaultsync.notes.encoding import NotTextError, encode_like
from vaultsync.rules.all_rules import review
from vaultsync.rules.change import Change
from vaultsync.rules.local_only import is_local_only
from vaultsync.settings.config import Settings
from vaultsync.store import working_tree
from vaultsync.store.files import readable_text, text_or_empty
from vaultsync.store.git import objects
from vaultsync.store.git.git_locks import obstacles
from vaultsync.store.git.objects import Blob
from vaultsync.store.git.runner import GitError
from vaultsync.store.line_diff import carry_lines, line_changes
from vaultsync.store.repository import Repository


@dataclass(frozen=True)
class FileChange:
    """One edit to one file. `others` is the same edit to its committed and staged versions."""

    path: str
    before: bytes | None
    after: bytes
    others: tuple[tuple[bytes, bytes], ...] = ()


@dataclass(frozen=True)
class PendingWrite:
    """Until `saved` is set, a crash may have come before any of the files was replaced."""

    number: int
    subject: str
    actor: str
    when: datetime
    drafts: tuple[FileChange, ...]
    saved: bool = False
    held: Problem | None = None
    room: str | None = None


def _file(repo: Repository, number: int) -> Path:
    return repo.state_dir / "pending" / f"{number}.json"


def pending_numbers(repo: Repository) -> list[int]:
    files = (repo.state_dir / "pending").glob("*.json")
    return sorted(int(file.stem) for file in files if file.stem.isdecimal())


def next_number(repo: Repository) -> int:
    return max(pending_numbers(repo), default=0) + 1


def save_pending(repo: Repository, pending: PendingWrite) -> None:
    file = _file(repo, pending.number)
    file.parent.mkdir(mode=0o700, exist_ok=True)
    write_state(file, asdict(pending), _as_text)


def _as_text(value: bytes | datetime) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else value.isoformat()


def load_pending(repo: Repository, number: int) -> PendingWrite | None:
    """None if it is gone or damaged. Its text is in the notes either way."""
    return read_state(_file(repo, number), partial(_parse, number), None)


def _parse(number: int, stored: dict[str, Any]) -> PendingWrite:
    drafts = tuple(
        FileChange(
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


def drop_pending(repo: Repository, number: int) -> None:
    _file(repo, number).unlink(missing_ok=True)


# No version of a note is a lone NUL, so in a draft's `others` it can lead to the new path.
DEPARTURE = b"\0"


def is_departure(draft: FileChange) -> bool:
    """Does the draft take its note away, rather than edit it?"""
    return DEPARTURE in dict(draft.others)


def destinations(drafts: tuple[FileChange, ...] | list[FileChange]) -> dict[str, str]:
    """The old path of each note that the drafts move, by its new path."""
    leaving = ((dict(draft.others).get(DEPARTURE), draft.path) for draft in drafts)
    return {os.fsdecode(new): old for new, old in leaving if new}


_ATTEMPTS = 3
# Where a note lies and how it is worded were judged on disk, and do not hang on what is committed.
_RULES_OF_CONTENT = ("hot-cap", "secrets", "frontmatter", "markers", "generated")


class _HeldError(Exception):
    def __init__(self, problem: Problem) -> None:
        self.problem = problem


def flush_pending(repo: Repository, settings: Settings) -> dict[str, Problem]:
    """Commits what can be committed. Gives each path that still waits, with the cause."""
    waiting: dict[str, Problem] = {}
    for number in pending_numbers(repo):
        pending = load_pending(repo, number)
        if pending and not pending.saved:
            pending = _after_a_crash(repo, pending)
        if pending and pending.drafts:
            _, held = commit_or_hold(repo, settings, pending, waiting)
            if held:
                waiting.update({draft.path: held for draft in pending.drafts})
        else:
            drop_pending(repo, number)
    return waiting


def commit_or_hold(
    repo: Repository,
    settings: Settings,
    pending: PendingWrite,
    waiting: dict[str, Problem],
) -> tuple[str | None, Problem | None]:
    """The commit, if one was needed, or else why there can be none yet."""
    # Writes to one note are committed in the order in which they were made.
    held = next((waiting[draft.path] for draft in pending.drafts if draft.path in waiting), None)
    try:
        if not held:
            commit = _commit_with_retries(repo, settings, pending)
            drop_pending(repo, pending.number)
            return commit, None
    except _HeldError as error:
        held = error.problem
    except GitError as error:
        held = Problem("held-commit", f"git could not commit: {error.reason}.", error.remedy)
    if held != pending.held:
        # On a full disk the entry stays as it is, which the next flush reads as a crash.
        with suppress(OSError):
            save_pending(repo, replace(pending, saved=True, held=held))
    return None, held


def _commit_with_retries(repo: Repository, settings: Settings, pending: PendingWrite) -> str | None:
    """A person's git command may move the branch or take a lock at any moment."""
    for _ in range(_ATTEMPTS - 1):
        with suppress(GitError):
            return _commit(repo, settings, pending)
    return _commit(repo, settings, pending)


def _commit(repo: Repository, settings: Settings, pending: PendingWrite) -> str | None:
    if found := obstacles(repo):
        raise _HeldError(found[0])
    paths = [draft.path for draft in pending.drafts]
    state = objects.tracked_files(repo, paths)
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
    tree = objects.tree_with(repo, state.head, to_commit) if to_commit else None
    # The index goes first: were it left behind HEAD, the person's next commit would undo ours.
    if to_stage:
        objects.stage(repo, to_stage)
    if not tree:
        return None
    return objects.commit_tree(
        repo, tree, state.head, pending.subject, pending.actor, pending.when, pending.room
    )


def _relocated(
    repo: Repository, pending: PendingWrite, blobs: dict[str, Blob]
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


def _edited(repo: Repository, draft: FileChange, blob: Blob | None) -> tuple[Blob, bytes] | None:
    """`blob` with the draft's edit in it; None if it has that already."""
    outcomes = dict((*draft.others, (draft.before or b"", draft.after)))
    old = objects.read_blob(repo, draft.path, blob, *outcomes) if blob else b""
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


def _judge(repo: Repository, settings: Settings, head: str | None, texts: dict[str, str]) -> None:
    """The working file passed the rules, but what is committed lacks the person's changes."""

    def before(path: str) -> str:
        blob = objects.blobs_in(repo, head, [path]).get(path) if head else None
        return text_or_empty(objects.read_blob(repo, path, blob)) if blob else ""

    for finding in review(Change(texts, before, settings), *_RULES_OF_CONTENT):
        if finding.level != "error":
            continue
        message = f"Without your uncommitted changes, the commit would break rule {finding.rule}."
        raise _HeldError(Problem("held-commit", message, "Commit them with git.", finding.path))


def _after_a_crash(repo: Repository, pending: PendingWrite) -> PendingWrite:
    """Leaves only the drafts that reached their files."""
    for draft in pending.drafts:
        for spare in (repo.root / draft.path).parent.glob(TEMP_PATTERN):
            if (data := spare.read_bytes()) not in (draft.before, draft.after, b""):
                working_tree.keep_for_recovery(repo, draft.path, data)
            spare.unlink()
    stayed = {old for old in (d.path for d in pending.drafts) if os.path.lexists(repo.root / old)}
    unmoved = {new for new, old in destinations(pending.drafts).items() if old in stayed}
    for path in unmoved:
        # The empty file that claimed the new name.
        if readable_text(repo.root, path) == "":
            (repo.root / path).unlink()
    saved = (d for d in pending.drafts if d.path not in unmoved and _was_saved(repo, d))
    return replace(pending, drafts=tuple(saved))


def _was_saved(repo: Repository, draft: FileChange) -> bool:
    if is_departure(draft):
        return not os.path.lexists(repo.root / draft.path)
    before, after = text_or_empty(draft.before), text_or_empty(draft.after)
    now = readable_text(repo.root, draft.path)
    if now is None:
        return False
    added, removed = line_changes(before, after)
    gained, dropped = line_changes(before, now)
    return now == after or (bool(added or removed) and added <= gained and removed <= dropped)
