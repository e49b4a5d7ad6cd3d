"""Finds lines that were lost when an editor saved a stale buffer over a note.

Each note that vaultsync lately wrote or received has a receipt, which lists the new lines. A line
that is gone from the note, and does not look deleted on purpose, is lost. Whoever changes a receipt
holds the vault lock.
"""

import os
import re
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from vaultsync import clock
from vaultsync.disk.state_files import read_state, write_state
from vaultsync.language.words import informative_stems
from vaultsync.notes.daily import collected_key_in
from vaultsync.notes.encoding import line_changes, split_lines
from vaultsync.notes.episode_format import is_episode
from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.store.files import blob_id, note_texts, readable_text
from vaultsync.store.line_diff import carry_lines, line_similarity
from vaultsync.store.repository import Repository
from vaultsync.store.sure_time import sure_time

_KEPT_FOR = timedelta(days=7)
# Days after a sync, a save without its lines is far likelier to be someone clearing a list.
_RECEIVED_FOR = timedelta(days=1)

# Headings, rules and bare keys come back with the lines under them, but are no loss alone.
_SCAFFOLD = re.compile(r"#{1,6} .*|\W*|[\w-]+:")
_IDENTITY = re.compile(r"\[id: \w+\]|^[a-z_]+:(?= )")
_STAMP = re.compile(r"(?:- )?\d[\d: -]{4,}")


@dataclass(frozen=True)
class ReceiptLine:
    """A line that vaultsync wrote, or `received` in a sync.

    `write` numbers the writes to its note. `replaced` is the line that it rewords. `lost` is set
    once a later write or save has found it gone.
    """

    text: str
    written: float
    write: int
    replaced: str | None = None
    lost: bool = False
    received: bool = False

    @property
    def is_scaffold(self) -> bool:
        """Is it no loss by itself? That holds for a collected line too, since its source has it."""
        return bool(_SCAFFOLD.fullmatch(self.text) or collected_key_in(self.text))

    def is_kept_at(self, now: datetime, passed: datetime) -> bool:
        oldest = now - _RECEIVED_FOR if self.received and not self.lost else passed - _KEPT_FOR
        return self.written >= oldest.timestamp()


@dataclass(frozen=True)
class Receipt:
    """`text` is the note as vaultsync last saved it, with any lost lines still in their place."""

    path: str
    branch: str | None
    text: str
    lines: tuple[ReceiptLine, ...]


@dataclass(frozen=True)
class LostLine:
    """A line that an editor saved over, with the time at which it was written."""

    path: str
    text: str
    written: datetime


Loss = tuple[Receipt, list[ReceiptLine]]


def _file(repo: Repository, path: str) -> Path:
    return repo.state_dir / "receipts" / f"{blob_id(os.fsencode(path))}.json"


def _read(file: Path, now: datetime, passed: datetime | None = None) -> Receipt | None:
    """One that will be saved again is read with the time that has surely `passed`."""

    def parse(stored: dict[str, Any]) -> Receipt:
        lines = (ReceiptLine(**fields) for fields in stored["lines"])
        kept = tuple(line for line in lines if line.is_kept_at(now, passed or now))
        return Receipt(stored["path"], stored["branch"], stored["text"], kept)

    return read_state(file, parse, None)


def receipt_for(repo: Repository, path: str, now: datetime) -> Receipt | None:
    return _read(_file(repo, path), now)


def _receipt_on_branch(repo: Repository, path: str, now: datetime) -> Receipt | None:
    receipt = _read(_file(repo, path), now, sure_time(repo, now).passed)
    return receipt if receipt and receipt.branch == repo.branch() else None


def save_receipt(repo: Repository, receipt: Receipt) -> None:
    file = _file(repo, receipt.path)
    file.parent.mkdir(mode=0o700, exist_ok=True)
    write_state(file, receipt, vars)


def delete_old_receipts(repo: Repository) -> None:
    passed = min(time.time(), sure_time(repo, clock.now()).passed.timestamp())
    for file in (repo.state_dir / "receipts").glob("*"):
        if passed - file.stat().st_mtime > _KEPT_FOR.total_seconds():
            file.unlink()


def delete_receipts_of(repo: Repository, is_gone: Callable[[str], bool]) -> None:
    """A receipt has the name of its note, which may have been erased."""
    for file in (repo.state_dir / "receipts").glob("*.json"):
        if is_gone(read_state(file, lambda stored: str(stored["path"]), "")):
            file.unlink()


def record_write(repo: Repository, path: str, before: str, after: str, when: datetime) -> None:
    """Records the lines that one write added."""
    if is_episode(read_frontmatter(after)):
        # Lines are deleted from an episode to be rid of them, so no copy may bring them back.
        return
    if not _file(repo, path).exists():
        delete_old_receipts(repo)
    old = _receipt_on_branch(repo, path, when)
    if not old or not before:
        old = Receipt(path, repo.branch(), before, ())
    added, removed = line_changes(before, after)
    lost = [replace(x, lost=True) for x in _missing_lines(old, before) if x.text not in added]
    present = set(split_lines(before)) & set(split_lines(after))
    kept = [replace(x, lost=False) if x.lost else x for x in old.lines if x.text in present]
    new = _new_lines(old, added, removed, when, received=False)
    text = with_lines_back(after, old, lost, ahead=True)
    save_receipt(repo, replace(old, text=text, lines=(*kept, *lost, *new)))


