"""Notes the lines that were written or received lately, and tells which have gone unexplained."""

import os
import re
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from vaultsync import clock
from vaultsync.disk.state_files import read_state, write_state
from vaultsync.errors import os_errors_explained
from vaultsync.notes.daily import collected_key_in
from vaultsync.notes.encoding import split_lines
from vaultsync.notes.episode_format import is_episode
from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.store.files import blob_id, note_texts, readable_text
from vaultsync.store.git.git_locks import current_branch
from vaultsync.store.line_diff import carry_lines, line_changes, line_similarity
from vaultsync.store.repository import Repository

KEPT_FOR = timedelta(days=7)
# Days after a sync, a save without its lines is far likelier to be someone clearing a list.
_RECEIVED_FOR = timedelta(days=1)

# Headings, rules and bare keys come back with the lines under them, but are no loss alone.
_SCAFFOLD = re.compile(r"#{1,6} .*|\W*|[\w-]+:")


@dataclass(frozen=True)
class ReceiptLine:
    """`write` counts the writes to its note. `lost` is set if a later one found it gone."""

    text: str
    written: float
    write: int
    replaced: str | None = None
    lost: bool = False
    received: bool = False

    @property
    def is_scaffold(self) -> bool:
        """A collected line counts too: its source still has it, and people weed those out."""
        return bool(_SCAFFOLD.fullmatch(self.text) or collected_key_in(self.text))

    def is_kept_at(self, now: datetime) -> bool:
        span = _RECEIVED_FOR if self.received and not self.lost else KEPT_FOR
        return self.written >= (now - span).timestamp()


@dataclass(frozen=True)
class Receipt:
    """`text` is the note as vaultsync last saved it, with any lost lines still in their place."""

    path: str
    branch: str | None
    text: str
    lines: tuple[ReceiptLine, ...]


def _file(repo: Repository, path: str) -> Path:
    return repo.state_dir / "receipts" / f"{blob_id(os.fsencode(path))}.json"


def _read(file: Path, now: datetime) -> Receipt | None:
    def parse(stored: dict[str, Any]) -> Receipt:
        lines = (ReceiptLine(**fields) for fields in stored["lines"])
        kept = tuple(line for line in lines if line.is_kept_at(now))
        return Receipt(stored["path"], stored["branch"], stored["text"], kept)

    return read_state(file, parse, None)


def receipt_for(repo: Repository, path: str, now: datetime) -> Receipt | None:
    return _read(_file(repo, path), now)


def receipts(repo: Repository, now: datetime) -> Iterator[Receipt]:
    """Those of the current branch: on another one, the lines are absent but not lost."""
    current = current_branch(repo)
    for file in (repo.state_dir / "receipts").glob("*.json"):
        if (receipt := _read(file, now)) and receipt.branch == current:
            yield receipt


def save_receipt(repo: Repository, receipt: Receipt) -> None:
    file = _file(repo, receipt.path)
    file.parent.mkdir(mode=0o700, exist_ok=True)
    write_state(file, receipt, vars)


def delete_old_receipts(repo: Repository) -> None:
    for file in (repo.state_dir / "receipts").glob("*"):
        if time.time() - file.stat().st_mtime > KEPT_FOR.total_seconds():
            file.unlink()


def record_write(repo: Repository, path: str, before: str, after: str, when: datetime) -> None:
    """Notes one write. The caller holds the vault lock."""
    if is_episode(read_frontmatter(after)):
        # Lines are deleted from an episode to be rid of them, so no copy may bring them back.
        return
    if not _file(repo, path).exists():
        delete_old_receipts(repo)
    current = current_branch(repo)
    old = receipt_for(repo, path, when)
    if not old or old.branch != current or not before:
        old = Receipt(path, current, before, ())
    added, removed = line_changes(before, after)
    lost = [
        replace(line, lost=True) for line in _missing_lines(old, before) if line.text not in added
    ]
    standing = set(split_lines(before)) & set(split_lines(after))
    kept = [replace(x, lost=False) if x.lost else x for x in old.lines if x.text in standing]
    write = max((line.write for line in old.lines), default=0) + 1
    new = [
        ReceiptLine(text, when.timestamp(), write, _origin(text, removed))
        for text in added.elements()
    ]
    text = with_lines_back(after, old, lost, ahead=True)
    save_receipt(repo, Receipt(path, current, text, (*kept, *lost, *new)))


def update_receipt(repo: Repository, path: str, before: str, after: str, when: datetime) -> None:
    """Notes a change that needs no receipt. Lines that it removes or rewords are not lost."""
    old = receipt_for(repo, path, when)
    if not old or not old.lines or old.branch != current_branch(repo):
        return
    standing = set(split_lines(after))
    gone = (
        [line for line in _missing_lines(old, before) if line.text not in standing]
        if before
        else []
    )
    kept = tuple(line for line in old.lines if line.text in standing or line in gone)
    save_receipt(repo, replace(old, text=with_lines_back(after, old, gone, ahead=True), lines=kept))


