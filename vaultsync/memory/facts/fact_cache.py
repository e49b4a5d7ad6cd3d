"""Keeps the facts current, and gives them to the index.

They are read again when their files, the keys or the day change. The index gets only those that
hold, decrypted, and keeps them only in memory.
"""

import datetime
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import cache

from vaultsync.errors import Problem, VaultError
from vaultsync.index.relations import relation_name
from vaultsync.index.scan import is_excluded
from vaultsync.index.storage.pieces import NoteRecord, Piece, Reference, read_pieces
from vaultsync.index.storage.shard import Overlay
from vaultsync.language.english import ROLES
from vaultsync.memory.facts import recall_counts
from vaultsync.memory.facts.fact_set import FactRecord, FactSet
from vaultsync.notes.fact_lines import FactLine, as_top_item, fact_line
from vaultsync.notes.inline import read_inline
from vaultsync.notes.links import Link, readable
from vaultsync.notes.parse import Entry, parse_note
from vaultsync.privacy.encryption import load_keys
from vaultsync.privacy.secrets import mask
from vaultsync.privacy.topics import PERSONAL, category_of
from vaultsync.session.call import Call, Session
from vaultsync.settings.config import SETTINGS_FILE
from vaultsync.statements.stated_relations import StatedRelation, relations_in
from vaultsync.store.files import read_bytes, text_of

_BLAMED = re.compile(rb"^([0-9a-f]{40,64}) \d+ (\d+).*?^author-time (\d+)$", re.M | re.S)

_OWNER_NAME = "Me"
_SUBJECT = re.compile(r"(?:(?:my|our) )?(\w+)(?![\w.-])", re.I)


class FactCache:
    def __init__(self, session: Session) -> None:
        self._repo, self._settings = session.repo, session.settings()
        self._read_from: object = None
        self._facts: FactSet | None = None
        self._overlay: Overlay | None = None
        self._decoded: dict[str, tuple[bytes | None, str]] = {}
        self.unreadable: list[Problem] = []

    def facts(self, today: datetime.date) -> FactSet:
        texts = self._texts()
        keys = load_keys() if self._settings.keys or any(texts.values()) else {}
        if self._facts is None or self._read_from != (texts, keys, today):
            days, day_saved = cache(self._days_typed), cache(self._day_saved)

            def typed_on(line: FactLine) -> datetime.date:
                return min(today, days(line.path).get(line.line) or day_saved(line.path))

            counts = recall_counts.counts(self._repo)
            self._facts = FactSet(texts, self._settings, keys, today, counts, typed_on)
            self._read_from, self._overlay = (texts, keys, today), None
        return self._facts

    def overlay(self, today: datetime.date) -> Overlay:
        facts = self.facts(today)
        self._overlay = self._overlay or _overlay_of(facts)
        return self._overlay

    def _texts(self) -> dict[str, str]:
        """Reads the files. If the retired facts cannot be read, no fact is known to hold."""
        layout = self._settings.layout
        texts, self.unreadable = dict.fromkeys(layout.fact_files, ""), []
        for path in texts:
            try:
                texts[path] = self._text(path)
            except VaultError as error:
                self.unreadable.append(Problem("facts", "Facts are left out.", str(error), path))
        lacks_retired = any(problem.path == layout.retired for problem in self.unreadable)
        return dict.fromkeys(texts, "") if lacks_retired else texts

    def _text(self, path: str) -> str:
        """Every call reads the file, and decoding it is most of that cost."""
        data = read_bytes(self._repo.root, path)
        if path not in self._decoded or self._decoded[path][0] != data:
            self._decoded[path] = data, text_of(path, data)
        return self._decoded[path][1]

    def _days_typed(self, path: str) -> dict[int, datetime.date]:
        with suppress(VaultError):
            blamed = self._repo.git.run("blame", "-w", "--line-porcelain", "--", path)
            return {
                int(line): self._day_of(int(time))
                for commit, line, time in _BLAMED.findall(blamed)
                if commit.strip(b"0")
            }
        return {}

    def _day_saved(self, path: str) -> datetime.date:
        """A file's time may be wrong, but what is not committed is no older than what is."""
        times = [(self._repo.root / path).stat().st_mtime]
        with suppress(VaultError):
            last = self._repo.git.line("log", "-1", "--format=%at", "--", path, SETTINGS_FILE)
            times += map(int, last.split())
        return self._day_of(max(times))

    def _day_of(self, time: float) -> datetime.date:
        return datetime.datetime.fromtimestamp(time, self._settings.timezone).date()


