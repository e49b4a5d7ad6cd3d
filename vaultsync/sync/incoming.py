"""Takes a fetched commit into the vault, unless that would do harm. Callers hold the vault lock."""

from vaultsync import clock
from vaultsync.errors import Problem
from vaultsync.privacy.secrets import find_secrets
from vaultsync.settings.config import Settings
from vaultsync.store import commits, git_locks, packing
from vaultsync.store.advancing import advance
from vaultsync.store.git import GitError
from vaultsync.store.repository import Repository
from vaultsync.sync import deletions
from vaultsync.sync.network import SyncError
from vaultsync.sync.trees import Merger, merged_tree


def take_in(
    repo: Repository,
    settings: Settings,
    tip: str,
    name: str,
    actor: str,
    allow_deletions: bool,
    merger: Merger | None = None,
) -> list[str]:
    """Gives the paths that changed on disk."""
    head = repo.head()
    _require_safe_paths(repo, tip, name)
    new = tip
    if head and not commits.is_ancestor(repo, head, tip):
        tree = merged_tree(repo, settings, head, tip, merger)
        when = clock.now(settings.timezone)
        new = commits.new_commit(repo, tree, [head, tip], f"sync: merge {name}", actor, when)
    if not allow_deletions and (share := deletions.share_wiped(repo, settings, head, new)):
        undo = "undo it on the device that did it, with `git revert`, and sync there"
        raise SyncError(deletions.stopped(f"The changes on {name}", share, undo))
    changed = advance(repo, settings, head, new, checks_out=True)
    packing.pack_if_due(repo)
    return changed


def _require_safe_paths(repo: Repository, tip: str, name: str) -> None:
    """git's own test, which knows the spellings that macOS and Windows take for `.git`."""
    strictly = ("-c", "core.protectHFS=true", "-c", "core.protectNTFS=true")
    with git_locks.scratch(repo) as folder:
        try:
            commits.on_index(repo, folder / "index", *strictly, "read-tree", tip)
        except GitError as error:
            if "invalid path" not in error.reason.lower():
                raise
            message = f"{name} holds a path that leaves the vault or enters .git: {error.reason}."
            remedy = "Nothing was merged. Remove it there, and find out who put it there."
            raise SyncError(Problem("sync", message, remedy)) from error


def rewriting(repo: Repository, seen: str | None, tip: str, name: str) -> list[Problem]:
    """Says so if the remote has dropped commits, which a sync puts back.

    Raises if they hold a secret, since getting rid of it is the likely reason.
    """
    if (
        not seen
        or commits.is_ancestor(repo, seen, tip)
        or not commits.is_ancestor(repo, seen, "HEAD")
    ):
        return []
    log = ("log", "--format=", "--patch", "--unified=0", "--no-color", "--no-ext-diff")
    patch = repo.git.run(*log, "--no-textconv", f"{tip}..{seen}").decode(errors="replace")
    if find_secrets("\n".join(x[1:] for x in patch.split("\n") if x.startswith("+"))):
        message = f"The history of {name} was rewritten, and a sync would put a secret back in it."
        remedy = f"Drop the old commits here too: `git rebase --onto {name} {seen[:12]}`."
        raise SyncError(Problem("rewritten", message, remedy))
    message = f"The history of {name} was rewritten. What it had dropped is merged back in."
    remedy = "To drop commits for good, clone the vault afresh on every device."
    return [Problem("rewritten", message, remedy, level="warning")]
