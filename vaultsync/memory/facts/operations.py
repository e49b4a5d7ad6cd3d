"""One change to the facts: read them, plan, and commit, with no other writer of facts between."""

import logging
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from filelock import FileLock

from vaultsync.errors import Problem, StaleError, VaultError
from vaultsync.memory.facts import recalls, typed
from vaultsync.memory.facts.fact_cache import FactCache, current_facts
from vaultsync.memory.facts.plan import Plan
from vaultsync.memory.facts.upkeep import merging_steps, sealing_steps
from vaultsync.notes.fact_lines import FactLine
from vaultsync.privacy.audience import Audience
from vaultsync.privacy.keys import Key, MissingKeyError, backup_advice
from vaultsync.session.call import Call
from vaultsync.settings.config import SETTINGS_FILE
from vaultsync.store.files import readable_text


@contextmanager
def planning(call: Call) -> Iterator[Plan]:
    """Personal facts that were typed by hand are encrypted first, if this device can."""
    repo = call.session.repo
    call.settings.require_known_format()
    with FileLock(repo.state_dir / "facts.lock"):
        # Another process may have made the vault's key while this one waited.
        call = call.renewed()
        book = current_facts(call)
        book.recalled = recalls.counts(repo)
        for problem in call.session.cache(FactCache).unreadable:
            raise VaultError(problem.remedy)
        if not (exposed := [it.line for it in book.records if it.line.is_exposed]):
            yield Plan(book, repo.root)
            return
        try:
            made_key = _encrypt(call)
            plan = Plan(current_facts(call.renewed()), repo.root)
            plan.made_key = made_key
            yield plan
        finally:
            rows = {row.strip() for line in exposed for row in line.raw.split("\n")}
            typed.wipe(repo, call.settings.layout, rows)


def _encrypt(call: Call) -> Key | None:
    """Gives the key if it had to be made, which only the owner can be told to back up."""
    if not (call.audience.is_owner or call.settings.keys):
        return None
    call, repo = replace(call, audience=Audience.named("owner", call.settings)), call.session.repo
    plan = Plan(current_facts(call), repo.root)
    with suppress(MissingKeyError):
        sealing_steps(plan)
    edits = plan.edits()
    plain = {p: edits.pop(p) for p in [*edits] if p == SETTINGS_FILE or typed.is_committed(repo, p)}
    if plain:
        call.write(plain, "fact: encrypt")
    for path, edit in edits.items():
        typed.edit_in_place(repo, path, edit)
    return plan.made_key


def carry_out(call: Call, plan: Plan, subject: str, read: FactLine | None = None) -> Problem | None:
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


def mend_merged_facts(call: Call, paths: list[str]) -> None:
    if set(paths) & set(call.settings.layout.fact_files):
        _mend(call, merging_steps, "fact: mend after a merge")


def _mend(call: Call, steps: Callable[[Plan], object], subject: str) -> None:
    """What cannot be mended now stays as it is, which the rules and `status` report."""
    with suppress(VaultError), planning(call) as plan:
        steps(plan)
        carry_out(call, plan, subject)
        if plan.made_key:
            logging.getLogger("vaultsync").warning(backup_advice(plan.made_key))
