"""Moves the working files, the index and the branch to a new commit, in that order.

The intent is on disk first and every step can be repeated, so whoever next takes the vault lock
finishes what a killed process began. Callers hold that lock.
"""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from vaultsync.disk.atomic_write import TEMP_PATTERN
from vaultsync.disk.state_files import read_state, write_state
from vaultsync.errors import VaultError
from vaultsync.settings.config import Settings
from vaultsync.store import working_tree
from vaultsync.store.files import blob_id, load_settings
from vaultsync.store.git import git_locks, objects
from vaultsync.store.git.git_locks import ADVANCE_FILE, current_branch, foreign_obstacles
from vaultsync.store.git.objects import Blob
from vaultsync.store.git.runner import GitError
from vaultsync.store.repository import Repository
from vaultsync.store.working_tree import is_reachable
from vaultsync.store.writes import checkout as behind
from vaultsync.store.writes.checkout import Checkout, Wanted
from vaultsync.store.writes.file_merge import merge_file


class BranchMovedError(VaultError):
    """Someone committed with git meanwhile. Nothing was changed, so the work can be redone."""


@dataclass(frozen=True)
class Advance:
    """`checks_out` is false when the new commit was made from the working files."""

    branch: str | None
    old: str | None
    new: str
    checks_out: bool


def advance(
    repo: Repository, settings: Settings, old: str | None, new: str, *, checks_out: bool
) -> list[str]:
    """Gives the paths that changed on disk."""
    step = Advance(current_branch(repo), old, new, checks_out)
    with git_locks.index_locked(repo) as index:
        if repo.head() != old:
            raise BranchMovedError("git keeps moving the branch. Try again when it has finished.")
        _progress_file(repo).unlink(missing_ok=True)
        write_state(repo.state_dir / ADVANCE_FILE, asdict(step))
        return _carry_out(repo, settings, step, index, is_repeat=False)


def finish_advance(repo: Repository) -> None:
    """If it still cannot be done, it stays an obstacle to every commit."""
    step = read_state(repo.state_dir / ADVANCE_FILE, lambda stored: Advance(**stored), None)
    if not step:
        _forget(repo)
        return
    if found := foreign_obstacles(repo):
        raise VaultError(str(found[0]))
    with git_locks.index_locked(repo) as index:
        if step.checks_out:
            _sweep(repo, _wanted(repo, objects.diff_trees(repo, step.old, step.new)))
        if (current_branch(repo), repo.head()) == (step.branch, step.old):
            settings = load_settings(repo.root) if step.checks_out else Settings()
            _carry_out(repo, settings, step, index, is_repeat=True)
        else:
            _forget(repo)


def _carry_out(
    repo: Repository, settings: Settings, step: Advance, index: Path, *, is_repeat: bool
) -> list[str]:
    checkout = None
    try:
        changes = objects.diff_trees(repo, step.old, step.new)
        objects.put_in_index(repo, index, _index_entries(repo, index, changes))
        if step.checks_out:
            with open(_progress_file(repo), "a+b", buffering=0) as progress:
                progress.seek(0)
                done = set(os.fsdecode(progress.read()).split("\0")[:-1])
                wanted = {
                    p: versions for p, versions in _wanted(repo, changes).items() if p not in done
                }
                checkout = Checkout(
                    repo,
                    settings,
                    wanted,
                    lambda path: progress.write(objects.nul_separated([path])),
                )
                checkout.run()
    except (OSError, VaultError):
        if not is_repeat and not (checkout and checkout.changed):
            _forget(repo)
        raise
    if checkout:
        _hide_from_git(repo, index, checkout.behind, _wanted(repo, changes))
    # New entries have no file times yet, and git would read those files at every `status`.
    with suppress(GitError):
        objects.run_on_index(repo, index, "update-index", "-q", "--unmerged", "--refresh")
    git_locks.publish_index(repo, index)
    if checkout:
        behind.save_blocked(repo, checkout.behind)
    if step.new != step.old:
        objects.move_branch(repo, step.old, step.new)
    _forget(repo)
    return sorted(checkout.changed) if checkout else []


def _wanted(repo: Repository, changes: Wanted) -> Wanted:
    waiting = behind.load_blocked(repo)
    current = objects.files_in(repo, repo.head()) if waiting else {}
    late = {
        path: (blocked.base, changes[path][1] if path in changes else current.get(path))
        for path, blocked in waiting.items()
    }
    return {**changes, **late}


def _index_entries(repo: Repository, index: Path, changes: Wanted) -> dict[str, Blob | None]:
    """What a person has staged stays staged, on top of the new commit."""
    staged: dict[str, Blob] = {}
    for record in repo.git.fields("ls-files", "-z", "--stage", env={"GIT_INDEX_FILE": str(index)}):
        details, path = record.split("\t", 1)
        if path in changes:
            mode, name, stage = details.split()
            if stage != "0":
                raise _staged_in_the_way(path)
            staged[path] = Blob(mode, name)
    entries: dict[str, Blob | None] = {}
    for path, (old, new) in changes.items():
        mine = staged.get(path)
        if mine in (old, new, None):
            entries[path] = new
        elif mine and new:
            entries[path] = _staged_on(repo, path, old, mine, new)
    return entries


def _staged_on(repo: Repository, path: str, old: Blob | None, mine: Blob, new: Blob) -> Blob:
    if objects.is_file(mine) and objects.is_file(new):
        base = objects.read_blob(repo, path, old) if old and objects.is_file(old) else None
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
    repo: Repository, index: Path, waiting: Mapping[str, object], wanted: Wanted
) -> None:
    """So that a person's `git commit -a` does not take what is in the way for an edit either."""
    caught_up = behind.load_blocked(repo).keys() - waiting.keys()
    for flag, paths in (("--no-skip-worktree", caught_up), ("--skip-worktree", waiting)):
        if tracked := [path for path in paths if wanted[path][1]]:
            with suppress(GitError):
                mark = ("update-index", flag, "-z", "--stdin")
                objects.run_on_index(repo, index, *mark, stdin=objects.nul_separated(tracked))


def _sweep(repo: Repository, wanted: Wanted) -> None:
    """A spare may hold a save that was displaced just before the crash."""
    known = {blob.id for versions in wanted.values() for blob in versions if blob}
    for folder in _folders(repo, wanted):
        for spare in (repo.root / folder).glob(TEMP_PATTERN):
            if (data := spare.read_bytes()) and blob_id(data) not in known:
                working_tree.keep_for_recovery(repo, os.path.join(folder, "displaced"), data)
            spare.unlink()


def _folders(repo: Repository, paths: Iterable[str]) -> set[str]:
    samples = {os.path.dirname(path): path for path in paths}
    return {folder for folder, path in samples.items() if is_reachable(repo.root, path)}


def _progress_file(repo: Repository) -> Path:
    return repo.state_dir / "advance.done"


def _forget(repo: Repository) -> None:
    (repo.state_dir / ADVANCE_FILE).unlink(missing_ok=True)
    _progress_file(repo).unlink(missing_ok=True)
