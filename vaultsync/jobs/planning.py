"""One change to the facts: read them, plan, and commit, with no other writer of facts between."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from filelock import FileLock

from vaultsync.audience import Audience
from vaultsync.config import SETTINGS_FILE
from vaultsync.errors import Problem, StaleError, VaultError
from vaultsync.memory.facts import recalls, typed
from vaultsync.memory.facts.keys import Key, MissingKeyError
from vaultsync.memory.facts.plan import Plan
from vaultsync.memory.facts.upkeep import sealing_steps
from vaultsync.notes.facts import FactLine
from vaultsync.session import Call
from vaultsync.store.files import readable_text


@contextmanager
def planning(call: Call) -> Iterator[Plan]:
    """Personal facts that were typed by hand are encrypted first, if this device can."""
    repo = call.session.repo
    call.settings.require_known_format()
    with FileLock(repo.state_dir / "facts.lock"):
        # Another process may have made the vault's key while this one waited.
        call = call.renewed()
        book = call.book
        book.recalled = recalls.counts(repo)
        for problem in call.shelf.unreadable:
            raise VaultError(problem.remedy)
        if not (exposed := [it.line for it in book.records if it.line.is_exposed]):
            yield Plan(book, repo.root)
            return
        try:
            made_key = _encrypt(call)
            plan = Plan(call.renewed().book, repo.root)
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
    plan = Plan(call.book, repo.root)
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
