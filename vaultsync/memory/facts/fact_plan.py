"""Edits to the three files of facts, gathered so that they make one commit."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import takewhile
from pathlib import Path

from vaultsync.errors import VaultError
from vaultsync.memory.facts.fact import SOURCES, new_id
from vaultsync.memory.facts.fact_set import FactRecord, FactSet, retirement_line
from vaultsync.notes import fact_lines as lines
from vaultsync.notes.edit import add_to_field, append_item
from vaultsync.notes.fact_lines import FactLine, bullet_of, marked_private, read_facts
from vaultsync.privacy.encryption import (
    Key,
    MissingKeyError,
    Plaintext,
    current_key,
    encrypt,
    new_key,
    store_key,
)
from vaultsync.settings.config import SETTINGS_FILE
from vaultsync.store.writes.transaction import Edit


class FactPlan:
    """A line is addressed by its text, so an edit fits even if the file changed around it."""

    def __init__(self, book: FactSet, root: Path, dry_run: bool = False) -> None:
        self.facts = book
        self._dry_run = dry_run
        self.made_key: Key | None = None
        self._root = root
        self._rewritten: dict[tuple[str, int], Change] = {}
        self._appended: dict[str, list[str]] = defaultdict(list)

    def key(self) -> Key:
        """The vault's key. The first personal fact makes it."""
        settings = self.facts.settings
        if key := self.made_key or current_key(settings):
            return key
        if settings.keys:
            raise MissingKeyError(settings.keys[-1])
        return self.make_key()

    def make_key(self) -> Key:
        self.made_key = new_key()
        if not self._dry_run:
            store_key(self.made_key, self._root)
        return self.made_key

    def touches(self, record: FactRecord) -> bool:
        return (record.line.path, record.line.line) in self._rewritten

    def append(self, line: str, permanent: bool) -> None:
        layout = self.facts.settings.layout
        self._appended[layout.long_term if permanent else layout.short_term].append(line)

    def rewrite(self, line: FactLine, new: str | None) -> None:
        if new != line.raw:
            self._rewritten[line.path, line.line] = line, new

    def sealed(self, record: FactRecord, name: str) -> str:
        """Its line, encrypted with the current key."""
        dropped, words = ("sealed", "category", "personal", "id"), record.words
        kept = {key: value for key, value in record.line.attributes.items() if key not in dropped}
        if record.source not in SOURCES:
            words = f"{words} (source: {kept.pop('source')})"
        sealed = encrypt(Plaintext(words, record.category), name, self.key())
        raw = lines.fact_line(record.day, "", {"sealed": sealed, **kept, "id": name}, True)
        return (lines.bullet_of(record.line.raw) or "- ") + raw.removeprefix("- ")

    def update(
        self,
        record: FactRecord,
        data: Mapping[str, str],
        permanent: bool = False,
        reseal: bool = False,
        hide: bool = False,
    ) -> str:
        """Sets attributes, and gives the line the date, id and encryption that it lacks.

        Its duplicates go, since the book has counted them into it. Gives its id.
        """
        line, copies = record.line, record.copies
        name = new_id() if record.id in self.facts.retired.by_id else record.id
        if copies:
            data = {**_folded(record), **data}
        if reseal or line.is_exposed:
            name = new_id() if record.id_is_a_hash else name
            raw = self.sealed(record, name)
        else:
            raw = lines.with_attributes(lines.with_date(line.raw, record.day), {"id": name})
        raw = lines.with_attributes(lines.without_conflict(raw) if copies else raw, data)
        raw = lines.marked_private(raw) if hide else raw
        for copy in copies:
            self.rewrite(copy.line, None)
        if (permanent or record.permanent) and line.path != self.facts.settings.layout.long_term:
            self.rewrite(line, None)
            raw = lines.as_top_item(raw)
            self.append(lines.marked_private(raw) if line.private else raw, permanent=True)
        else:
            self.rewrite(line, raw)
        return name

    def remove(self, record: FactRecord) -> None:
        for copy in (record, *record.copies):
            self.rewrite(copy.line, None)

    def retire(self, record: FactRecord, successor: str = "", by_shared: bool = False) -> None:
        book, name, keyed = self.facts, record.id, ""
        if record.state != "locked":
            keyed = book.retired.hash_of(record.digest, self.key() if record.personal else None)
        if record.personal and record.id_is_a_hash:
            name = new_id()
        entry = retirement_line(book.today, name, keyed, successor, by_shared)
        self._appended[book.settings.layout.retired].append(entry)
        self.remove(record)
        for other in book.namesakes.get(record.id, ()):
            if other.state == "live" and not self.touches(other):
                # It would be retired along with the line that it was copied from.
                self.update(other, {})

    def edits(self) -> dict[str, Edit]:
        """In this order a crash between two files leaves a fact twice, and never nowhere."""
        layout, edits = self.facts.settings.layout, dict[str, Edit]()
        if self.made_key:
            edits[SETTINGS_FILE] = partial(listed_in_settings, key=self.made_key)
        for path in (layout.long_term, layout.short_term, layout.retired):
            changes = [change for key, change in sorted(self._rewritten.items()) if key[0] == path]
            if changes or self._appended[path]:
                edits[path] = partial(edited, path, changes, self._appended[path])
        return edits


