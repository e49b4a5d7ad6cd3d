"""Moves the working files, the index and the branch to a new commit, in that order.

The intent is on disk first and every step can be repeated, so whoever next takes the vault lock
finishes what a killed process began. Callers hold that lock.
"""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from vaultsync.disk.state_files import read_state, write_state
from vaultsync.errors import VaultError
from vaultsync.settings.config import Settings
from vaultsync.store.files import load_settings
from vaultsync.store.git import objects
from vaultsync.store.git.git_locks import (
    ADVANCE_FILE,
    foreign_obstacles,
    index_locked,
    publish_index,
)
from vaultsync.store.git.objects import Blob, nul_separated
from vaultsync.store.git.runner import GitError
from vaultsync.store.repository import Repository
from vaultsync.store.working_tree import is_reachable, remove_temp_files
from vaultsync.store.writes.checkout import Checkout, Wanted, load_blocked, save_blocked
from vaultsync.store.writes.file_merge import merge_file

# It lists the paths that the checkout has finished.
_PROGRESS_FILE = "advance.done"
_REFRESH_ALL = ("update-index", "-q", "--unmerged", "--refresh")


class BranchMovedError(VaultError):
    """Someone committed with git meanwhile. Nothing was changed, so the work can be redone."""


@dataclass(frozen=True)
class Advance:
    """A planned move of `branch` from the commit `old` to `new`.

    `checks_out` is false when the new commit was made from the working files.
    """

    branch: str | None
    old: str | None
    new: str
    checks_out: bool


def advance(
    repo: Repository,
    settings: Settings,
    old: str | None,
    new: str,
    *,
    checks_out: bool,
    among: Collection[str] = (),
) -> list[str]:
    """Returns the paths that changed on disk. With `among`, git looks at no other file."""
    intent = Advance(repo.branch(), old, new, checks_out)
    with index_locked(repo) as index:
        if repo.head() != old:
            raise BranchMovedError("git keeps moving the branch. Try again when it has finished.")
        (repo.state_dir / _PROGRESS_FILE).unlink(missing_ok=True)
        write_state(repo.state_dir / ADVANCE_FILE, asdict(intent))
        return _carry_out(repo, settings, intent, index, among, is_repeat=False)


def finish_advance(repo: Repository) -> None:
    """Finishes an advance that was cut short. Until that works, it blocks every commit."""
    intent = read_state(repo.state_dir / ADVANCE_FILE, lambda stored: Advance(**stored), None)
    if not intent:
        _drop_intent(repo)
        return
    if problems := foreign_obstacles(repo):
        raise VaultError(str(problems[0]))
    with index_locked(repo) as index:
        if intent.checks_out:
            _remove_temp_files(
                repo, _wanted(repo, objects.diff_trees(repo, intent.old, intent.new))
            )
        if (repo.branch(), repo.head()) == (intent.branch, intent.old):
            settings = load_settings(repo.root) if intent.checks_out else Settings()
            _carry_out(repo, settings, intent, index, (), is_repeat=True)
        else:
            _drop_intent(repo)


def _carry_out(
    repo: Repository,
    settings: Settings,
    intent: Advance,
    index: Path,
    among: Collection[str],
    *,
    is_repeat: bool,
) -> list[str]:
    checkout = None
    try:
        changes = objects.diff_trees(repo, intent.old, intent.new)
        objects.put_in_index(repo, index, _new_index_entries(repo, index, changes))
        if intent.checks_out:
            with open(repo.state_dir / _PROGRESS_FILE, "a+b", buffering=0) as log:
                log.seek(0)
                finished = set(os.fsdecode(log.read()).split("\0")[:-1])
                todo = {p: pair for p, pair in _wanted(repo, changes).items() if p not in finished}
                checkout = Checkout(repo, settings, todo, lambda p: log.write(nul_separated([p])))
                checkout.run()
    except (OSError, VaultError):
        if not is_repeat and not (checkout and checkout.changed):
            _drop_intent(repo)
        raise
    if checkout:
        _hide_from_git(repo, index, checkout.blocked, _wanted(repo, changes))
    # New entries have no file times yet, and git would read those files at every `status`.
    named = objects.pathspec(among)
    refresh = ("add", "--refresh", "--", *named) if named else _REFRESH_ALL
    with suppress(GitError):
        objects.run_on_index(repo, index, *refresh)
    publish_index(repo, index)
    if checkout:
        save_blocked(repo, checkout.blocked)
    if intent.new != intent.old:
        objects.move_branch(repo, intent.old, intent.new)
    _drop_intent(repo)
    return sorted(checkout.changed) if checkout else []


def _wanted(repo: Repository, changes: Wanted) -> Wanted:
    """Adds to the changes the paths at which an earlier checkout was blocked."""
    waiting = load_blocked(repo)
    current = objects.files_in(repo, repo.head()) if waiting else {}
    late = {
        path: (blocked.base, changes[path][1] if path in changes else current.get(path))
        for path, blocked in waiting.items()
    }
    return {**changes, **late}


def _new_index_entries(repo: Repository, index: Path, changes: Wanted) -> dict[str, Blob | None]:
    """Returns the index's changes. What a person has staged stays staged, on top of them."""
    staged, unmerged = objects.index_entries(repo, index, *objects.pathspec(changes))
    if conflicts := unmerged & changes.keys():
        raise _staged_in_the_way(min(conflicts))
    entries: dict[str, Blob | None] = {}
    for path, (old, new) in changes.items():
        mine = staged.get(path)
        if mine in (old, new, None):
            entries[path] = new
        elif mine and new:
            entries[path] = _merge_staged(repo, path, old, mine, new)
    return entries


def _merge_staged(repo: Repository, path: str, old: Blob | None, mine: Blob, new: Blob) -> Blob:
    if objects.is_file(mine) and objects.is_file(new):
        base = objects.read_blob(repo, path, old) if objects.is_file(old) else None
        ours, theirs = (objects.read_blob(repo, path, blob) for blob in (mine, new))
        if (data := merge_file(repo, path, base, ours, theirs)) is not None:
            return objects.write_blob(repo, path, data, mine, ours)
    raise _staged_in_the_way(path)


def _staged_in_the_way(path: str) -> VaultError:
    return VaultError(
        f"{path} was changed on another device, and has a staged change or a git conflict here. "
        "Commit it or unstage it with git, then sync again."
    )


def _hide_from_git(
    repo: Repository, index: Path, blocked: Mapping[str, object], wanted: Wanted
) -> None:
    """Marks blocked paths skip-worktree, so that `git commit -a` does not take them for edits."""
    caught_up = load_blocked(repo).keys() - blocked.keys()
    for flag, paths in (("--no-skip-worktree", caught_up), ("--skip-worktree", blocked)):
        if tracked := [path for path in paths if wanted[path][1]]:
            with suppress(GitError):
                mark = ("update-index", flag, "-z", "--stdin")
                objects.run_on_index(repo, index, *mark, stdin=nul_separated(tracked))


def _remove_temp_files(repo: Repository, wanted: Wanted) -> None:
    known = {blob.id for versions in wanted.values() for blob in versions if blob}
    for folder, path in {os.path.dirname(path): path for path in wanted}.items():
        if is_reachable(repo.root, path):
            remove_temp_files(repo, os.path.join(folder, "displaced"), known)


def _drop_intent(repo: Repository) -> None:
    (repo.state_dir / ADVANCE_FILE).unlink(missing_ok=True)
    (repo.state_dir / _PROGRESS_FILE).unlink(missing_ok=True)
