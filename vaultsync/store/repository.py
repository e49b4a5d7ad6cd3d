"""Where a vault and its git folder are."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from vaultsync.disk.spelling import folder_as_spelled
from vaultsync.errors import VaultError, os_errors_explained
from vaultsync.resources import SETTINGS_FILE

if TYPE_CHECKING:
    from vaultsync.store.git.runner import Git


_ON_BRANCH = "ref: refs/heads/"


class Repository:
    """A vault's folders and its git. Opening one starts no process and creates nothing."""

    def __init__(self, root: Path, *, needs_settings: bool = True) -> None:
        self.root = folder_as_spelled(Path(os.path.realpath(os.path.expanduser(root))))
        remedy = f"Run `vaultsync init {self.root}`"
        with os_errors_explained():
            if not self.root.is_dir():
                raise VaultError(f"There is no folder {self.root}. {remedy} to start a vault.")
            if needs_settings and not os.path.lexists(self.root / SETTINGS_FILE):
                raise VaultError(
                    f"{self.root} is not a vault: it has no {SETTINGS_FILE}. {remedy} to adopt it, "
                    "or to bring back settings that were lost."
                )
            if not (dot_git := self.root / ".git").exists():
                raise VaultError(f"{self.root} is not a git repository. {remedy} to make it one.")
            self.git_dir = _pointed_at(dot_git) if dot_git.is_file() else dot_git
            if not os.path.lexists(self.git_dir / "HEAD"):
                raise VaultError(
                    f"The git folder of {self.root} is missing or damaged. Put it back from a "
                    f"copy, or move {dot_git} away and run `vaultsync init` to start a new history."
                )
        self.cache_dir = self.git_dir / "vaultsync" / "cache"
        self.task_cache_dir = self.cache_dir / "tasks"
        self.state_dir = self.git_dir / "vaultsync" / "state"
        self.agent_dir = self.state_dir / "agent"
        self.standby_dir = self.state_dir / "standby"

    @property
    def common_dir(self) -> Path:
        """The folder of refs and objects: the git folder itself, except in a linked worktree."""
        pointer = self.git_dir / "commondir"
        return _pointed_at(pointer) if pointer.exists() else self.git_dir

    @cached_property
    def git(self) -> "Git":
        from vaultsync.store.git.runner import Git

        # Naming GIT_DIR skips git's check of who owns a repository, so ask for that check.
        if {self.root.stat().st_uid, self.git_dir.stat().st_uid} != {os.geteuid()}:
            Git(self.root, {}).run("rev-parse", "--git-dir")
        places = {
            "GIT_DIR": str(self.git_dir),
            "GIT_WORK_TREE": str(self.root),
            "GIT_INDEX_FILE": str(self.git_dir / "index"),
        }
        return Git(self.root, places)

    def head(self) -> str | None:
        """The current commit, or None before the first one."""
        return self.git.resolve("HEAD")

    def branch(self) -> str | None:
        """The current branch, or None when HEAD is detached."""
        head = os.fsdecode((self.git_dir / "HEAD").read_bytes()).strip()
        if head == f"{_ON_BRANCH}.invalid":
            # With the reftable format, the file is only a stub.
            head = "ref: " + self.git.line("symbolic-ref", "-q", "HEAD", ok=(0, 1))
        return head.removeprefix(_ON_BRANCH) if head.startswith(_ON_BRANCH) else None


def find_root(start: Path) -> Path:
    start = Path(os.path.realpath(start))
    for folder in (start, *start.parents):
        if os.path.lexists(folder / SETTINGS_FILE):
            return folder
    raise VaultError(
        f"{start} is not inside a vault. Name one with -C or VAULTSYNC_VAULT, "
        "or run `vaultsync init` to make one."
    )


def _pointed_at(pointer: Path) -> Path:
    target = os.fsdecode(pointer.read_bytes()).removeprefix("gitdir: ").rstrip("\r\n")
    return Path(os.path.normpath(pointer.parent / target))
