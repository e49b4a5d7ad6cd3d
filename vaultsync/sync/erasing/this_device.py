"""Moves this device to a clean history, and deletes the old one.

Every step can be repeated, and nothing is deleted before the last, so the next run finishes what
a killed one began. Callers hold the sync lock and the vault lock.
"""

import os
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

from vaultsync.disk.atomic_write import overwrite, swap_in, temp_file_beside
from vaultsync.disk.state_files import bytes_or_empty
from vaultsync.settings.config import Settings
from vaultsync.store import database, lost_lines
from vaultsync.store.git import git_locks, objects, packing
from vaultsync.store.git.objects import Blob
from vaultsync.store.git.runner import GitError
from vaultsync.store.repository import Repository
from vaultsync.store.working_tree import (
    OutOfReachError,
    WorkingTree,
    changed_paths,
    keep_for_recovery,
    recovery_copies,
)
from vaultsync.store.writes import checkout
from vaultsync.store.writes.advance import advance
from vaultsync.store.writes.pending_writes import clean_pending
from vaultsync.sync.erasing.commits import store_object
from vaultsync.sync.erasing.record import Cleaner
from vaultsync.sync.sync_status import load_sync_state, update_sync_state
from vaultsync.sync.unsent import move_tip

_STASH = "refs/stash"
_TABLES_WITH_HEADS = ("listeners", "said_up_to")
# git leaves old ids, messages and both sides of conflicts in these.
_LEFTOVERS = """
    ORIG_HEAD FETCH_HEAD REBASE_HEAD AUTO_MERGE COMMIT_EDITMSG TAG_EDITMSG MERGE_MSG SQUASH_MSG
""".split()
# Stashes are the entries of one reflog.
_EXPIRY = [
    option
    for name in ("reflogExpire", "reflogExpireUnreachable")
    for option in ("-c", f"gc.{name}=now", "-c", f"gc.{_STASH}.{name}=never")
]


def refs_of(repo: Repository, prefix: str = "refs/") -> dict[str, str]:
    """The id that each ref holds. Symbolic refs follow by themselves."""
    listing = repo.git.line("for-each-ref", "--format=%(refname) %(objectname) %(symref)", prefix)
    rows = (line.rstrip(" ").split(" ") for line in listing.split("\n"))
    return {row[0]: row[1] for row in rows if len(row) == 2}


def tips_of(repo: Repository) -> set[str]:
    """All that keeps a commit in use here: refs, stashes and our own state."""
    state = load_sync_state(repo)
    heads = (database.select(repo, f"SELECT head FROM {table}") for table in _TABLES_WITH_HEADS)
    stored = [state.seen, state.allowed, *(row[0] for rows in heads for row in rows)]
    return {*refs_of(repo).values(), *_stashes(repo), *filter(None, stored)}


def move_to(
    repo: Repository,
    settings: Settings,
    cleaner: Cleaner,
    new_ids: Mapping[str, str],
    heads: tuple[str, str],
) -> list[str]:
    """`heads` are the branch's old and new commit. Returns the paths that changed on disk."""
    changed = _clean_unsaved_work(repo, cleaner)
    changed += advance(repo, settings, *heads, checks_out=True)
    refs = refs_of(repo)
    refs.pop(f"refs/heads/{repo.branch()}", None)
    move_refs(repo, refs, new_ids, cleaner)
    _move_stashes(repo, new_ids, cleaner)
    _move_state(repo, new_ids, cleaner)
    return changed


def move_refs(
    repo: Repository, refs: Mapping[str, str], new_ids: Mapping[str, str], cleaner: Cleaner
) -> None:
    tags = set(_annotated_tags(repo))

    def moved(id: str) -> str:
        if id not in tags:
            return new_ids.get(id, id)
        old = repo.git.run("cat-file", "tag", id)
        header, _, message = old.partition(b"\n\n")
        target = header.split()[1].decode()
        if b"\ntype tag\n" in header:
            tags.add(target)
        header = header.replace(target.encode(), moved(target).encode(), 1)
        if (new := header + b"\n\n" + cleaner.message(message)) == old:
            return id
        unsigned = re.split(rb"(?m)^-----BEGIN \w+ SIGNATURE-----$", new)[0]
        return store_object(repo, "tag", unsigned)

    moves = ((ref, moved(old), old) for ref, old in refs.items())
    update_refs(repo, [f"update {ref} {new} {old}" for ref, new, old in moves if new != old])


def update_refs(repo: Repository, commands: list[str]) -> None:
    lines = "".join(f"{command}\n" for command in commands).encode(errors="surrogateescape")
    if lines:
        with git_locks.claimed(repo, "branch") as claim:
            update = (*objects.DURABLY, "update-ref", "--no-deref", "--stdin")
            repo.git.run(*update, stdin=lines, pass_fds=(claim,))


