"""Detects a change that deletes or empties most of the vault, as a failed mount would."""

from collections.abc import Collection

from vaultsync.errors import Problem
from vaultsync.privacy.audience import is_under
from vaultsync.settings.config import Settings
from vaultsync.store.files import is_note
from vaultsync.store.git.objects import blob_fingerprint, blob_reader, diff_trees, files_in
from vaultsync.store.line_diff import ChangedFiles, find_moves
from vaultsync.store.repository import Repository

MASS_DELETION = "mass-deletion"
_FEWEST = 3


def wiped_paths(changed: ChangedFiles, moved: Collection[str]) -> set[str]:
    """Returns the files that were deleted or emptied, rather than moved."""
    return {
        path
        for path, (old, new) in changed.items()
        if old and path not in moved and (not new or (new.is_blank and not old.is_blank))
    }


def mass_deletion_size(
    repo: Repository, settings: Settings, commit: str | None, gone: Collection[str]
) -> str | None:
    """Returns words such as "40 of 50 notes", if over half is gone. Hidden files do not count.

    Episodes count apart, or their number would hide the loss of every other note.
    """
    if len(gone) < _FEWEST:
        return None
    visible = [path for path in files_in(repo, commit) if "/." not in f"/{path}"]
    folders = settings.layout.episodes, settings.layout.imports
    apart = {path for path in visible if any(is_under(path, folder) for folder in folders)}
    others = [path for path in visible if path not in apart]
    notes, episodes = list(filter(is_note, others)), list(filter(is_note, apart))
    for noun, paths in (("notes", notes), ("files", others), ("episodes", episodes)):
        count = sum(path in gone for path in paths)
        if count >= _FEWEST and 2 * count > len(paths):
            return f"{count:,} of {len(paths):,} {noun}"
    return None


def mass_deletion_between(
    repo: Repository, settings: Settings, old: str | None, new: str
) -> str | None:
    """Like `mass_deletion_size`, for the difference between two commits."""
    diff = diff_trees(repo, old, new) if old else {}
    # No file is read unless enough of them have changed at all.
    if not mass_deletion_size(repo, settings, old, {p for p, (was, _) in diff.items() if was}):
        return None
    with blob_reader(repo, ()) as read:
        changed = {
            path: (blob_fingerprint(read, path, was), blob_fingerprint(read, path, now))
            for path, (was, now) in diff.items()
        }
    return mass_deletion_size(repo, settings, old, wiped_paths(changed, find_moves(changed)))


def mass_deletion_problem(what: str, size: str, otherwise: str) -> Problem:
    message = f"{what} would delete or empty {size}, so sync has stopped."
    remedy = f"If that is meant, run `vaultsync sync --allow-deletions`. If not, {otherwise}."
    return Problem(MASS_DELETION, message, remedy)
