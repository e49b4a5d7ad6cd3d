"""Edits to the three files of facts, gathered so that they make one commit."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from vaultsync.errors import VaultError
from vaultsync.memory.facts.book import Book, Record
from vaultsync.memory.facts.fact import SOURCES, new_id
from vaultsync.memory.facts.retired import retirement_line
from vaultsync.memory.facts.rewriting import Change, edited
from vaultsync.notes import fact_lines as lines
from vaultsync.notes.edit import add_to_field
from vaultsync.notes.fact_lines import FactLine
from vaultsync.privacy.encryption import Opened, seal
from vaultsync.privacy.keys import Key, MissingKeyError, current_key, new_key, store_key
from vaultsync.settings.config import SETTINGS_FILE
from vaultsync.store.writes.transaction import Edit


class Plan:
    """A line is addressed by its text, so an edit fits even if the file changed around it."""

    def __init__(self, book: Book, root: Path, is_trial: bool = False) -> None:
        self.book = book
        self._is_trial = is_trial
        self.made_key: Key | None = None
        self._root = root
        self._rewritten: dict[tuple[str, int], Change] = {}
        self._appended: dict[str, list[str]] = defaultdict(list)

    def key(self) -> Key:
        """The vault's key. The first personal fact makes it."""
        settings = self.book.settings
        if key := self.made_key or current_key(settings):
            return key
        if settings.keys:
            raise MissingKeyError(settings.keys[-1])
        return self.make_key()

    def make_key(self) -> Key:
        self.made_key = new_key()
        if not self._is_trial:
            store_key(self.made_key, self._root)
        return self.made_key

    def touches(self, record: Record) -> bool:
        return (record.line.path, record.line.line) in self._rewritten

    def append(self, line: str, permanent: bool) -> None:
        layout = self.book.settings.layout
        self._appended[layout.long_term if permanent else layout.short_term].append(line)

    def rewrite(self, line: FactLine, new: str | None) -> None:
        if new != line.raw:
            self._rewritten[line.path, line.line] = line, new

    def sealed(self, record: Record, name: str) -> str:
        """Its line, encrypted with the current key."""
        dropped, words = ("sealed", "category", "personal", "id"), record.words
        kept = {key: value for key, value in record.line.attributes.items() if key not in dropped}
        if record.source not in SOURCES:
            words = f"{words} (source: {kept.pop('source')})"
        sealed = seal(Opened(words, record.category), name, self.key())
        raw = lines.fact_line(record.day, "", {"sealed": sealed, **kept, "id": name}, True)
        return (lines.bullet_of(record.line.raw) or "- ") + raw.removeprefix("- ")

    def update(
        self,
        record: Record,
        data: Mapping[str, str],
        permanent: bool = False,
        reseal: bool = False,
        hide: bool = False,
    ) -> str:
        """Sets attributes, and gives the line the date, id and encryption that it lacks.

        Its duplicates go, since the book has counted them into it. Gives its id.
        """
        line, copies = record.line, record.copies
        name = new_id() if record.id in self.book.retired.by_id else record.id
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
        if (permanent or record.permanent) and line.path != self.book.settings.layout.long_term:
            self.rewrite(line, None)
            raw = lines.as_top_item(raw)
            self.append(lines.marked_private(raw) if line.private else raw, permanent=True)
        else:
            self.rewrite(line, raw)
        return name

    def remove(self, record: Record) -> None:
        for it in (record, *record.copies):
            self.rewrite(it.line, None)

    def retire(self, record: Record, successor: str = "", by_shared: bool = False) -> None:
        book, name, keyed = self.book, record.id, ""
        if record.fate != "locked":
            keyed = book.retired.hash_of(record.digest, self.key() if record.personal else None)
        if record.personal and record.id_is_a_hash:
            name = new_id()
        entry = retirement_line(book.today, name, keyed, successor, by_shared)
        self._appended[book.settings.layout.retired].append(entry)
        self.remove(record)
        for other in book.namesakes.get(record.id, ()):
            if other.fate == "live" and not self.touches(other):
                # It would be retired along with the line that it was copied from.
                self.update(other, {})

    def edits(self) -> dict[str, Edit]:
        """In this order a crash between two files leaves a fact twice, and never nowhere."""
        layout, edits = self.book.settings.layout, dict[str, Edit]()
        if self.made_key:
            edits[SETTINGS_FILE] = partial(listed_in_settings, key=self.made_key)
        for path in (layout.long_term, layout.short_term, layout.retired):
            changes = [change for key, change in sorted(self._rewritten.items()) if key[0] == path]
            if changes or self._appended[path]:
                edits[path] = partial(edited, path, changes, self._appended[path])
        return edits


def _folded(record: Record) -> dict[str, str]:
    verified = (it.line.attributes["verified"] for it in (record, *record.copies) if it.verified)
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
