"""Facts as the index sees them: only those that hold, decrypted, and only in memory."""

import re
from collections import defaultdict
from dataclasses import replace

from vaultsync.index.relations import relation_name
from vaultsync.index.scan import is_excluded
from vaultsync.index.storage.pieces import NoteRecord, Piece, Reference, read_pieces
from vaultsync.index.storage.shard import Overlay
from vaultsync.language.english import ROLES
from vaultsync.memory.facts.book import Book, Record
from vaultsync.memory.facts.claims import relations_in
from vaultsync.memory.facts.stated_relations import Tie
from vaultsync.notes.fact_lines import as_top_item, fact_line
from vaultsync.notes.inline import read_inline
from vaultsync.notes.links import Link, readable
from vaultsync.notes.parse import Entry, parse_note
from vaultsync.privacy.secrets import mask
from vaultsync.privacy.topics import PERSONAL, category_of

OWNER = "Me"
_SUBJECT = re.compile(r"(?:(?:my|our) )?(\w+)(?![\w.-])", re.I)


def overlay_of(book: Book) -> Overlay:
    layout = book.settings.layout
    paths = [path for path in (layout.long_term, layout.short_term) if book.texts[path]]
    paths = [path for path in paths if not is_excluded(path, book.settings.exclude)]
    ties = {record: relations_in(readable(record.words)) for record in book.live()}
    people = {tie.name for own in ties.values() for tie in own if tie.kind == "person"}
    return Overlay([_indexed(book, path, ties) for path in paths], frozenset({OWNER, *people}))


def _indexed(
    book: Book, path: str, ties: dict[Record, list[Tie]]
) -> tuple[NoteRecord, list[Piece]]:
    note = parse_note(path, mask(book.texts[path]))
    records = {it.line.line: it for it in book.live() if it.line.path == path}
    others = [
        replace(entry, private=entry.private or category_of(entry.text) in PERSONAL)
        for entry in note.entries
        if entry.kind not in ("item", "paragraph") and entry.level != 1
    ]
    entries = sorted([*others, *map(_entry, records.values())], key=lambda entry: entry.line)
    record, (title, *pieces) = read_pieces(replace(note, entries=tuple(entries)))
    # "Short-term facts" says nothing about any one of them.
    kin = {private: _kin(ties, private) for private in (False, True)}
    for at, piece in enumerate(pieces):
        if fact := records.get(piece.line):
            pieces[at] = _tied(_also_called(piece, fact.words, kin[fact.private]), ties[fact])
    return record, [replace(title, wording=""), *pieces]


def _kin(ties: dict[Record, list[Tie]], with_private: bool) -> dict[str, str]:
    """From "Daughter is Ines", that each word stands for the other. Not so with two daughters."""
    names = defaultdict(set)
    for record, own in ties.items():
        for tie in own if with_private or not record.private else ():
            if tie.subject is None and tie.kind == "person":
                names[tie.relation].add(tie.name)
    sole = {relation: min(own) for relation, own in names.items() if len(own) == 1}
    by_role = {word: sole[role] for word, role in ROLES.items() if role in sole}
    return by_role | {name.partition(" ")[0].lower(): role for role, name in sole.items()}


def _also_called(piece: Piece, words: str, kin: dict[str, str]) -> Piece:
    """So that "Daughter is allergic to peanuts" is found by her name."""
    subject = _SUBJECT.match(readable(words)) if kin else None
    other = kin.get(subject[1].lower()) if subject else None
    if not other or other.lower() in words.lower():
        return piece
    return replace(piece, wording=f"{other} {piece.wording}")


def _entry(record: Record) -> Entry:
    line, words = record.line, mask(record.words)
    # A copied line may bear the id of another fact.
    is_verbatim = "sealed" not in line.attributes and record.has_id == ("id" in line.attributes)
    data = {"id": record.id} if record.has_id else {}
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


def _tied(piece: Piece, ties: list[Tie]) -> Piece:
    references = (
        Reference(Link(tie.name), relation_name(tie.relation), Link(tie.subject or OWNER), True)
        for tie in ties
    )
    return replace(piece, references=(*piece.references, *references)) if ties else piece
