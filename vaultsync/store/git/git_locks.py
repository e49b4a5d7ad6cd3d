"""git's lock files, and the states of a repository in which vaultsync must not commit.

A lock file outlives a killed process. So vaultsync signs the index lock, and leaves a claim file
while git locks refs for it. It can then clear its own leftovers and never touch a person's.
"""

import fcntl
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from vaultsync.disk.atomic_write import overwrite
from vaultsync.errors import Problem
from vaultsync.store.git.runner import GitError
from vaultsync.store.repository import Repository

Work = Literal["branch", "remote"]

# This state file exists while a sync moves the files and the branch to a new commit.
ADVANCE_FILE = "advance.json"
_SIGNATURE = b"Held by vaultsync. If none is running, `vaultsync recover` clears this.\n"
# A git command at work, such as an editor's `git status`, holds its lock for less than this.
_PASSING_SECONDS = 0.5
_ORPHAN_SECONDS = 10
_UNFINISHED = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


def obstacles(repo: Repository) -> list[Problem]:
    """Returns everything that is in the way of a commit."""
    problems = foreign_obstacles(repo)
    if (repo.state_dir / ADVANCE_FILE).exists():
        message = "A sync has not finished bringing the files and the branch up to date."
        remedy = "The next write finishes it, as does `vaultsync sync`."
        problems.append(Problem("unfinished-sync", message, remedy, level="warning"))
    return problems


def foreign_obstacles(repo: Repository) -> list[Problem]:
    """Returns the obstacles that a person, or another program, has to clear."""
    branch = repo.branch()
    locks = [repo.git_dir / "index.lock", repo.git_dir / "HEAD.lock"]
    if branch:
        locks.append(repo.common_dir / "refs" / "heads" / f"{branch}.lock")
    problems = [
        Problem(
            "git-lock",
            f"git's lock file {os.path.relpath(lock, repo.root)} is in the way of commits.",
            "If no git command is running, delete that file.",
        )
        for lock in locks
        if not _is_signed(lock) and _persists(lock)
    ]
    if work := next((w for name, w in _UNFINISHED.items() if (repo.git_dir / name).exists()), None):
        remedy = f"Finish it with `git {work} --continue`, or run `git {work} --abort`."
        problems.append(Problem("git-busy", f"A git {work} is in progress.", remedy))
    elif not branch:
        message = "git is not on a branch, so a commit would be left behind."
        problems.append(Problem("git-busy", message, "Go back to one with `git switch BRANCH`."))
    return problems


def _persists(lock: Path) -> bool:
    """Waits out a lock that a passing git command holds, and returns whether it is still there."""
    try:
        while abs(time.time() - lock.stat().st_mtime) < _PASSING_SECONDS:
            time.sleep(0.02)
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


def _is_signed(lock: Path) -> bool:
    try:
        with open(lock, "rb") as file:
            return file.read(len(_SIGNATURE) + 1) == _SIGNATURE
    except OSError:
        return False


@contextmanager
def scratch_folder(repo: Repository) -> Iterator[Path]:
    """Yields a new folder each time, since a killed vaultsync's git may still use the last one."""
    folder = repo.state_dir / "scratch" / os.urandom(6).hex()
    with failing_as_git(repo):
        folder.mkdir(mode=0o700, parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def index_locked(repo: Repository) -> Iterator[Path]:
    """Holds git's index lock, and yields a copy of the index to change and `publish_index`."""
    lock, index = repo.git_dir / "index.lock", repo.git_dir / "index"
    with scratch_folder(repo) as folder:
        with failing_as_git(repo):
            _sign(repo, lock)
        try:
            with failing_as_git(repo), suppress(FileNotFoundError):
                # copy2 keeps the file's time, from which git tells which entries to distrust.
                shutil.copy2(index, folder / "index")
            yield folder / "index"
        finally:
            if _is_signed(lock):
                lock.unlink()


def publish_index(repo: Repository, copy: Path) -> None:
    with failing_as_git(repo):
        copy.replace(repo.git_dir / "index")


def _sign(repo: Repository, lock: Path) -> None:
    signature = repo.state_dir / "signature"
    if not _is_signed(signature):
        overwrite(signature, _SIGNATURE)
    # Waits out a passing git. A lock that stays makes both attempts below fail.
    _persists(lock)
    try:
        # A link appears with its content, so there is no moment at which the lock is unsigned.
        os.link(signature, lock)
    except OSError:
        with open(lock, "xb", buffering=0) as file:
            try:
                file.write(_SIGNATURE)
            except OSError:
                lock.unlink()
                raise


@contextmanager
def claimed(repo: Repository, work: Work) -> Iterator[int]:
    """Records that git is about to lock refs for vaultsync, and yields the claim's descriptor.

    If a git that inherits the descriptor outlives this process, `clear_claim` waits for it.
    """
    claim = _claim_file(repo, work)
    with failing_as_git(repo):
        claim.unlink(missing_ok=True)
        descriptor = os.open(claim, os.O_CREAT | os.O_WRONLY, 0o666)
    was_killed = False
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield descriptor
    except GitError as error:
        was_killed = error.was_killed
        raise
    finally:
        os.close(descriptor)
        if was_killed:
            clear_claim(repo, work)
        claim.unlink(missing_ok=True)


def has_leftovers(repo: Repository) -> bool:
    return _claim_file(repo, "branch").exists() or _is_signed(repo.git_dir / "index.lock")


def clear_leftovers(repo: Repository) -> None:
    """Clears what a dead process left. The caller has just taken the vault lock."""
    clear_claim(repo, "branch")
    if _is_signed(lock := repo.git_dir / "index.lock"):
        lock.unlink()
    for folder in repo.state_dir.glob("scratch/*"):
        shutil.rmtree(folder, ignore_errors=True)


def clear_claim(repo: Repository, work: Work) -> None:
    """If a claim was never given up, removes the git locks that appeared after it."""
    claim = _claim_file(repo, work)
    with suppress(FileNotFoundError), open(claim, "rb") as file:
        deadline = time.monotonic() + _ORPHAN_SECONDS
        while time.monotonic() < deadline:
            with suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                break
            time.sleep(0.01)
        since = os.fstat(file.fileno()).st_mtime_ns
        for lock in _locks_of(repo, work):
            with suppress(FileNotFoundError):
                if lock.stat().st_mtime_ns >= since and _persists(lock):
                    lock.unlink()
        claim.unlink()


def _claim_file(repo: Repository, work: Work) -> Path:
    return repo.state_dir / f"{work}.claim"


def _locks_of(repo: Repository, work: Work) -> list[Path]:
    common = repo.common_dir
    shared = [common / "packed-refs.lock", common / "reftable" / "tables.list.lock"]
    if work == "branch":
        return [repo.git_dir / "HEAD.lock", *shared, *(common / "refs").rglob("*.lock")]
    tracking = (common / "refs" / "remotes").rglob("*.lock")
    return [common / "config.lock", common / "shallow.lock", *shared, *tracking]


@contextmanager
def failing_as_git(repo: Repository) -> Iterator[None]:
    """Raises an OSError as a GitError, which holds a commit back instead of failing the write."""
    try:
        yield
    except OSError as error:
        reason = f"fatal: {error.filename or repo.git_dir}: {error.strerror}"
        raise GitError(repo.root, os.fsencode(reason)) from error
