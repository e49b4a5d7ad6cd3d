"""One change to the facts: read them, plan, and commit, with no other writer of facts between."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock

from vaultsync.errors import Problem, VaultError
from vaultsync.memory.facts.plan import Plan
from vaultsync.memory.facts.upkeep import sealing_steps
from vaultsync.session import Call


@contextmanager
def planning(call: Call) -> Iterator[Plan]:
    repo = call.session.repo
    call.settings.require_known_format()
    repo.state_dir.mkdir(parents=True, exist_ok=True)
    with FileLock(repo.state_dir / "facts.lock"):
        # Another process may have made the vault's key while this one waited.
        call = call.renewed()
        book = call.book
        for problem in call.shelf.unreadable:
            raise VaultError(problem.remedy)
        yield Plan(book, repo.root)


def carry_out(call: Call, plan: Plan, subject: str) -> Problem | None:
    """Says why the commit waits, if it does."""
    if call.audience.is_owner:
        # Or the write's own bookkeeping would hold them in the clear.
        sealing_steps(plan)
    edits = plan.edits()
    return call.write(edits, subject).held if edits else None
