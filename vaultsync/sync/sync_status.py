"""What this device remembers between syncs, and what `status` says about edits and syncing."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from vaultsync.disk.state_files import read_state, write_state
from vaultsync.errors import Problem
from vaultsync.privacy.audience import Audience
from vaultsync.settings.config import Settings
from vaultsync.store.git.excludes import tracked_silverbullet_files
from vaultsync.store.git.git_locks import obstacles
from vaultsync.store.repository import Repository
from vaultsync.store.status.store_status import may_see
from vaultsync.store.writes import checkout
from vaultsync.sync.erasing import erase_state
from vaultsync.sync.survey import NOT_FOLLOWED, survey

_MOVE_IT = "To get that version, move what is in its way and sync."
_REASONS = {
    "link": ("it is a symbolic link, or lies behind one", "Replace the link with the real thing."),
    "nested": ("it lies in another git repository", _MOVE_IT),
    "clash": ("a file or folder of that name is in the way", _MOVE_IT),
    "name": ("this file system cannot hold its name", "Rename it on another device."),
    "read-only": ("the file here is read-only", "Make it writable and sync."),
    "ignored": ("the file here is ignored or local-only", _MOVE_IT),
    "changed": ("the file here keeps changing", "The next sync tries again."),
}


@dataclass(frozen=True)
class SyncState:
    """`seen` is the remote's last known tip. `allowed` is a commit whose deletions were meant.

    `branch` is the remote's branch that was seen, and `place` stands for the remote's address.
    """

    failures: tuple[Problem, ...] = ()
    seen: str | None = None
    allowed: str | None = None
    branch: str = ""
    place: str = ""


def load_sync_state(repo: Repository) -> SyncState:
    return read_state(repo.state_dir / "sync.json", _parse, SyncState())


def _parse(stored: Any) -> SyncState:
    return SyncState(
        **stored | {"failures": tuple(Problem(**fields) for fields in stored["failures"])}
    )


def update_sync_state(repo: Repository, **fields: Any) -> None:
    old = load_sync_state(repo)
    if (new := replace(old, **fields)) != old:
        write_state(repo.state_dir / "sync.json", asdict(new))


def problems(repo: Repository, settings: Settings, audience: Audience) -> list[Problem]:
    """Uses no network, and changes nothing."""
    failures = [*load_sync_state(repo).failures, *erase_state.problems(repo)]
    # The index reports links. While git is busy, what is staged is git's own doing.
    surveyed = [] if obstacles(repo) else survey(repo, settings).problems
    edits = [edit for edit in (*surveyed, *blocked_problems(repo)) if edit.kind != NOT_FOLLOWED]
    if audience.is_owner:
        return [*failures, *edits, *tracked_silverbullet_files(repo)]
    # git's words may name any path, and counts tell of private notes.
    failed = Problem("sync", "The last sync failed.", "The owner's `status` has the cause.")
    nameless = "A large deletion has stopped the sync."
    return [
        *([failed] if failures else []),
        *(replace(edit, message=nameless) for edit in edits if not edit.path),
        *(edit for edit in edits if edit.path and may_see(repo, audience, edit.path)),
    ]


def blocked_problems(repo: Repository) -> list[Problem]:
    """Leaves out an editor's own files, which are expected to differ between devices."""
    return [
        Problem(
            "not-received",
            f"Another device's version is in git but not on disk: {_REASONS[blocked.reason][0]}.",
            _REASONS[blocked.reason][1],
            path,
            level="warning" if blocked.reason in ("link", "ignored") else "error",
        )
        for path, blocked in sorted(checkout.load_blocked(repo).items())
        if blocked.reason in _REASONS
    ]
