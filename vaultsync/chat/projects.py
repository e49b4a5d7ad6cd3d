"""Which project a working folder belongs to. Hooks ask on every message, so no process is run."""

import os
from contextlib import suppress
from pathlib import Path


def project_of(folder: str, start: str = "") -> str:
    """Returns the name of the folder's repository, also from a worktree.

    Outside a repository it is the name of the folder where the work had its `start`, if this one
    lies in that, or else its own. The home folder is no project.
    """
    if not os.path.isabs(folder):
        return ""
    place, home = Path(os.path.normpath(folder)), Path(os.path.expanduser("~"))
    if top := repository_of(folder):
        return main_checkout(top).name.removesuffix(".git")
    place = Path(start) if start and place.is_relative_to(start) else place
    return "" if place == home else place.name


def repository_project(folder: str) -> str:
    """For a host that is not only for coding. In a plain folder, such as Documents, it chats."""
    return project_of(folder) if repository_of(folder) else ""


def repository_of(folder: str) -> Path | None:
    """The top of a working folder's repository. A home folder that is kept in git is none."""
    top = repository_around(Path(os.path.normpath(folder))) if os.path.isabs(folder) else None
    return None if top == Path(os.path.expanduser("~")) else top


def repository_around(folder: Path) -> Path | None:
    return next((top for top in (folder, *folder.parents) if os.path.exists(top / ".git")), None)


def main_checkout(top: Path) -> Path:
    """The checkout that the worktree `top` belongs to, or `top` itself if it is no worktree."""
    with suppress(OSError):
        link = os.fsdecode((top / ".git").read_bytes()).removeprefix("gitdir: ")
        if "/worktrees/" in link:
            common = link.rpartition("/worktrees/")[0].removesuffix("/.git")
            return Path(os.path.normpath(top / common))
    return top
