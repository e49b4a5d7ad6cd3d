"""What `status` says about git and about writes. Changes no note and makes no commit."""

import shutil
from collections.abc import Collection, Iterator
from contextlib import suppress

from vaultsync.errors import Problem, VaultError
from vaultsync.notes.parse import parse_note
from vaultsync.privacy.audience import Audience
from vaultsync.store.files import is_note, readable_text
from vaultsync.store.git import git_locks, packing
from vaultsync.store.lost_lines import Receipt, find_losses
from vaultsync.store.repository import Repository
from vaultsync.store.writes.pending_writes import PendingWrite, pending_writes
from vaultsync.store.writes.vault_lock import BusyError, vault_locked

_ROOM_FOR_A_WRITE = 64 * 1024
_RETRY = "The next write commits it, as does `vaultsync recover`."


def count_visible_notes(repo: Repository, audience: Audience, paths: Collection[str]) -> int:
    return sum(may_see(repo, audience, path) for path in paths if is_note(path))


def problems(repo: Repository, audience: Audience) -> list[Problem]:
    if git_locks.has_leftovers(repo):
        # Taking the lock clears them.
        with suppress(VaultError), vault_locked(repo, patience=0, to_read=True):
            pass
    in_the_way = git_locks.obstacles(repo)
    unpacked = packing.problems(repo) if audience.is_owner else []
    return [
        *in_the_way,
        *_held_commits(repo, audience, in_the_way),
        *_lost_lines(repo, audience),
        *unpacked,
        *_disk_problems(repo),
    ]


def _disk_problems(repo: Repository) -> list[Problem]:
    space = shutil.disk_usage(repo.git_dir)
    # Some network file systems give no sizes at all.
    if space.free >= _ROOM_FOR_A_WRITE or not space.total:
        return []
    message = "The disk is full, so nothing new can be saved or remembered."
    return [Problem("disk", message, "Free some disk space.")]


def may_see(repo: Repository, audience: Audience, path: str) -> bool:
    if audience.is_owner:
        return True
    text = readable_text(repo.root, path) if audience.sees(path) else None
    return text is not None and not parse_note(path, text).private


def _held_commits(
    repo: Repository, audience: Audience, in_the_way: list[Problem]
) -> Iterator[Problem]:
    causes: dict[str, Problem | None] = {}
    for pending in _waiting_writes(repo):
        for draft in pending.drafts:
            causes.setdefault(draft.path, pending.held)
    for path, cause in causes.items():
        if not may_see(repo, audience, path):
            continue
        if in_the_way:
            cause = in_the_way[0]
        # A lock or merge that was recorded is over by now, and git's own words may name any path.
        elif cause and (cause.kind != "held-commit" or not audience.is_owner):
            cause = None
        why, first = (f" {cause.message}", f"{cause.remedy} ") if cause else ("", "")
        yield Problem(
            "held-commit", f"A write is saved but not committed.{why}", first + _RETRY, path
        )


def _waiting_writes(repo: Repository) -> list[PendingWrite]:
    writes = pending_writes(repo)
    if all(pending.saved for pending in writes):
        return writes
    # A write that is under way looks like one that crashed, except that it holds the lock.
    try:
        with vault_locked(repo, patience=0, to_read=True):
            return pending_writes(repo)
    except BusyError:
        return [pending for pending in writes if pending.saved]
    except VaultError:
        return writes


def _lost_lines(repo: Repository, audience: Audience) -> Iterator[Problem]:
    for receipt, lines in sorted(find_losses(repo), key=lambda loss: loss[0].path):
        texts = [line.text for line in lines if not line.is_scaffold]
        if not audience.is_owner:
            hidden = _private_lines(receipt)
            is_visible = may_see(repo, audience, receipt.path)
            texts = [text for text in texts if is_visible and text not in hidden]
        if not texts:
            continue
        is_single = len(texts) == 1
        count, verb = ("A line", "is") if is_single else (f"{len(texts)} lines", "are")
        them = "it" if is_single else "them"
        quoted = (
            f": {texts[0][:80]!r}{'' if is_single else ' and more'}" if audience.is_owner else ""
        )
        source = "a sync brought" if all(line.received for line in lines) else "vaultsync wrote"
        yield Problem(
            "lost-lines",
            f"{count} that {source} {verb} gone, perhaps saved over by an editor{quoted}.",
            f"If you reworded or deleted {them}, run `vaultsync recover --dismiss`. "
            f"If not, run `vaultsync recover` to put {them} back.",
            receipt.path,
        )


def _private_lines(receipt: Receipt) -> set[str]:
    note, lines = parse_note(receipt.path, receipt.text), receipt.text.split("\n")
    hidden = (entry for entry in note.entries if note.private or entry.private)
    return {line for entry in hidden for line in lines[entry.line - 1 : entry.end_line]}