def delete_old_history(repo: Repository) -> None:
    for name in _LEFTOVERS:
        (repo.git_dir / name).unlink(missing_ok=True)
    for name in ("rr-cache", "lost-found"):
        shutil.rmtree(repo.git_dir / name, ignore_errors=True)
    with git_locks.index_locked(repo) as index:
        # Beside its entries, the index remembers old conflicts and the names of old folders.
        forgetful = ("--clear-resolve-undo", "--no-untracked-cache")
        objects.run_on_index(repo, index, "update-index", *forgetful)
        with suppress(GitError):
            objects.run_on_index(repo, index, "write-tree")
        git_locks.publish_index(repo, index)
    with git_locks.claimed(repo, "branch") as claim:
        repo.git.run(*_EXPIRY, "reflog", "expire", "--all", pass_fds=(claim,))
    packing.delete_unreachable(repo)
    if blocked := checkout.load_blocked(repo):
        for path, entry in blocked.items():
            if entry.base and not repo.git.resolve(f"{entry.base.id}^{{blob}}"):
                blocked[path] = replace(entry, base=None)
        checkout.save_blocked(repo, blocked)


def _annotated_tags(repo: Repository) -> list[str]:
    listing = repo.git.line("for-each-ref", "--format=%(objecttype) %(objectname)")
    return re.findall(r"^tag (\w+)$", listing, re.M)


def _clean_unsaved_work(repo: Repository, cleaner: Cleaner) -> list[str]:
    """Cleans what is staged, held or only on disk, before it gets into the new history."""
    paths, disk, changed = sorted(changed_paths(repo)), WorkingTree(repo.root), []
    for path in paths:
        with suppress(OutOfReachError):
            if (old := disk.read(path)) and (new := cleaner.content(path, old)) != old:
                with temp_file_beside(repo.root / path, new) as temporary:
                    rescue = partial(keep_for_recovery, repo, path)
                    changed += [path] * swap_in(temporary, repo.root / path, old, rescue)
    clean_pending(repo, cleaner.content, even_committed=True)
    with git_locks.index_locked(repo) as index:
        staged, _ = objects.index_entries(repo, index)
        blobs = {p: _clean_blob(repo, cleaner, p, staged[p]) for p in paths if p in staged}
        objects.put_in_index(repo, index, {p: b for p, b in blobs.items() if b != staged[p]})
        git_locks.publish_index(repo, index)
    return changed


def _clean_blob(repo: Repository, cleaner: Cleaner, path: str, blob: Blob) -> Blob:
    old = objects.read_blob(repo, path, blob) if objects.is_file(blob) else b""
    new = cleaner.content(path, old)
    return blob if new == old else objects.write_blob(repo, path, new, blob, old)


def _stashes(repo: Repository) -> dict[str, bytes]:
    """Each stash's id with the rest of its line in the reflog, oldest first."""
    stashes: dict[str, bytes] = {}
    log = bytes_or_empty(repo.common_dir / "logs" / _STASH)
    for id, rest in re.findall(rb"^\w+ (\w+) (.*)$", log, re.M):
        stashes.setdefault(id.decode(), rest)
    return stashes


def _move_stashes(repo: Repository, new_ids: Mapping[str, str], cleaner: Cleaner) -> None:
    """git has no command that replaces a stash in its place, so the reflog is written anew."""
    lines: dict[str, bytes] = {}
    for old, rest in _stashes(repo).items():
        if (new := new_ids.get(old, old)) not in lines:
            who, _, message = rest.partition(b"\t")
            before = next(reversed(lines), "0" * len(new))
            ids = f"{before} {new}".encode()
            lines[new] = b"%b %b\t%b\n" % (ids, who, cleaner.message(message))
    if lines:
        overwrite(repo.common_dir / "logs" / _STASH, b"".join(lines.values()))


def _drop_erased_names(repo: Repository, cleaner: Cleaner) -> None:
    """This device's copies of a note go by its name."""
    lost_lines.delete_receipts_of(repo, lambda path: cleaner.path(path) != path)
    for folder in recovery_copies(repo):
        for file in [file for file in folder.rglob("*") if file.is_file()]:
            if (clean := cleaner.path(path := file.relative_to(folder).as_posix())) != path:
                if clean:
                    overwrite(folder / clean, file.read_bytes())
                file.unlink()
                with suppress(OSError):
                    os.removedirs(file.parent)


def _move_state(repo: Repository, new_ids: Mapping[str, str], cleaner: Cleaner) -> None:
    state = load_sync_state(repo)
    held = {"seen": state.seen or "", "allowed": state.allowed or ""}
    update_sync_state(repo, **{name: new_ids[id] for name, id in held.items() if id in new_ids})
    move_tip(repo, new_ids)
    # Forgetting cleans these copies of notes, but without the key it cannot divide a ciphertext.
    for file in (*repo.state_dir.glob("receipts/*"), *repo.state_dir.glob("recovery/**/*")):
        if (clean := cleaner.with_swaps(data := bytes_or_empty(file))) != data:
            overwrite(file, clean)
    _drop_erased_names(repo, cleaner)
    for table in _TABLES_WITH_HEADS:
        heads = {row[0] for row in database.select(repo, f"SELECT head FROM {table}")}
        for old in heads & new_ids.keys():
            with database.opened(repo) as opened:
                opened.execute(f"UPDATE {table} SET head = ? WHERE head = ?", (new_ids[old], old))
    blocked = {
        path: replace(entry, base=entry.base and _clean_blob(repo, cleaner, path, entry.base))
        for path, entry in checkout.load_blocked(repo).items()
    }
    checkout.save_blocked(repo, blocked)