def _folded(record: FactRecord) -> dict[str, str]:
    verified = (
        copy.line.attributes["verified"] for copy in (record, *record.copies) if copy.verified
    )
    data = {
        "references": str(record.references or ""),
        "repeated": str(record.stated) if record.stated > record.day else "",
        "verified": next(verified, ""),
    }
    return {key: value for key, value in data.items() if value}


def listed_in_settings(text: str, key: Key) -> str:
    """Settings are edited as the frontmatter that they would be."""
    opening = re.match(r"(?:(?:#.*|\s*)\n)*---[ \t]*\n", text)
    head, body = text[: opening.end() if opening else 0], text[opening.end() if opening else 0 :]
    body += "" if body.endswith("\n") or not body else "\n"
    try:
        return head + add_to_field(f"---\n{body}---\n", "keys", key.id)[4:-4]
    except VaultError as error:
        raise VaultError(
            f"{SETTINGS_FILE} is too unusual to edit safely. Add {key.id} under `keys:` by hand."
        ) from error


Change = tuple[FactLine, str | None]
"""A line and its new text, or None to remove it."""


def edited(path: str, changes: Sequence[Change], appended: Sequence[str], text: str) -> str:
    if changes:
        text = _rewritten(path, changes, text)
    if appended:
        title = path.rpartition("/")[2].removesuffix(".md").capitalize()
        text = append_item(text or f"# {title} facts\n", "\n".join(appended))
    return text


def _rewritten(path: str, changes: Sequence[Change], text: str) -> str:
    waiting: dict[str, list[str | None]] = defaultdict(list)
    for line, new in changes:
        waiting[line.raw].append(new)
    rows, hidden = text.split("\n"), set()
    # Of several equal lines the first is the one that is kept, so changes are dealt from the end.
    for line in reversed(read_facts(path, text)):
        new = waiting[line.raw].pop() if waiting[line.raw] else line.raw
        start, end = line.line - 1, line.line + line.raw.count("\n")
        if new is None:
            _lift_children(rows, start, end)
            del rows[start:end]
        elif new != line.raw:
            # Or the next line of a paragraph would become the rest of this item.
            runs_on = end < len(rows) and rows[end].strip() and not bullet_of(rows[end])
            rows[start:end] = [*new.split("\n"), *[""] * bool(runs_on)]
        if new and line.private:
            hidden.add(" ".join(new.split()))
    for line in read_facts(path, "\n".join(rows)) if hidden else ():
        # It was private only through a line that has gone, or that it is now parted from.
        if not line.private and " ".join(line.raw.split()) in hidden:
            rows[line.line - 1] = marked_private(rows[line.line - 1])
    return "\n".join(rows)


def _lift_children(rows: list[str], start: int, end: int) -> None:
    """Without their parent, indented lines would be read as code or as another's children."""
    margin = _margin(rows[start])

    def is_inside(at: int) -> bool:
        return not rows[at].strip() or _width(_margin(rows[at])) > _width(margin)

    children = [at for at in takewhile(is_inside, range(end, len(rows))) if rows[at].strip()]
    step = min((_width(_margin(rows[at])) for at in children), default=0)
    for at in children:
        rows[at] = margin + " " * (_width(_margin(rows[at])) - step) + rows[at].lstrip()


def _margin(row: str) -> str:
    return row[: len(row) - len(row.lstrip())]


def _width(margin: str) -> int:
    return len(margin.expandtabs(4))
