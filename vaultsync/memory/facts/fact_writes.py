"""One change to the facts: read them, plan, and commit, with no other writer of facts between."""

import logging
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from filelock import FileLock

from vaultsync import clock
from vaultsync.disk.atomic_write import overwrite, swap_in, temp_file_beside
from vaultsync.errors import Problem, StaleError, VaultError
from vaultsync.memory.facts import recall_counts
from vaultsync.memory.facts.fact_cache import FactCache, current_facts
from vaultsync.memory.facts.fact_plan import FactPlan
from vaultsync.memory.facts.upkeep import merging_steps, sealing_steps
from vaultsync.notes.encoding import encode_like
from vaultsync.notes.fact_lines import FactLine
from vaultsync.privacy.audience import Audience
from vaultsync.privacy.encryption import Key, MissingKeyError, backup_advice
from vaultsync.session.call import Call
from vaultsync.settings.config import SETTINGS_FILE, Layout
from vaultsync.store import lost_lines, working_tree
from vaultsync.store.files import blob_id, read_bytes, readable_text, text_of, text_or_empty
from vaultsync.store.git import objects
from vaultsync.store.repository import Repository
from vaultsync.store.writes.transaction import Edit
from vaultsync.store.writes.vault_lock import vault_locked


@contextmanager
def locked_facts(call: Call) -> Iterator[FactPlan]:
    """Personal facts that were typed by hand are encrypted first, if this device can."""
    repo = call.session.repo
    call.settings.require_known_format()
    with FileLock(repo.state_dir / "facts.lock"):
        # Another process may have made the vault's key while this one waited.
        call = call.renewed()
        book = current_facts(call)
        book.recalled = recall_counts.counts(repo)
        for problem in call.session.cache(FactCache).unreadable:
            raise VaultError(problem.remedy)
        if not (exposed := [record.line for record in book.records if record.line.is_exposed]):
            yield FactPlan(book, repo.root)
            return
        try:
            made_key = _encrypt(call)
            plan = FactPlan(current_facts(call.renewed()), repo.root)
            plan.made_key = made_key
            yield plan
        finally:
            rows = {row.strip() for line in exposed for row in line.raw.split("\n")}
            wipe(repo, call.settings.layout, rows)


def _encrypt(call: Call) -> Key | None:
    """Gives the key if it had to be made, which only the owner can be told to back up."""
    if not (call.audience.is_owner or call.settings.keys):
        return None
    call, repo = replace(call, audience=Audience.named("owner", call.settings)), call.session.repo
    plan = FactPlan(current_facts(call), repo.root)
    with suppress(MissingKeyError):
        sealing_steps(plan)
    edits = plan.edits()
    plain = {p: edits.pop(p) for p in [*edits] if p == SETTINGS_FILE or is_committed(repo, p)}
    if plain:
        call.write(plain, "fact: encrypt")
    for path, edit in edits.items():
        edit_in_place(repo, path, edit)
    return plan.made_key


def commit_plan(
    call: Call, plan: FactPlan, subject: str, read: FactLine | None = None
) -> Problem | None:
    """Says why the commit waits, if it does. The line that was `read` must still stand."""
    edits = plan.edits()
    if read and (edit := edits.get(read.path)):

        def if_unchanged(text: str) -> str:
            # `text` may be git's version. The comparison is with the file, under the vault lock.
            if read.raw not in (readable_text(call.session.repo.root, read.path) or ""):
                raise StaleError("The fact was edited just now, so it was left. Look at it again.")
            return edit(text)

        edits[read.path] = if_unchanged
    return call.write(edits, subject).held if edits else None


def encrypt_typed_facts(call: Call, unsettled: Collection[str]) -> None:
    """Personal facts that were typed by hand are encrypted before git can see them."""
    is_exposed = any(record.line.is_exposed for record in current_facts(call).records)
    if is_exposed and not set(unsettled) & set(call.settings.layout.fact_files):
        _mend(call, sealing_steps, "fact: encrypt")


def repair_merged_facts(call: Call, paths: list[str]) -> None:
    if set(paths) & set(call.settings.layout.fact_files):
        _mend(call, merging_steps, "fact: mend after a merge")


def _mend(call: Call, steps: Callable[[FactPlan], object], subject: str) -> None:
    """What cannot be mended now stays as it is, which the rules and `status` report."""
    with suppress(VaultError), locked_facts(call) as plan:
        steps(plan)
        commit_plan(call, plan, subject)
        if plan.made_key:
            logging.getLogger("vaultsync").warning(backup_advice(plan.made_key))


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
                    replace(line, replaced=without(line.replaced or "") or None)
                    for line in receipt.lines
                    if without(line.text)
                )
                lost_lines.save_receipt(
                    repo, replace(receipt, text=without(receipt.text), lines=kept)
                )
            for folder in (repo.state_dir / "recovery").glob("*"):
                text = text_or_empty(data := read_bytes(folder, path))
                if data and without(text) != text:
                    overwrite(folder / path, encode_like(data, without(text)))
