"""The part of a transaction that moves and removes notes. Callers hold the vault lock."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress

from vaultsync.disk.atomic_write import SPARE_PATTERN
from vaultsync.errors import VaultError
from vaultsync.notes.parse import parse_note
from vaultsync.privacy.audience import Audience
from vaultsync.settings.config import Settings
from vaultsync.store import commits, recovery
from vaultsync.store.files import is_note, read_bytes, text_of
from vaultsync.store.journal import Draft
from vaultsync.store.repository import Repository

# No version of a note is a lone NUL, so in a draft's `others` it can lead to the new path.
_LEAVES = b"\0"


def is_departure(draft: Draft) -> bool:
    """Does the draft take its note away, rather than edit it?"""
    return _LEAVES in dict(draft.others)


def destinations(drafts: tuple[Draft, ...] | list[Draft]) -> dict[str, str]:
    """The old path of each note that the drafts move, by its new path."""
    leaving = ((dict(draft.others).get(_LEAVES), draft.path) for draft in drafts)
    return {os.fsdecode(new): old for new, old in leaving if new}


def drafted(
    repo: Repository,
    settings: Settings,
    audience: Audience,
    moves: Mapping[str, str],
    removals: Mapping[str, str],
) -> Iterator[Draft]:
    """A move is two drafts: the arrival, then the departure."""
    for path, new_path in moves.items():
        data = _read(repo, path, audience)
        if read_bytes(repo.root, new_path) is not None:
            raise VaultError(f"{new_path} exists, so {path} was not moved. Choose another name.")
        shared, marked = Audience.named("shared", settings), _is_marked(path, data)
        if shared.sees(new_path, marked) and not shared.sees(path):
            raise VaultError(
                f"{path} is private, and at {new_path} it would not be. "
                "Give it `private: true` first, or move it by hand."
            )
        yield Draft(new_path, None, data)
        yield Draft(path, data, b"", ((_LEAVES, os.fsencode(new_path)),))
    for path, expected in removals.items():
        if text_of(path, data := _read(repo, path, audience)) != expected:
            raise _changed(path)
        yield Draft(path, data, b"", ((_LEAVES, b""),))


def _is_marked(path: str, data: bytes) -> bool:
    return parse_note(path, text_of(path, data)).private


def _read(repo: Repository, path: str, audience: Audience) -> bytes:
    data = read_bytes(repo.root, path)
    if data is not None and not audience.is_owner:
        note = parse_note(path, text_of(path, data))
        if note.private or any(entry.private for entry in note.entries):
            raise VaultError(
                f"The {audience.name} audience may not change {path}. Write as the owner."
            )
    if data is None or not is_note(path):
        raise VaultError(f"There is no note {path}. Check its path.")
    if not os.access(repo.root / path, os.W_OK):
        raise VaultError(f"{path} is read-only. Make it writable, then try again.")
    return data


def _changed(path: str) -> VaultError:
    return VaultError(f"{path} has just changed, so it was left where it is. Try again.")


def carry_out(repo: Repository, drafts: list[Draft], saved: list[Draft]) -> None:
    """Adds each draft to `saved` once its file has arrived or gone."""
    moved_to = {old: new for new, old in destinations(drafts).items()}
    for draft in filter(is_departure, drafts):
        if new_path := moved_to.get(draft.path):
            _move(repo, draft.path, new_path)
            saved += [other for other in drafts if other.path == new_path]
        else:
            _remove(repo, draft.path, draft.before or b"")
        saved.append(draft)


def _move(repo: Repository, path: str, new_path: str) -> None:
    """The file itself moves, so a save that comes at the last moment goes with it."""
    old, new = repo.root / path, repo.root / new_path
    new.parent.mkdir(parents=True, exist_ok=True)
    # A rename overwrites, so the name is claimed first.
    new.touch(exist_ok=False)
    try:
        old.replace(new)
    except OSError:
        with suppress(OSError):
            if not new.stat().st_size:
                new.unlink()
        raise


def _remove(repo: Repository, path: str, expected: bytes) -> None:
    state = commits.tracked(repo, [path])
    blobs = (state.committed.get(path), state.staged.get(path))
    committed, staged = (blob and commits.checked_out(repo, path, blob, expected) for blob in blobs)
    for data in {expected, staged} - {committed}:
        if data:
            recovery.keep(repo, path, data)
    file = repo.root / path
    spare = file.with_name(SPARE_PATTERN.replace("*", os.urandom(6).hex()))
    file.rename(spare)
    if (found := spare.read_bytes()) != expected:
        # An editor saved it after it was read, so it goes back.
        recovery.keep(repo, path, found)
        if not file.exists():
            spare.rename(file)
        spare.unlink(missing_ok=True)
        raise _changed(path)
    spare.unlink()
