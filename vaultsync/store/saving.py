"""The part of a transaction that drafts edits and saves them. Callers hold the vault lock."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial

from vaultsync.disk.atomic_write import spare_beside, swap_in
from vaultsync.errors import VaultError
from vaultsync.rules.local_only import is_local_only
from vaultsync.settings.config import Settings
from vaultsync.store import commits, journal, local_only, recovery, relocating
from vaultsync.store.files import read_bytes, text_or_empty
from vaultsync.store.journal import Draft, Pending
from vaultsync.store.lines import difference
from vaultsync.store.repository import Repository

Check = Callable[[list[Draft], Mapping[str, bytes]], None]
"""Is given the drafts, and what HEAD holds of the notes that will be committed. It may refuse."""

_ATTEMPTS = 20


def save(
    repo: Repository,
    settings: Settings,
    edits: Mapping[str, Callable[[bytes], bytes]],
    relocations: list[Draft],
    check: Check,
    pending: Pending,
    saved: list[Draft],
) -> Pending:
    """Changes the files, adding each to `saved`, and gives what there is to commit."""
    todo = dict(edits)
    for _ in range(_ATTEMPTS):
        # git is asked first, so that little time passes between reading a file and replacing it.
        paths = {*edits, *(draft.path for draft in relocations)}
        if not paths:
            return pending
        state = commits.tracked(repo, paths)
        untracked = paths - state.staged.keys() - state.unmerged
        ignored = commits.left_out(repo, untracked)
        in_head: dict[str, bytes] = {}
        drafts = [
            d for path in todo if (d := _drafted(repo, settings, path, todo[path], state, in_head))
        ]
        for draft in relocations:
            in_head[draft.path] = _version(repo, draft.path, state.committed, draft.before)
        everything = (*saved, *drafts, *relocations)
        texts = {draft.path: text_or_empty(draft.after) for draft in everything}
        if local_only.keep_out(repo, settings, {p: text for p, text in texts.items() if text}):
            ignored = commits.left_out(repo, untracked)
        ignored |= {path for path, text in texts.items() if is_local_only(path, text, settings)}
        check([*drafts, *relocations], {p: data for p, data in in_head.items() if p not in ignored})
        pending = replace(pending, drafts=tuple(d for d in everything if d.path not in ignored))
        if drafts or relocations:
            journal.put(repo, pending)
        if not (todo := {path: todo[path] for path in _replace_files(repo, drafts, saved)}):
            # Last, so that text which was taken from a note has arrived before that note goes.
            relocating.carry_out(repo, relocations, saved)
            return pending
    raise VaultError(
        f"{min(todo)} keeps changing, so it was left as it is. "
        "Stop the program that is writing to it, then try again."
    )


def _replace_files(repo: Repository, drafts: list[Draft], saved: list[Draft]) -> list[str]:
    """Stops at a file that someone else saved first, and gives its path and those after it.

    So text that moves never leaves its old note before it is in the new one.
    """
    with ExitStack() as stack:
        # All files are on disk before one is replaced, so a full disk changes no note.
        spares = [stack.enter_context(spare_beside(repo.root / d.path, d.after)) for d in drafts]
        for at, (draft, spare) in enumerate(zip(drafts, spares, strict=True)):
            rescue = partial(recovery.keep, repo, draft.path)
            if not swap_in(spare, repo.root / draft.path, draft.before, rescue):
                return [waiting.path for waiting in drafts[at:]]
            saved.append(draft)
    return []


def _version(
    repo: Repository, path: str, blobs: Mapping[str, commits.Blob], guess: bytes | None
) -> bytes:
    return commits.checked_out(repo, path, blobs[path], guess) if path in blobs else b""


def _drafted(
    repo: Repository,
    settings: Settings,
    path: str,
    edit: Callable[[bytes], bytes],
    state: commits.Tracked,
    in_head: dict[str, bytes],
) -> Draft | None:
    before = read_bytes(repo.root, path)
    after = edit(before or b"")
    if after == (before or b""):
        return None
    committed = in_head[path] = _version(repo, path, state.committed, before)
    staged = _version(repo, path, state.staged, before)
    outcomes = {before or b"": after}
    for version in {committed, staged} - outcomes.keys():
        # An edit that fits only the working file has its lines carried over when it is committed.
        with suppress(VaultError):
            outcomes[version] = edit(version)
    for old, new in outcomes.items():
        if path in settings.layout.fact_files:
            old = _without_personal_words(path, old)
        if _drops_uncommitted(old, new, committed):
            recovery.keep(repo, path, old)
    del outcomes[before or b""]
    return Draft(path, before, after, tuple(outcomes.items()))


def _without_personal_words(path: str, data: bytes) -> bytes:
    """They are being encrypted or forgotten, which a copy in the clear would undo."""
    from vaultsync.notes.fact_lines import read_facts

    text = kept = text_or_empty(data)
    for fact in read_facts(path, text):
        kept = kept.replace(fact.raw, "", 1) if fact.is_exposed else kept
    return data if kept == text else kept.encode()


def _drops_uncommitted(old: bytes, new: bytes, committed: bytes) -> bool:
    if old in (b"", committed):
        return False
    text = text_or_empty(old)
    _, removed = difference(text, text_or_empty(new))
    uncommitted, _ = difference(text_or_empty(committed), text)
    return not text or bool(removed & uncommitted)