def current_facts(call: Call) -> FactSet:
    return call.session.cache(FactCache).facts(call.now.date())


def facts_for_index(call: Call) -> Overlay:
    return call.session.cache(FactCache).overlay(call.now.date())


def _overlay_of(facts: FactSet) -> Overlay:
    layout = facts.settings.layout
    paths = [path for path in (layout.long_term, layout.short_term) if facts.texts[path]]
    paths = [path for path in paths if not is_excluded(path, facts.settings.exclude)]
    relations = {record: relations_in(readable(record.words)) for record in facts.live()}
    people = {
        stated.name for own in relations.values() for stated in own if stated.kind == "person"
    }
    return Overlay(
        [_index_file(facts, path, relations) for path in paths], frozenset({_OWNER_NAME, *people})
    )


def _index_file(
    facts: FactSet, path: str, relations: dict[FactRecord, list[StatedRelation]]
) -> tuple[NoteRecord, list[Piece]]:
    note = parse_note(path, mask(facts.texts[path]))
    records = {record.line.line: record for record in facts.live() if record.line.path == path}
    others = [
        replace(entry, private=entry.private or category_of(entry.text) in PERSONAL)
        for entry in note.entries
        if entry.kind not in ("item", "paragraph") and entry.level != 1
    ]
    entries = sorted([*others, *map(_entry, records.values())], key=lambda entry: entry.line)
    note_record, (title, *pieces) = read_pieces(replace(note, entries=tuple(entries)))
    aliases = {private: _aliases(relations, private) for private in (False, True)}
    for at, piece in enumerate(pieces):
        if fact := records.get(piece.line):
            piece = _with_alias(piece, fact.words, aliases[fact.private])
            pieces[at] = replace(
                piece, references=(*piece.references, *map(_reference, relations[fact]))
            )
    # The title is not indexed, since "Short-term facts" says nothing about any one of them.
    return note_record, [replace(title, wording=""), *pieces]


def _aliases(
    relations: dict[FactRecord, list[StatedRelation]], with_private: bool
) -> dict[str, str]:
    """Maps "daughter" to "Ines" and back, given "Daughter is Ines", unless there are two."""
    names = defaultdict(set)
    for record, own in relations.items():
        for stated in own if with_private or not record.private else ():
            if stated.subject is None and stated.kind == "person":
                names[stated.relation].add(stated.name)
    sole = {relation: min(own) for relation, own in names.items() if len(own) == 1}
    by_role = {word: sole[role] for word, role in ROLES.items() if role in sole}
    return by_role | {name.partition(" ")[0].lower(): role for role, name in sole.items()}


def _with_alias(piece: Piece, words: str, aliases: dict[str, str]) -> Piece:
    """Adds the subject's alias, so that "Daughter is allergic" is found by her name."""
    subject = _SUBJECT.match(readable(words)) if aliases else None
    other = aliases.get(subject[1].lower()) if subject else None
    if not other or other.lower() in words.lower():
        return piece
    return replace(piece, wording=f"{other} {piece.wording}")


def _entry(record: FactRecord) -> Entry:
    line, words = record.line, mask(record.words)
    # A copied line may bear the id of another fact.
    is_verbatim = "sealed" not in line.attributes and record.has_id == ("id" in line.attributes)
    data = {"scope": line.attributes.get("scope", ""), "id": record.id if record.has_id else ""}
    shown = as_top_item(line.raw) if is_verbatim else fact_line(record.day, words, data)
    inline = read_inline(words)
    return Entry(
        "item",
        line.line,
        line.line + line.raw.count("\n"),
        mask(shown).removeprefix("- "),
        words,
        record.day,
        tags=tuple(inline.tags),
        attributes=tuple(inline.attributes),
        links=tuple(inline.links),
        private=record.private,
        is_event=True,
    )


def _reference(stated: StatedRelation) -> Reference:
    subject = Link(stated.subject or _OWNER_NAME)
    return Reference(Link(stated.name), relation_name(stated.relation), subject, True)
