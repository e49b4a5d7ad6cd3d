"""Edits to the three files of facts, gathered so that they make one commit."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import takewhile

from vaultsync.memory.facts.fact import SHARED_CHAT, SOURCES, new_id
from vaultsync.memory.facts.fact_cache import current_facts
from vaultsync.memory.facts.fact_set import FactRecord
from vaultsync.memory.scope import project_in
from vaultsync.notes.edit import append_item
from vaultsync.notes.fact_lines import (
    FactLine,
    as_top_item,
    bullet_of,
    fact_line,
    marked_private,
    read_facts,
    with_attributes,
    with_date,
    without_conflict,
)
from vaultsync.privacy.encryption import (
    Key,
    MissingKeyError,
    Plaintext,
    backup_advice,
    current_key,
    encrypt,
    new_key,
    store_key,
)
from vaultsync.screening.screener import Screener
from vaultsync.screening.sentence_encryption import with_key_listed
from vaultsync.session.call import Call
from vaultsync.settings.config import SETTINGS_FILE
from vaultsync.store.writes.transaction import Edit

Change = tuple[FactLine, str | None]
"""A line and its new text, or None to remove it."""


class FactPlan:
    """A line is addressed by its text, so an edit fits even if the file changed around it."""

    def __init__(self, call: Call, dry_run: bool = False) -> None:
        self.facts, self.time = current_facts(call), call.sure_time(record=not dry_run)
        self._root, self._dry_run = call.session.repo.root, dry_run
        self.screener = Screener(call, dry_run)
        self.made_key: Key | None = None
        self._rewritten: dict[tuple[str, int], Change] = {}
        self._appended: dict[str, list[str]] = defaultdict(list)

    def key(self) -> Key:
        """Returns the vault's key, and makes it if this is the first personal fact."""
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

    def warn_of_new_key(self) -> None:
        if self.made_key:
            logging.getLogger("vaultsync").warning(backup_advice(self.made_key))

    def touches(self, record: FactRecord) -> bool:
        return (record.line.path, record.line.line) in self._rewritten

    def append(self, line: str, permanent: bool) -> None:
        layout = self.facts.settings.layout
        self._appended[layout.long_term if permanent else layout.short_term].append(line)

    def rewrite(self, line: FactLine, new: str | None) -> None:
        if new != line.raw:
            self._rewritten[line.path, line.line] = line, new

    def encrypted_line(self, record: FactRecord, id: str) -> str:
        """Returns the record's line, encrypted with the current key under this id."""
        dropped, words = ("sealed", "category", "personal", "id"), record.words
        kept = {key: value for key, value in record.line.attributes.items() if key not in dropped}
        if record.source not in SOURCES:
            words = f"{words} (source: {kept.pop('source')})"
        ciphertext = encrypt(Plaintext(words, record.category), id, self.key())
        raw = fact_line(record.day, "", {"sealed": ciphertext, **kept, "id": id}, True)
        return (bullet_of(record.line.raw) or "- ") + raw.removeprefix("- ")

    def update(
        self,
        record: FactRecord,
        data: Mapping[str, str],
        permanent: bool = False,
        encrypt_anew: bool = False,
        hide: bool = False,
    ) -> str:
        """Sets attributes, and gives the line any date, id or encryption it lacks. Returns its id.

        Its duplicates are removed, since they have been counted into it.
        """
        line, copies = record.line, record.copies
        id = new_id() if record.id in self.facts.retired.by_id else record.id
        if copies:
            data = {**_merged_attributes(record), **data}
        if not line.day and (start := self.time.start.date()) > self.facts.today:
            data = {**data, "repeated": str(start)}
        if encrypt_anew or line.is_exposed:
            id = new_id() if record.id_is_a_hash else id
            raw = self.encrypted_line(record, id)
        else:
            raw = with_attributes(with_date(line.raw, record.day), {"id": id})
        raw = with_attributes(without_conflict(raw) if copies else raw, data)
        raw = marked_private(raw) if hide else raw
        for copy in copies:
            self.rewrite(copy.line, None)
        if (permanent or record.permanent) and line.path != self.facts.settings.layout.long_term:
            self.rewrite(line, None)
            raw = as_top_item(raw)
            self.append(marked_private(raw) if line.private else raw, permanent=True)
        else:
            self.rewrite(line, raw)
        return id

    def remove(self, record: FactRecord) -> None:
        for copy in (record, *record.copies):
            self.rewrite(copy.line, None)

    def retire(self, record: FactRecord, successor: str = "", by_shared: bool = False) -> None:
        facts, id, keyed = self.facts, record.id, ""
        if record.state != "locked":
            keyed = facts.retired.hash_of(record.digest, self.key() if record.personal else None)
        if record.personal and record.id_is_a_hash:
            id = new_id()
        data = {"hash": keyed, "successor": successor, "source": SHARED_CHAT * by_shared}
        data |= {"scope": record.scope if project_in(record.scope) else "", "id": id}
        entry = fact_line(
            facts.today,
            "Superseded" if successor else "Forgotten",
            data,
            "scope" in record.line.attributes and record.private,
        )
        self._appended[facts.settings.layout.retired].append(entry)
        self.remove(record)
        for other in facts.sharing_id.get(record.id, ()):
            if other.state == "live" and not self.touches(other):
                # It gets an id of its own, or it would be retired with its original.
                self.update(other, {})

    def edits(self) -> dict[str, Edit]:
        """The edits are ordered so that a crash between files may double a fact, but loses none."""
        layout, edits = self.facts.settings.layout, dict[str, Edit]()
        if self.made_key:
            edits[SETTINGS_FILE] = partial(with_key_listed, key=self.made_key)
        for path in (layout.long_term, layout.short_term, layout.retired):
            changes = [change for key, change in sorted(self._rewritten.items()) if key[0] == path]
            if changes or self._appended[path]:
                edits[path] = partial(_edited, path, changes, self._appended[path])
        return edits


def _merged_attributes(record: FactRecord) -> dict[str, str]:
    copies = record, *record.copies
    verified = (copy.line.attributes["verified"] for copy in copies if copy.verified)
    data = {
        "references": str(record.references or ""),
        "repeated": str(record.stated) if record.stated > record.day else "",
        "verified": next(verified, ""),
    }
    return {key: value for key, value in data.items() if value}


def _edited(path: str, changes: Sequence[Change], appended: Sequence[str], text: str) -> str:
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
    rows, was_private = text.split("\n"), set()
    # Of several equal lines the first is the one that is kept, so changes are dealt from the end.
    for line in reversed(read_facts(path, text)):
        new = waiting[line.raw].pop() if waiting[line.raw] else line.raw
        start, end = line.line - 1, line.line + line.raw.count("\n")
        if new is None:
            _lift_children(rows, start, end)
            del rows[start:end]
        elif new != line.raw:
            # A blank line keeps the next line of a paragraph from joining this item.
            runs_on = end < len(rows) and rows[end].strip() and not bullet_of(rows[end])
            rows[start:end] = [*new.split("\n"), *[""] * bool(runs_on)]
        if new and line.private:
            was_private.add(" ".join(new.split()))
    for line in read_facts(path, "\n".join(rows)) if was_private else ():
        # It was private only through a line that has gone, or that it is now parted from.
        if not line.private and " ".join(line.raw.split()) in was_private:
            rows[line.line - 1] = marked_private(rows[line.line - 1])
    return "\n".join(rows)


def _lift_children(rows: list[str], start: int, end: int) -> None:
    """Unindents the children of a removed line, which would read as code or as another's."""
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
