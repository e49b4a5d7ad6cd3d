"""The part of a write that changes, moves and removes files. Callers hold the vault lock."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial

from vaultsync.disk.atomic_write import remove_if_unchanged, swap_in, temp_file_beside
from vaultsync.errors import VaultError
from vaultsync.notes.encoding import line_changes
from vaultsync.notes.parse import parse_note
from vaultsync.privacy.audience import Audience
from vaultsync.rules.local_only import is_local_only
from vaultsync.settings.config import Settings
from vaultsync.store.files import is_note, read_bytes, text_of, text_or_empty
from vaultsync.store.git import objects
from vaultsync.store.git.excludes import exclude_local_only
from vaultsync.store.repository import Repository
from vaultsync.store.working_tree import keep_for_recovery
from vaultsync.store.writes.pending_writes import (
    DEPARTURE,
    FileDraft,
    PendingWrite,
    destinations,
    save_pending,
)

Check = Callable[[list[FileDraft], Mapping[str, bytes]], None]
"""Takes the drafts, and what HEAD holds of the notes that will be committed. It may raise."""

_ATTEMPTS = 20


def save_files(
    repo: Repository,
    settings: Settings,
    edits: Mapping[str, Callable[[bytes], bytes]],
    relocations: list[FileDraft],
    check: Check,
    pending: PendingWrite,
    saved: list[FileDraft],
) -> PendingWrite:
    """Changes the files, adding each to `saved`, and returns what there is to commit.

    If someone else saves a file meanwhile, its edit is run again on their text.
    """
    todo, paths = dict(edits), {*edits, *(draft.path for draft in relocations)}
    if not paths:
        return pending
    for _ in range(_ATTEMPTS):
        # git is asked first, so that little time passes between reading a file and replacing it.
        tracked = objects.tracked_files(repo, paths)
        untracked = paths - tracked.staged.keys() - tracked.unmerged
        ignored = objects.ignored_paths(repo, untracked)
        in_head: dict[str, bytes] = {}
        drafts = [
            d for path in todo if (d := _draft(repo, settings, path, todo[path], tracked, in_head))
        ]
        for draft in relocations:
            blob = tracked.committed.get(draft.path)
            in_head[draft.path] = objects.read_blob(repo, draft.path, blob, draft.before)
        everything = (*saved, *drafts, *relocations)
        texts = {draft.path: text_or_empty(draft.after) for draft in everything}
        if exclude_local_only(repo, settings, {p: text for p, text in texts.items() if text}):
            ignored = objects.ignored_paths(repo, untracked)
        ignored |= {path for path, text in texts.items() if is_local_only(path, text, settings)}
        check([*drafts, *relocations], {p: data for p, data in in_head.items() if p not in ignored})
        pending = replace(pending, drafts=tuple(d for d in everything if d.path not in ignored))
        if drafts or relocations:
            save_pending(repo, pending)
        if not (todo := {path: todo[path] for path in _replace_files(repo, drafts, saved)}):
            # This comes last, so that text taken from a note has arrived before that note goes.
            _relocate(repo, relocations, saved)
            return pending
    raise VaultError(
        f"{min(todo)} keeps changing, so it was left as it is. "
        "Stop the program that is writing to it, then try again."
    )


def _replace_files(repo: Repository, drafts: list[FileDraft], saved: list[FileDraft]) -> list[str]:
    """Stops at a file that someone else saved first, and returns its path and those after it.

    That way, text that moves never leaves its old note before it is in the new one.
    """
    with ExitStack() as stack:
        # All files are on disk before one is replaced, so a full disk changes no note.
        temps = [stack.enter_context(temp_file_beside(repo.root / d.path, d.after)) for d in drafts]
        for at, (draft, temp) in enumerate(zip(drafts, temps, strict=True)):
            rescue = partial(keep_for_recovery, repo, draft.path)
            if not swap_in(temp, repo.root / draft.path, draft.before, rescue):
                return [waiting.path for waiting in drafts[at:]]
            saved.append(draft)
    return []


def _draft(
    repo: Repository,
    settings: Settings,
    path: str,
    edit: Callable[[bytes], bytes],
    tracked: objects.TrackedFiles,
    in_head: dict[str, bytes],
) -> FileDraft | None:
    """Edits the file's working, staged and committed versions. Returns None if nothing changes.

    Uncommitted lines that the edit drops are first copied to the recovery folder.
    """
    before = read_bytes(repo.root, path)
    after = edit(before or b"")
    if after == (before or b""):
        return None
    committed = in_head[path] = objects.read_blob(repo, path, tracked.committed.get(path), before)
    staged = objects.read_blob(repo, path, tracked.staged.get(path), before)
    outcomes = {before or b"": after}
    for version in {committed, staged} - outcomes.keys():
        # An edit that fits only the working file has its lines carried over when it is committed.
        with suppress(VaultError):
            outcomes[version] = edit(version)
    for old, new in outcomes.items():
        if old != committed and path in settings.layout.fact_files:
            old = _without_personal_facts(path, old)
        if _drops_uncommitted(old, new, committed):
            keep_for_recovery(repo, path, old)
    del outcomes[before or b""]
    return FileDraft(path, before, after, tuple(outcomes.items()))


def _without_personal_facts(path: str, data: bytes) -> bytes:
    """Drops personal facts, since a copy in the clear would undo their encryption or removal."""
    from vaultsync.notes.fact_lines import read_facts

    text = kept = text_or_empty(data)
    for fact in read_facts(path, text):
        kept = kept.replace(fact.raw, "", 1) if fact.is_exposed else kept
    return data if kept == text else kept.encode()


def _drops_uncommitted(old: bytes, new: bytes, committed: bytes) -> bool:
    if old in (b"", committed):
        return False
    text = text_or_empty(old)
    _, removed = line_changes(text, text_or_empty(new))
    uncommitted, _ = line_changes(text_or_empty(committed), text)
    return not text or bool(removed & uncommitted)


def plan_relocations(
    repo: Repository,
    settings: Settings,
    audience: Audience,
    moves: Mapping[str, str],
    removals: Mapping[str, str],
) -> Iterator[FileDraft]:
    """Yields the drafts of moves and removals. A move is two: the arrival, then the departure."""
    for path, new_path in moves.items():
        data = _read_to_relocate(repo, path, audience)
        if read_bytes(repo.root, new_path) is not None:
            raise VaultError(f"{new_path} exists, so {path} was not moved. Choose another name.")
        shared = Audience.named("shared", settings)
        marked = parse_note(path, text_of(path, data)).private
        if shared.sees(new_path, marked) and not shared.sees(path):
            raise VaultError(
                f"{path} is private, and at {new_path} it would not be. "
                "Give it `private: true` first, or move it by hand."
            )
        yield FileDraft(new_path, None, data)
        yield FileDraft(path, data, b"", ((DEPARTURE, os.fsencode(new_path)),))
    for path, expected in removals.items():
        if text_of(path, data := _read_to_relocate(repo, path, audience)) != expected:
            raise _changed_error(path)
        yield FileDraft(path, data, b"", ((DEPARTURE, b""),))


def _read_to_relocate(repo: Repository, path: str, audience: Audience) -> bytes:
    data = read_bytes(repo.root, path)
    if data is not None and not audience.is_owner:
        note = parse_note(path, text_of(path, data))
        if note.private or any(entry.private for entry in note.entries):
            raise not_allowed(audience, path)
    if data is None or not is_note(path):
        raise VaultError(f"There is no note {path}. Check its path.")
    if not os.access(repo.root / path, os.W_OK):
        raise VaultError(f"{path} is read-only. Make it writable, then try again.")
    return data


def not_allowed(audience: Audience, path: str) -> VaultError:
    return VaultError(f"The {audience.name} audience may not change {path}. Write as the owner.")


def _changed_error(path: str) -> VaultError:
    return VaultError(f"{path} has just changed, so it was left where it is. Try again.")


def _relocate(repo: Repository, drafts: list[FileDraft], saved: list[FileDraft]) -> None:
    """Carries out moves and removals, adding each draft to `saved` once it is done."""
    moved_to = {old: new for new, old in destinations(drafts).items()}
    for draft in (draft for draft in drafts if draft.is_departure):
        if new_path := moved_to.get(draft.path):
            _move(repo, draft.path, new_path)
            saved += [other for other in drafts if other.path == new_path]
        else:
            _remove(repo, draft.path, draft.before or b"")
        saved.append(draft)


def _move(repo: Repository, path: str, new_path: str) -> None:
    """Renames the file itself, so that a save at the last moment goes with it."""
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
    tracked, keep = objects.tracked_files(repo, [path]), partial(keep_for_recovery, repo, path)
    committed = objects.read_blob(repo, path, tracked.committed.get(path), expected)
    staged = objects.read_blob(repo, path, tracked.staged.get(path), expected)
    for data in {expected, staged} - {committed, b""}:
        keep(data)
    if not remove_if_unchanged(repo.root / path, expected, keep):
        raise _changed_error(path)