def update_receipt(repo: Repository, path: str, before: str, after: str, when: datetime) -> None:
    """Follows a change without recording its lines. What it removes or rewords is not lost."""
    old = _receipt_on_branch(repo, path, when)
    if not old or not old.lines:
        return
    present = set(split_lines(after))
    gone = [x for x in _missing_lines(old, before) if x.text not in present] if before else []
    kept = tuple(line for line in old.lines if line.text in present or line in gone)
    save_receipt(repo, replace(old, text=with_lines_back(after, old, gone, ahead=True), lines=kept))


def record_received(repo: Repository, path: str, before: str, after: str, when: datetime) -> None:
    """Records the lines that a sync has put on disk. It called `update_receipt` beforehand."""
    added, removed = line_changes(before, after)
    if not added or is_episode(read_frontmatter(after)):
        return
    old = _receipt_on_branch(repo, path, when)
    if not old or not old.lines:
        old = Receipt(path, repo.branch(), after, ())
    present = set(split_lines(after))
    kept = [replace(line, lost=line.text not in present) for line in old.lines]
    new = _new_lines(old, added, removed, when, received=True)
    save_receipt(repo, replace(old, lines=(*kept, *new)))


def record_save(repo: Repository, path: str, text: str, when: datetime) -> None:
    """Records a person's save. The first after a sync shows whether the editor saw that sync."""
    old = _receipt_on_branch(repo, path, when)
    if not old or not any(line_changes(old.text, text)):
        return
    gone = _missing_lines(old, text)
    kept = tuple(
        replace(line, lost=True) if line in gone else line
        for line in old.lines
        if not line.received or line in gone
    )
    if kept != old.lines:
        save_receipt(repo, replace(old, lines=kept))


def _new_lines(
    old: Receipt, added: Counter[str], removed: Counter[str], when: datetime, received: bool
) -> list[ReceiptLine]:
    write = max((line.write for line in old.lines), default=0) + 1
    return [
        ReceiptLine(text, when.timestamp(), write, _origin(text, removed), received=received)
        for text in added.elements()
    ]


def _origin(text: str, removed: Counter[str]) -> str | None:
    """Finds the removed line that `text` rewords, if any."""
    # Past a few lines it is a rewrite of the note, and pairing them up would only be slow.
    if len(removed) > 20:
        return None
    return next((old for old in removed if line_similarity(old, text) >= 0.5), None)


def _missing_lines(receipt: Receipt, text: str) -> list[ReceiptLine]:
    """Returns the lines that `text` lacks, unless they look reworded or deleted on purpose."""
    if not (absent := line_changes(receipt.text, text)[1]):
        return []
    present = set(split_lines(text))
    gone: list[ReceiptLine] = []
    newest_present = 0
    for line in sorted(receipt.lines, key=lambda line: -line.write):
        if absent[line.text] > 0:
            absent[line.text] -= 1
            # A stale buffer lacks every later line too. If one is present, this was deliberate.
            if line.lost or line.write >= newest_present:
                gone.append(line)
        elif not line.is_scaffold and not line.lost:
            newest_present = max(newest_present, line.write)
    typed = present - set(split_lines(receipt.text)) - {line.replaced for line in gone}
    for candidate in sorted(typed):
        if not gone:
            break
        scores = {
            line: _likeness(line.text, candidate)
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


def _likeness(line: str, typed: str) -> float:
    """A line with the same id or key is the same line, in whatever words. The same date or time
    may be chance, so that also takes a telling word in common."""
    if not {*_IDENTITY.findall(line)}.isdisjoint(_IDENTITY.findall(typed)):
        return 1
    if (stamp := _STAMP.match(line)) and typed.startswith(stamp[0]):
        own, other = (informative_stems(text[stamp.end() :]).keys() for text in (line, typed))
        if own & other:
            return 1
    return line_similarity(line, typed)


def _unseen(receipt: Receipt, gone: list[ReceiptLine], *, is_edited: bool) -> list[ReceiptLine]:
    """Keeps a received line only if it looks lost, since people often delete such lines.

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


def find_losses(repo: Repository) -> list[Loss]:
    """Returns each note's lost lines, but for those that moved to another note."""
    losses = []
    branch, now = repo.branch(), clock.now()
    for file in (repo.state_dir / "receipts").glob("*.json"):
        receipt = _read(file, now)
        # The lines of another branch are absent but not lost.
        if not receipt or not receipt.lines or receipt.branch != branch:
            continue
        # A note that is gone was renamed or deleted, which no stale buffer does.
        text = readable_text(repo.root, receipt.path)
        if text is not None and (lines := _missing_lines(receipt, text)):
            losses.append((receipt, lines))
    if not losses:
        return []
    texts = dict(note_texts(repo.root))
    unmoved = [(r, [x for x in lines if not _has_moved(repo, x, r, texts)]) for r, lines in losses]
    return [(r, lines) for r, lines in unmoved if not all(line.is_scaffold for line in lines)]


def _has_moved(
    repo: Repository, line: ReceiptLine, receipt: Receipt, texts: dict[str, str]
) -> bool:
    """Is it in another note, other than one in which vaultsync wrote the same line?"""
    words = line.text.lstrip("-*+ \t")
    receipts = (
        receipt_for(repo, path, clock.now())
        for path, text in texts.items()
        if words in text and path != receipt.path and f"{words}\n" in f"{text}\n"
    )
    return not line.is_scaffold and any(
        not other or all(own.text != line.text for own in other.lines) for other in receipts
    )


def as_lost_lines(losses: list[Loss]) -> list[LostLine]:
    """Lists the lost lines, oldest first."""
    lost = [
        LostLine(receipt.path, line.text, datetime.fromtimestamp(line.written).astimezone())
        for receipt, lines in losses
        for line in lines
        if not line.is_scaffold
    ]
    return sorted(lost, key=lambda line: (line.written, line.path))
