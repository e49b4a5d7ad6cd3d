"""Makes the index's pieces of the facts that hold. They are decrypted, and stay in memory."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import groupby
from operator import attrgetter

from vaultsync.index.relations import relation_name
from vaultsync.index.scan import is_excluded
from vaultsync.index.storage.pieces import Kind, NoteRecord, Piece, Reference, read_pieces
from vaultsync.index.storage.shard import Overlay
from vaultsync.language.english import ROLES
from vaultsync.memory.facts.fact_set import FactRecord, FactSet
from vaultsync.notes.dated_runs import without_inner_items
from vaultsync.notes.fact_lines import as_top_item, fact_line
from vaultsync.notes.inline import read_inline
from vaultsync.notes.links import Link, readable
from vaultsync.notes.parse import Entry, parse_note
from vaultsync.privacy.secrets import mask
from vaultsync.privacy.topics import personal_topic
from vaultsync.statements.stated_relations import StatedRelation, relations_in

_OWNER_NAME = "Me"
_LINE = attrgetter("line")
_SUBJECT = re.compile(r"(?:(?:my|our) )?(\w+)(?![\w.-])", re.I)


class FactOverlay:
    """Keeps the relations and the pieces of each fact, so that only a changed one is read again."""

    def __init__(self) -> None:
        self._relations: dict[str, list[StatedRelation]] = {}
        self._aliases: dict[bool, dict[str, str]] = {}
        self._pieces: dict[str, dict[object, list[Piece]]] = defaultdict(dict)

    def of(self, facts: FactSet) -> Overlay:
        layout, live, known = facts.settings.layout, facts.live(), self._relations
        paths = [path for path in (layout.long_term, layout.short_term) if facts.texts[path]]
        paths = [path for path in paths if not is_excluded(path, facts.settings.exclude)]
        self._relations = {
            words: known[words] if words in known else relations_in(readable(words))
            for words in (record.words for record in live)
        }
        relations = {record: own for record in live if (own := self._relations[record.words])}
        aliases = {private: _aliases(relations, private) for private in (False, True)}
        if aliases != self._aliases:
            self._aliases, self._pieces = aliases, defaultdict(dict)
        people = {one.name for own in relations.values() for one in own if one.kind == "person"}
        notes = [self._file(path, facts.texts[path], live) for path in paths]
        return Overlay(notes, frozenset({_OWNER_NAME, *people}))

    def _file(self, path: str, text: str, live: list[FactRecord]) -> tuple[NoteRecord, list[Piece]]:
        note, known = parse_note(path, mask(without_inner_items(text))), self._pieces[path]
        others = [
            replace(entry, private=entry.private or bool(personal_topic(entry.text)))
            for entry in note.entries
            if entry.kind not in ("item", "paragraph") and entry.level != 1
        ]
        # These are all that a fact's pieces are made from.
        keys = {
            r: (r.line.line, r.line.raw, r.words, r.id, r.has_id, r.day, r.private, note.date)
            for r in live
            if r.line.path == path
        }
        # The title shows the first public fact.
        lead = next((record for record in keys if not record.private), None)
        read = [record for record, key in keys.items() if key not in known or record is lead]
        entries = sorted([*others, *map(_entry, read)], key=lambda entry: entry.line)
        note_record, (title, *pieces) = read_pieces(replace(note, entries=tuple(entries)))
        facts_at = {record.line.line: record for record in read}
        pieces = [
            self._with_relations(piece, fact) if fact else piece
            for piece in pieces
            if not (fact := facts_at.get(piece.line)) or keys[fact] not in known
        ]
        pieces += [piece for key in keys.values() for piece in known.get(key, ())]
        # The title is not indexed, since "Short-term facts" says nothing about any one of them.
        pieces = _under_headings([replace(title, wording=""), *sorted(pieces, key=_LINE)])
        by_line = {line: [*parts] for line, parts in groupby(pieces[1:], _LINE)}
        self._pieces[path] = {key: by_line[record.line.line] for record, key in keys.items()}
        return note_record._replace(rows=len(pieces)), pieces

    def _with_relations(self, piece: Piece, fact: FactRecord) -> Piece:
        piece = _with_alias(piece, fact.words, self._aliases[fact.private])
        stated = tuple(map(_reference, self._relations[fact.words]))
        return replace(piece, references=piece.references + stated) if stated else piece


def _under_headings(pieces: list[Piece]) -> list[Piece]:
    """Gives each piece the number that its heading has among these."""
    above = [0]
    for at, piece in enumerate(pieces):
        if piece.kind is Kind.HEADING:
            above = [number for number in above if pieces[number].level < piece.level]
        if piece.heading != above[-1]:
            pieces[at] = replace(piece, heading=above[-1])
        if piece.kind is Kind.HEADING:
            above.append(at)
    return pieces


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
