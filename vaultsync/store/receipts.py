"""Lines that a stale editor buffer has saved over: finding them, and putting them back."""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from vaultsync import clock
from vaultsync.errors import os_errors_explained
from vaultsync.privacy.audience import Audience
from vaultsync.settings.config import Settings
from vaultsync.store import ledger
from vaultsync.store.files import note_texts, readable_text
from vaultsync.store.ledger import Line, Receipt
from vaultsync.store.locking import vault_locked
from vaultsync.store.repository import Repository
from vaultsync.store.transaction import commit_pending, write


@dataclass(frozen=True)
class LostLine:
    path: str
    text: str
    written: datetime


def lost_lines(repo: Repository) -> list[LostLine]:
    """Oldest first. Changes nothing."""
    return _listed(losses(repo))


def recover(
    repo: Repository, settings: Settings, *, actor: str, dismiss: bool = False
) -> list[LostLine]:
    """Puts the lost lines back, or with `dismiss` forgets them. Also retries held commits."""
    # Taking the lock finishes a sync that was cut short.
    with vault_locked(repo):
        pass
    commit_pending(repo, settings)
    if dismiss:
        with vault_locked(repo):
            found = losses(repo)
            for receipt, lines in found:
                kept = tuple(line for line in receipt.lines if line not in lines)
                ledger.put(repo, replace(receipt, lines=kept))
    elif found := losses(repo):
        edits = {r.path: partial(ledger.with_lines_back, receipt=r, lines=x) for r, x in found}
        owner = Audience.named("owner", settings)
        write(repo, settings, edits, "recover: lost lines", actor=actor, audience=owner)
    return _listed(found)


def losses(repo: Repository) -> list[tuple[Receipt, list[Line]]]:
    found = []
    with os_errors_explained():
        for receipt in ledger.receipts(repo, clock.now()):
            # A note that is gone was renamed or deleted, which no stale buffer does.
            text = readable_text(repo.root, receipt.path) if receipt.lines else None
            if text is not None and (lines := ledger.missing(receipt, text)):
                found.append((receipt, lines))
    if not found:
        return []
    texts = dict(note_texts(repo.root))
    unmoved = [(r, [x for x in lines if not _has_moved(repo, x, r, texts)]) for r, lines in found]
    return [(r, lines) for r, lines in unmoved if not all(line.is_scaffold for line in lines)]


def _has_moved(repo: Repository, line: Line, receipt: Receipt, texts: dict[str, str]) -> bool:
    """Is it in another note, other than one in which vaultsync wrote the same line?"""
    if line.is_scaffold:
        return False
    words = line.text.lstrip("-*+ \t")
    return any(
        path != receipt.path and f"{words}\n" in f"{text}\n" and not _wrote(repo, path, line)
        for path, text in texts.items()
        if words in text
    )


def _wrote(repo: Repository, path: str, line: Line) -> bool:
    receipt = ledger.receipt_for(repo, path, clock.now())
    return bool(receipt and any(other.text == line.text for other in receipt.lines))


def _listed(found: list[tuple[Receipt, list[Line]]]) -> list[LostLine]:
    listed = [
        LostLine(receipt.path, line.text, datetime.fromtimestamp(line.written).astimezone())
        for receipt, lines in found
        for line in lines
        if not line.is_scaffold
    ]
    return sorted(listed, key=lambda line: (line.written, line.path))
