"""Encrypts personal facts that were typed by hand, and leaves no copy of them in the clear.

An ordinary write keeps the text that it replaces, in its journal, its receipt and the recovery
folder. So these lines are encrypted in the working file alone, as if the person had saved it.
"""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial

from vaultsync import clock
from vaultsync.disk.atomic_write import overwrite, swap_in, temp_file_beside
from vaultsync.notes.encoding import encode_like
from vaultsync.settings.config import Layout
from vaultsync.store import lost_lines, working_tree
from vaultsync.store.files import blob_id, read_bytes, text_of, text_or_empty
from vaultsync.store.git import objects
from vaultsync.store.repository import Repository
from vaultsync.store.writes.transaction import Edit
from vaultsync.store.writes.vault_lock import vault_locked


def is_committed(repo: Repository, path: str) -> bool:
    """Is the file just as git has it? Then its words are in git already."""
    blob = objects.tracked_files(repo, [path]).committed.get(path)
    return blob is not None and blob.id == blob_id(read_bytes(repo.root, path) or b"")


def edit_in_place(repo: Repository, path: str, edit: Edit) -> None:
    """If someone saves the file at that moment, theirs stands, and the rule holds it back."""
    file = repo.root / path
    with vault_locked(repo):
        before = read_bytes(repo.root, path) or b""
        old = text_of(path, before)
        if (new := edit(old)) == old:
            return
        with temp_file_beside(file, encode_like(before, new)) as spare:
            if swap_in(spare, file, before, partial(working_tree.keep_for_recovery, repo, path)):
                lost_lines.update_receipt(repo, path, old, new, clock.now())


def wipe(repo: Repository, layout: Layout, lines: Collection[str]) -> None:
    """Takes these lines out of the copies that a write or a merge made while they had to wait."""

    def without(text: str) -> str:
        return "\n".join(line for line in text.split("\n") if line.strip() not in lines)

    with vault_locked(repo), suppress(OSError):
        for path in (layout.long_term, layout.short_term):
            if receipt := lost_lines.receipt_for(repo, path, clock.now()):
                kept = tuple(
                    replace(it, replaced=without(it.replaced or "") or None)
                    for it in receipt.lines
                    if without(it.text)
                )
                lost_lines.save_receipt(
                    repo, replace(receipt, text=without(receipt.text), lines=kept)
                )
            for folder in (repo.state_dir / "recovery").glob("*"):
                text = text_or_empty(data := read_bytes(folder, path))
                if data and without(text) != text:
                    overwrite(folder / path, encode_like(data, without(text)))
