"""Splits a note into what the index holds: a record of the whole, and a piece for each row.

A piece is the title, an entry, or a part of a long entry. In an episode it is one sentence, so
that a remark in passing is found by itself.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from enum import IntEnum
from itertools import groupby
from typing import NamedTuple

from vaultsync.index.documents.cache import Document
from vaultsync.index.relations import is_known_relation, relation_name
from vaultsync.language.english import LABELS
from vaultsync.language.sentences import sentence_spans
from vaultsync.language.words import words
from vaultsync.notes.dates import date_in_name, date_of_path
from vaultsync.notes.encrypted_text import Decrypt, has_encrypted, opened_text
from vaultsync.notes.episode_format import (
    ASSISTANT,
    ENCRYPTED_SENTENCE,
    ME,
    Message,
    Voice,
    read_messages,
)
from vaultsync.notes.frontmatter import as_list
from vaultsync.notes.inline import read_inline
from vaultsync.notes.links import Link, name_of, readable, unescaped, without_ending
from vaultsync.notes.parse import Entry, Note

SCOPE_OPENING = "[scope:"
_PIECE_CHARACTERS = 1000
_OVERLAP = 150
_BREAK = re.compile(r"\s+")
# "Sure!" or "1." means nothing alone. Chat with no full stops is cut into readable parts.
_SHORTEST_SENTENCE = 25
_PART = re.compile(r"\S.{0,399}(?= |$)|\S{400}")
# A document's short lines are joined up to this length, or more if it has too many of them.
_SHORTEST_PASSAGE, _MOST_PASSAGES = 40, 5000
_WRAPPED_LINE = re.compile(r".{55,}[\w,;-]\s*")


class Kind(IntEnum):
    TITLE = 0
    HEADING = 1
    FIELD = 2
    ITEM = 3
    PARAGRAPH = 4
    ROW = 5
    CODE = 6


@dataclass(frozen=True, slots=True)
class Reference:
    """A link, or a plain name under a known relation. `subject` is who has that relation, if
    not the note itself."""

    link: Link
    relation: str = ""
    subject: Link | None = None
    plain: bool = False


@dataclass(frozen=True, slots=True)
class Piece:
    """`text` is verbatim and `wording` is what a reader sees. `heading` is the number, within
    the note, of the piece that heads it: the title's is 0. In an episode it has a `voice` and the
    `minute` of its day, and if it `is_encrypted` its words may not reach the disk in the clear.
    It `has_scope` if it, or an item that it is nested in, says where it holds."""

    kind: Kind
    line: int
    end_line: int
    text: str
    wording: str
    day: date | None = None
    heading: int = 0
    level: int = 0
    speaker: str | None = None
    private: bool = False
    is_event: bool = False
    tags: tuple[str, ...] = ()
    references: tuple[Reference, ...] = ()
    voice: Voice = Voice.NOBODY
    minute: int = 0
    opens_message: bool = False
    is_encrypted: bool = False
    has_scope: bool = False
    page: int = 0


class NoteRecord(NamedTuple):
    """`declared` are the words by which a note may say what it is: its type, tags, categories.

    Only an episode has a `project`, a `conversation`, or the marks of a `repository`. `moved` has
    the first line, the last line and the scope of each of its messages that has one of its own.
    """

    path: str
    title: str
    aliases: list[str]
    tags: list[str]
    declared: list[str]
    private: bool
    warning: tuple[int, str] | None
    rows: int
    project: str = ""
    conversation: str = ""
    repository: str = ""
    moved: tuple[tuple[int, int, str], ...] = ()

    def names(self) -> list[tuple[str, int]]:
        """Returns its names, each with its strength: file name and path, then title, then alias."""
        names = [(name_of(self.path), 3), (without_ending(self.path), 3), (self.title, 2)]
        return [*names, *((alias, 1) for alias in self.aliases)]

    def title_keys(self) -> list[str]:
        return [title_key(name) for name, _ in self.names()]


def title_key(name: str) -> str:
    return " ".join(words(name)) or name


def read_pieces(note: Note) -> tuple[NoteRecord, list[Piece]]:
    # A title or alias must not give away a field that is marked private.
    hidden = (
        key for e in note.entries if e.private and e.kind == "field" for key, _ in e.attributes
    )
    if any(key.lower().startswith(("title", "alias", "display")) for key in hidden):
        note = replace(note, title=name_of(note.path), aliases=())
    pieces = [_title_piece(note)]
    headings: list[int] = []
    scoped: set[int] = set()
    own_day = f"date: {date_of_path(note.path)}"
    for entry in note.entries:
        # Such a field only repeats the note's name, and would be recalled for that day.
        if entry.kind == "field" and entry.sentence == own_day:
            continue
        if entry.kind == "heading":
            headings = [at for at in headings if pieces[at].level < entry.level]
        above = headings[-1] if headings else 0
        if entry.kind == "heading":
            headings.append(len(pieces))
        piece = _entry_piece(entry, note, above)
        if SCOPE_OPENING in entry.text or entry.parent in scoped:
            scoped.add(entry.line)
            piece = replace(piece, has_scope=True)
        pieces += _split_long(piece)
    declared = [*note.frontmatter.texts("type", "category", "categories"), *note.tags]
    record = NoteRecord(
        note.path,
        note.title,
        list(note.aliases),
        list(note.tags),
        [readable(word).lower() for word in declared],
        note.private,
        note.frontmatter.error,
        len(pieces),
    )
    return record, pieces


def read_document(path: str, document: Document) -> tuple[NoteRecord, list[Piece]]:
    """Others may have written it, so it has no links, tags or speakers, and declares nothing."""
    title, day = name_of(path).rpartition(".")[0], date_in_name(path)
    shortest = max(_SHORTEST_PASSAGE, sum(map(len, document.pages)) // _MOST_PASSAGES)
    pieces: list[Piece] = []
    line = 1
    for page, label, text in document.labelled_pages():
        line += label.count("\n")
        for at, passage in _passages(text, shortest):
            lines = line + at, line + at + passage.count("\n")
            pieces += _split_long(Piece(Kind.PARAGRAPH, *lines, passage, passage, day, page=page))
        line += text.count("\n") + 2
    lead = pieces[0] if pieces else Piece(Kind.TITLE, 1, 1, "", "", day)
    pieces.insert(0, replace(lead, kind=Kind.TITLE, wording=title))
    return NoteRecord(path, title, [], [], [], document.private, None, len(pieces)), pieces


def _passages(text: str, shortest: int) -> Iterator[tuple[int, str]]:
    """Yields each with the number of lines before it. A sentence that is wrapped stays whole."""
    lines, start, size = text.split("\n"), 0, 0
    for at, line in enumerate(lines):
        start, size = (start if size else at), size + len(line.strip())
        is_over = size >= shortest and not _WRAPPED_LINE.fullmatch(line)
        if is_over or (size and at == len(lines) - 1):
            yield start, "\n".join(lines[start : at + 1]).strip()
            size = 0


def read_encrypted(
    parse: Callable[[str], Note], text: str, decrypt: Decrypt
) -> tuple[NoteRecord, list[Piece]]:
    """`read_pieces` for a note with encrypted sentences. A shard stores names, links, tags and
    speakers in the clear, so none of those comes from a decrypted line."""
    record, (title, *closed) = read_pieces(parse(opened_text(text)))
    opened = parse(opened_text(text, decrypt))
    hidden = {number for number, line in enumerate(text.split("\n"), 1) if has_encrypted(line)}
    lines = {n for entry in opened.entries if hidden.intersection(entry.span) for n in entry.span}
    clear = {piece.line: piece for piece in closed}
    pieces = [title]
    for piece in read_pieces(opened)[1][1:]:
        if piece.line in lines:
            twin = clear.get(piece.line, replace(piece, tags=(), references=()))
            piece = replace(piece, tags=twin.tags, references=twin.references, speaker=None)
        pieces.append(replace(piece, is_encrypted=piece.line in lines))
    return record._replace(rows=len(pieces), private=record.private or opened.private), pieces


def _title_piece(note: Note) -> Piece:
    """A file name stands on no line, so a hit on the title shows how the note opens."""
    public = [entry for entry in note.entries if not entry.private]
    prose = (entry for entry in public if entry.kind in ("paragraph", "item"))
    names = "\n".join(dict.fromkeys([note.title, name_of(note.path), *note.aliases]))
    if (lead := next(prose, public[0] if public else None)) is None:
        return Piece(Kind.TITLE, 1, 1, "", names, note.date)
    first = next(_split_long(_entry_piece(lead, note, 0)))
    return Piece(
        Kind.TITLE,
        first.line,
        first.end_line,
        first.text,
        names,
        first.day,
        has_scope=SCOPE_OPENING in first.text,
    )


def _entry_piece(entry: Entry, note: Note, heading: int) -> Piece:
    speaker = entry.speaker
    is_name = speaker and all(w[0].isupper() or not w.isascii() for w in speaker.split())
    return Piece(
        Kind[entry.kind.upper()],
        entry.line,
        entry.end_line,
        entry.text,
        _wording(entry.sentence, entry.links),
        entry.date,
        heading,
        entry.level,
        speaker if speaker and is_name and speaker.lower() not in LABELS else None,
        entry.private,
        entry.is_event,
        entry.tags,
        tuple(_references(entry, note)),
    )


def _wording(text: str, links: tuple[Link, ...]) -> str:
    """Adds the names that links hide, so that `[[Maya Chen|she]]` is found by Maya too."""
    shown = readable(text)
    hidden = (link.name for link in links if link.name in text and link.name not in shown)
    return " ".join([shown, *dict.fromkeys(hidden)])


def _references(entry: Entry, note: Note) -> Iterator[Reference]:
    typed: list[Reference] = []
    for key, value in entry.attributes:
        relation = relation_name(key)
        if links := read_inline(value).links:
            typed += (Reference(link, relation) for link in links)
        elif is_known_relation(relation):
            typed += (Reference(Link(name), relation, plain=True) for name in as_list(value))
    related = {reference.link for reference in typed}
    others = [link for link in dict.fromkeys(entry.links) if link not in related]
    # In a log, `[[Maya]] joined [colleague: [[Tom]]]` speaks of Maya and not of the day.
    subject = others[0] if others and entry.is_event and note.date else None
    yield from (replace(reference, subject=subject) for reference in typed)
    yield from map(Reference, others)


def _split_long(piece: Piece) -> Iterator[Piece]:
    """Cuts a long piece into overlapping parts. Each reference goes with the part that has it."""
    text = piece.text
    if len(text) <= _PIECE_CHARACTERS:
        yield piece
        return
    start, line = 0, piece.line
    unplaced = dict.fromkeys(piece.references, 0)
    unplaced |= {ref: text.find(ref.link.name) for ref in piece.references[:1000]}
    while True:
        end = _break_near(text, start + _PIECE_CHARACTERS - _OVERLAP // 2)
        part = text[start:end].rstrip()
        own = tuple(reference for reference, at in unplaced.items() if at < end)
        for reference in own:
            del unplaced[reference]
        yield replace(
            piece,
            line=line,
            end_line=line + part.count("\n"),
            text=part,
            wording=_wording(part, tuple(reference.link for reference in own)),
            references=own,
        )
        if end >= len(text):
            return
        following = _break_near(text, end - _OVERLAP)
        start, line = following, line + text.count("\n", start, following)


def _break_near(text: str, at: int) -> int:
    gap = _BREAK.search(text, at, at + _OVERLAP // 2)
    return gap.end() if gap else at


def read_episode(
    note: Note, text: str, decrypt: Callable[[str], str]
) -> tuple[NoteRecord, list[Piece]]:
    """Lines that a person has added between the messages are indexed as in any note."""
    messages = read_messages(text, note.frontmatter)
    spoken = {line for message in messages for line in range(message.line, message.end_line + 1)}
    record, (title, *entries) = read_pieces(note)
    hidden = note.private_lines
    # A person may have given a message a tag or a link.
    marked = {entry.line: entry for entry in entries if entry.tags or entry.references}
    pieces = [entry for entry in entries if entry.line not in spoken and entry.kind > Kind.FIELD]
    for message in messages:
        for number, piece in enumerate(_message_pieces(message, decrypt)):
            if entry := marked.pop(piece.line, None):
                piece = replace(piece, tags=entry.tags, references=entry.references)
            private = piece.is_encrypted or piece.line in hidden
            pieces.append(replace(piece, private=private, opens_message=not number))
    pieces = sorted((replace(piece, heading=0) for piece in pieces), key=lambda piece: piece.line)
    project, conversation, repository = (
        next(iter(note.frontmatter.texts(key)), "")
        for key in ("project", "conversation", "repository")
    )
    record = record._replace(rows=len(pieces) + 1, conversation=conversation)
    moved = tuple((one.line, one.end_line, one.scope) for one in messages if one.scope)
    record = record._replace(project=project, repository=repository, moved=moved)
    # The note's name says nothing of what was said, but its project does.
    lead = next((piece for piece in pieces if not piece.private), replace(title, text=""))
    title = replace(title, line=lead.line, end_line=lead.end_line, text=lead.text, voice=lead.voice)
    return record, [replace(title, wording=project), *pieces]


def _message_pieces(message: Message, decrypt: Callable[[str], str]) -> Iterator[Piece]:
    speaker = None if message.speaker in (ME, ASSISTANT) else message.speaker
    blank = Piece(Kind.ITEM, 0, 0, "", "", message.day, speaker=speaker, is_event=True)
    blank = replace(blank, voice=message.voice, minute=message.minute)
    blank = replace(blank, has_scope=bool(message.scope))
    for is_code, group in groupby(message.numbered_lines(), key=lambda line: line[2]):
        lines = list(group)
        if is_code:
            code = "\n".join(text for _, text, _ in lines)
            place = replace(blank, kind=Kind.CODE, line=lines[0][0], end_line=lines[-1][0])
            yield from _split_long(replace(place, text=code, wording=code))
            continue
        for number, text, _ in lines:
            for part in _parts(text):
                place = replace(blank, line=number, end_line=number)
                if encrypted := ENCRYPTED_SENTENCE.fullmatch(part):
                    plain = decrypt(encrypted[1])
                    yield replace(place, text=plain, wording=plain, is_encrypted=True)
                else:
                    yield replace(place, text=part, wording=unescaped(part))
    place = replace(blank, kind=Kind.FIELD, line=message.end_line, end_line=message.end_line)
    yield from (replace(place, text=text, wording=unescaped(text)) for text in message.code_changes)


def _parts(line: str) -> Iterator[str]:
    at = 0
    for encrypted in ENCRYPTED_SENTENCE.finditer(line):
        yield from _sentences(line[at : encrypted.start()])
        yield encrypted[0]
        at = encrypted.end()
    yield from _sentences(line[at:])


def _sentences(text: str) -> Iterator[str]:
    spans: list[tuple[int, int]] = []
    for start, end in sentence_spans(text):
        if spans and spans[-1][1] - spans[-1][0] < _SHORTEST_SENTENCE:
            start = spans.pop()[0]
        spans.append((start, end))
    return (part for start, end in spans for part in _PART.findall(text[start:end]))
