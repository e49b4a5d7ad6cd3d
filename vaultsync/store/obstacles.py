"""States of a repository in which vaultsync must not commit."""

import os

from vaultsync.errors import Problem
from vaultsync.store.git_locks import is_signed, stays
from vaultsync.store.repository import Repository

ADVANCE_FILE = "advance.json"

_UNFINISHED = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


def branch(repo: Repository) -> str | None:
    """None when HEAD is detached."""
    head = os.fsdecode((repo.git_dir / "HEAD").read_bytes()).strip()
    if head == "ref: refs/heads/.invalid":
        # With the reftable format, the file is only a stub.
        head = "ref: " + repo.git.line("symbolic-ref", "-q", "HEAD", ok=(0, 1))
    return head.removeprefix("ref: refs/heads/") if head.startswith("ref: refs/heads/") else None


def obstacles(repo: Repository) -> list[Problem]:
    found = foreign_obstacles(repo)
    if (repo.state_dir / ADVANCE_FILE).exists():
        message = "A sync has not finished bringing the files and the branch up to date."
        remedy = "The next write finishes it, as does `vaultsync sync`."
        found.append(Problem("unfinished-sync", message, remedy, level="warning"))
    return found


def foreign_obstacles(repo: Repository) -> list[Problem]:
    """Those that a person, or another program, has to clear."""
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
        if not is_signed(lock) and stays(lock)
    ]
    work = next((w for name, w in _UNFINISHED.items() if (repo.git_dir / name).exists()), None)
    if work:
        remedy = f"Finish it with `git {work} --continue`, or run `git {work} --abort`."
        found.append(Problem("git-busy", f"A git {work} is in progress.", remedy))
    elif not current:
        message = "git is not on a branch, so a commit would be left behind."
        found.append(Problem("git-busy", message, "Go back to one with `git switch BRANCH`."))
    return found