def record_received(repo: Repository, path: str, before: str, after: str, when: datetime) -> None:
    """Notes the lines that a sync has put on disk. `follow` was told of the change beforehand."""
    added, removed = line_changes(before, after)
    if not added or is_episode(read_frontmatter(after)):
        return
    current = current_branch(repo)
    old = receipt_for(repo, path, when)
    if not old or not old.lines or old.branch != current:
        old = Receipt(path, current, after, ())
    standing = set(split_lines(after))
    kept = [replace(line, lost=line.text not in standing) for line in old.lines]
    write = max((line.write for line in old.lines), default=0) + 1
    new = [
        ReceiptLine(text, when.timestamp(), write, _origin(text, removed), received=True)
        for text in added.elements()
    ]
    save_receipt(repo, replace(old, lines=(*kept, *new)))


def record_save(repo: Repository, path: str, text: str, when: datetime) -> None:
    """The first save after a sync shows whether the editor had seen what the sync brought."""
    old = receipt_for(repo, path, when)
    if not old or old.branch != current_branch(repo) or not any(line_changes(old.text, text)):
        return
    gone = _missing_lines(old, text)
    kept = tuple(
        replace(line, lost=True) if line in gone else line
        for line in old.lines
        if not line.received or line in gone
    )
    if kept != old.lines:
        save_receipt(repo, replace(old, lines=kept))


def _origin(text: str, removed: Counter[str]) -> str | None:
    # Past a few lines it is a rewrite of the note, and pairing them up would only be slow.
    if len(removed) > 20:
        return None
    return next((old for old in removed if line_similarity(old, text) >= 0.5), None)


def _missing_lines(receipt: Receipt, text: str) -> list[ReceiptLine]:
    """The lines that `text` lacks, unless a person seems to have reworded or deleted them."""
    absent = line_changes(receipt.text, text)[1]
    if not absent:
        return []
    present = set(split_lines(text))
    gone: list[ReceiptLine] = []
    newest_standing = 0
    for line in sorted(receipt.lines, key=lambda line: -line.write):
        if absent[line.text] > 0:
            absent[line.text] -= 1
            # A stale buffer lacks every later line too. If one stands, this line was picked out.
            if line.lost or line.write >= newest_standing:
                gone.append(line)
        elif not line.is_scaffold and not line.lost:
            newest_standing = max(newest_standing, line.write)
    typed = present - set(split_lines(receipt.text)) - {line.replaced for line in gone}
    for candidate in sorted(typed):
        if not gone:
            break
        scores = {
            line: line_similarity(line.text, candidate)
            for line in gone
            if not line.is_scaffold and line.replaced not in present
        }
        if scores and max(scores.values()) >= 0.5:
            gone.remove(max(scores, key=scores.__getitem__))
            typed.remove(candidate)
    gone = _unseen(receipt, gone, is_edited=any(map(str.strip, typed)) or bool(+absent))
    if all(line.is_scaffold for line in gone):
        return []
    return sorted(gone, key=lambda line: line.write)


def _unseen(receipt: Receipt, gone: list[ReceiptLine], *, is_edited: bool) -> list[ReceiptLine]:
    """People delete what another device added all the time, so more is asked of those lines.

    A stale buffer lacks all that a sync brought, and is saved because of some other change.
    """
    absent = set(gone)
    seen = {line.write for line in receipt.lines if line not in absent and not line.is_scaffold}
    return [x for x in gone if x.lost or not x.received or (is_edited and x.write not in seen)]


def with_lines_back(
    text: str, receipt: Receipt, lines: list[ReceiptLine], ahead: bool = False
) -> str:
    if not lines:
        return text
    replaced = Counter(line.replaced for line in lines if line.replaced)
    return carry_lines(text, receipt.text, Counter(line.text for line in lines), replaced, ahead)


@dataclass(frozen=True)
class LostLine:
    path: str
    text: str
    written: datetime


def lost_lines(repo: Repository) -> list[LostLine]:
    """Oldest first. Changes nothing."""
    return as_lost_lines(find_losses(repo))


def find_losses(repo: Repository) -> list[tuple[Receipt, list[ReceiptLine]]]:
    found = []
    with os_errors_explained():
        for receipt in receipts(repo, clock.now()):
            # A note that is gone was renamed or deleted, which no stale buffer does.
            text = readable_text(repo.root, receipt.path) if receipt.lines else None
            if text is not None and (lines := _missing_lines(receipt, text)):
                found.append((receipt, lines))
    if not found:
        return []
    texts = dict(note_texts(repo.root))
    unmoved = [(r, [x for x in lines if not _has_moved(repo, x, r, texts)]) for r, lines in found]
    return [(r, lines) for r, lines in unmoved if not all(line.is_scaffold for line in lines)]


def _has_moved(
    repo: Repository, line: ReceiptLine, receipt: Receipt, texts: dict[str, str]
) -> bool:
    """Is it in another note, other than one in which vaultsync wrote the same line?"""
    if line.is_scaffold:
        return False
    words = line.text.lstrip("-*+ \t")
    return any(
        path != receipt.path and f"{words}\n" in f"{text}\n" and not _wrote(repo, path, line)
        for path, text in texts.items()
        if words in text
    )


def _wrote(repo: Repository, path: str, line: ReceiptLine) -> bool:
    receipt = receipt_for(repo, path, clock.now())
    return bool(receipt and any(other.text == line.text for other in receipt.lines))


def as_lost_lines(found: list[tuple[Receipt, list[ReceiptLine]]]) -> list[LostLine]:
    listed = [
        LostLine(receipt.path, line.text, datetime.fromtimestamp(line.written).astimezone())
        for receipt, lines in found
        for line in lines
        if not line.is_scaffold
    ]
    return sorted(listed, key=lambda line: (line.written, line.path))
