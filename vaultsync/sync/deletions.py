"""Tells a change that deletes or empties most of the vault, as a failed mount would."""

from collections.abc import Collection

from vaultsync.errors import Problem
from vaultsync.privacy.audience import is_under
from vaultsync.settings.config import Settings
from vaultsync.store.files import is_note
from vaultsync.store.git import objects
from vaultsync.store.line_diff import ChangedFiles, find_moves, fingerprint
from vaultsync.store.repository import Repository

KIND = "mass-deletion"
ALLOW = "If that is meant, run `vaultsync sync --allow-deletions`."
_FEWEST = 3


def wiped(changed: ChangedFiles, moved: Collection[str]) -> set[str]:
    """The files that were deleted or emptied, rather than moved."""
    return {
        path
        for path, (old, new) in changed.items()
        if old and path not in moved and (not new or (new.is_blank and not old.is_blank))
    }


def share_if_most(
    repo: Repository, settings: Settings, commit: str | None, gone: Collection[str]
) -> str | None:
    """Words such as "40 of 50 notes", if that is over half. An editor's own files do not count.

    Episodes count apart, or their number would hide the loss of every other note.
    """
    if len(gone) < _FEWEST:
        return None
    visible = [path for path in objects.files_in(repo, commit) if "/." not in f"/{path}"]
    folders = settings.layout.episodes, settings.layout.imports
    apart = {path for path in visible if any(is_under(path, folder) for folder in folders)}
    others = [path for path in visible if path not in apart]
    notes, episodes = list(filter(is_note, others)), list(filter(is_note, apart))
    for noun, paths in (("notes", notes), ("files", others), ("episodes", episodes)):
        count = sum(path in gone for path in paths)
        if count >= _FEWEST and 2 * count > len(paths):
            return f"{count:,} of {len(paths):,} {noun}"
    return None


def share_wiped(repo: Repository, settings: Settings, old: str | None, new: str) -> str | None:
    """The same, of what lies between two commits."""
    found = objects.diff_trees(repo, old, new) if old else {}
    if not share_if_most(repo, settings, old, {path for path, (was, _) in found.items() if was}):
        return None
    with objects.blob_reader(repo, ()) as read:
        changed = {
            path: (
                fingerprint(read(path, was)) if was and objects.is_file(was) else None,
                fingerprint(read(path, now)) if now and objects.is_file(now) else None,
            )
            for path, (was, now) in found.items()
        }
    return share_if_most(repo, settings, old, wiped(changed, find_moves(changed)))


def stopped(what: str, share: str, otherwise: str) -> Problem:
    message = f"{what} would delete or empty {share}, so sync has stopped."
    return Problem(KIND, message, f"{ALLOW} If not, {otherwise}.")
