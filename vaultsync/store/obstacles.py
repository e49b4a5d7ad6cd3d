"""States of a repository in which vaultsync must not commit."""

import os
import time
from pathlib import Path

from vaultsync.errors import Problem
from vaultsync.store.repository import Repository

_UNFINISHED = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}
# A git command at work, such as an editor's `git status`, holds its lock for less than this.
_PASSING_SECONDS = 0.5


def branch(repo: Repository) -> str | None:
    """None when HEAD is detached."""
    head = os.fsdecode((repo.git_dir / "HEAD").read_bytes()).strip()
    if head == "ref: refs/heads/.invalid":
        # With the reftable format, the file is only a stub.
        head = "ref: " + repo.git.line("symbolic-ref", "-q", "HEAD", ok=(0, 1))
    return head.removeprefix("ref: refs/heads/") if head.startswith("ref: refs/heads/") else None


def obstacles(repo: Repository) -> list[Problem]:
    current = branch(repo)
    locks = [repo.git_dir / "index.lock", repo.git_dir / "HEAD.lock"]
    if current:
        locks.append(repo.common_dir / "refs" / "heads" / f"{current}.lock")
    found = [
        Problem(
            "git-lock",
            f"git's lock file {os.path.relpath(lock, repo.root)} is in the way of commits.",
            "If no git command is running, delete that file.",
        )
        for lock in locks
        if _stays(lock)
    ]
    work = next((w for name, w in _UNFINISHED.items() if (repo.git_dir / name).exists()), None)
    if work:
        remedy = f"Finish it with `git {work} --continue`, or run `git {work} --abort`."
        found.append(Problem("git-busy", f"A git {work} is in progress.", remedy))
    elif not current:
        message = "git is not on a branch, so a commit would be left behind."
        found.append(Problem("git-busy", message, "Go back to one with `git switch BRANCH`."))
    return found


def _stays(lock: Path) -> bool:
    try:
        while abs(time.time() - lock.stat().st_mtime) < _PASSING_SECONDS:
            time.sleep(0.02)
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True
