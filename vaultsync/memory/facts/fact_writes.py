"""Writes changes to the facts, one writer at a time, and encrypts personal ones typed by hand.

An ordinary write keeps the text that it replaces in its journal, its receipt and the recovery
folder. So typed facts are encrypted in the working file alone, as if the person had saved it so.
"""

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
from vaultsync.memory.facts.nightly_upkeep import plan_encryption, plan_merge_repair
from vaultsync.notes.encoding import encode_like
from vaultsync.notes.fact_lines import FactLine
from vaultsync.privacy.encryption import Key, MissingKeyError
from vaultsync.session.call import Call, as_owner
from vaultsync.settings.config import SETTINGS_FILE, Layout
from vaultsync.store import lost_lines, working_tree
from vaultsync.store.files import blob_id, read_bytes, readable_text, text_of, text_or_empty
from vaultsync.store.git import objects
from vaultsync.store.repository import Repository
from vaultsync.store.writes.actions import recorded_in
from vaultsync.store.writes.transaction import Edit
from vaultsync.store.writes.vault_lock import vault_locked


@contextmanager
def locked_facts(call: Call) -> Iterator[FactPlan]:
    """Locks the facts and yields an empty plan for them.

    Personal facts that were typed by hand are encrypted first, if this device can.
    """
    repo = call.session.repo
    call.settings.require_known_format()
    with FileLock(repo.state_dir / "facts.lock"):
        # Another process may have made the vault's key while this one waited.
        call = call.renewed()
        facts = current_facts(call)
        facts.recalled = recall_counts.counts(repo)
        for problem in call.session.cache(FactCache).unreadable:
            raise VaultError(problem.remedy)
        if not (exposed := facts.exposed()):
            yield FactPlan(call)
            return
        try:
            # No undo may bring them back in the clear.
            with recorded_in(None):
                made_key = _encrypt_exposed(call)
            plan = FactPlan(call.renewed())
            plan.made_key = made_key
            yield plan
        finally:
            rows = {row.strip() for record in exposed for row in record.line.raw.split("\n")}
            _wipe_copies(repo, call.settings.layout, rows)


def commit_plan(
    call: Call, plan: FactPlan, subject: str, read: FactLine | None = None
) -> Problem | None:
    """Returns why the commit waits, if it does. The line that was `read` must be unchanged."""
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
    """Runs before a commit, so that git never sees a personal fact that was typed by hand."""
    if current_facts(call).exposed() and not set(unsettled) & set(call.settings.layout.fact_files):
        _try_upkeep(call, plan_encryption, "fact: encrypt")


def repair_merged_facts(call: Call, paths: list[str]) -> None:
    if set(paths) & set(call.settings.layout.fact_files):
        _try_upkeep(call, plan_merge_repair, "fact: mend after a merge")


def _try_upkeep(call: Call, steps: Callable[[FactPlan], None], subject: str) -> None:
    """What cannot be done now stays as it is, and the rules and `status` report it."""
    with suppress(VaultError), locked_facts(call) as plan:
        steps(plan)
        commit_plan(call, plan, subject)
        plan.warn_of_new_key()


def _encrypt_exposed(call: Call) -> Key | None:
    """Returns the key if it had to be made. Only the owner may make one, and back it up."""
    if not (call.audience.is_owner or call.settings.keys):
        return None
    call, repo = as_owner(call), call.session.repo
    plan = FactPlan(call)
    with suppress(MissingKeyError):
        plan_encryption(plan)
    edits = plan.edits()
    if in_git := [path for path in edits if path == SETTINGS_FILE or _is_committed(repo, path)]:
        call.write({path: edits.pop(path) for path in in_git}, "fact: encrypt")
    for path, edit in edits.items():
        _edit_in_place(repo, path, edit)
    return plan.made_key


def _is_committed(repo: Repository, path: str) -> bool:
    """Is the file just as git has it? Then its words are in git already."""
    blob = objects.tracked_files(repo, [path]).committed.get(path)
    return blob is not None and blob.id == blob_id(read_bytes(repo.root, path) or b"")


def _edit_in_place(repo: Repository, path: str, edit: Edit) -> None:
    """If someone saves the file at that moment, their version stays, and a rule holds it back."""
    file = repo.root / path
    with vault_locked(repo):
        before = read_bytes(repo.root, path) or b""
        old = text_of(path, before)
        if (new := edit(old)) == old:
            return
        with temp_file_beside(file, encode_like(before, new)) as temporary:
            if swap_in(
                temporary, file, before, partial(working_tree.keep_for_recovery, repo, path)
            ):
                lost_lines.update_receipt(repo, path, old, new, clock.now())


def _wipe_copies(repo: Repository, layout: Layout, lines: Collection[str]) -> None:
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
                receipt = replace(receipt, text=without(receipt.text), lines=kept)
                lost_lines.save_receipt(repo, receipt)
            for folder in (repo.state_dir / "recovery").glob("*"):
                text = text_or_empty(data := read_bytes(folder, path))
                if data and without(text) != text:
                    overwrite(folder / path, encode_like(data, without(text)))
