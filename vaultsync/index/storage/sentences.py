"""An episode as the index holds it: a row for each sentence, so that a remark in passing is found
by itself."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from vaultsync.index.keyring import Keyring
from vaultsync.index.storage.pieces import Kind, NoteRecord, Piece, read_pieces, split_long
from vaultsync.language.sentences import sentence_spans
from vaultsync.notes.episode_format import ASSISTANT, ENCRYPTED_SENTENCE, ME, Message, read_messages
from vaultsync.notes.links import unescaped
from vaultsync.notes.parse import Note

_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
# "Sure!" or "1." means nothing alone. Chat with no full stops is cut into readable parts.
_SHORTEST = 25
_PART = re.compile(r"\S.{0,399}(?= |$)|\S{400}")


def read_episode(note: Note, text: str, keyring: Keyring) -> tuple[NoteRecord, list[Piece]]:
    """Lines that a person has added between the messages are indexed as in any note."""
    messages = read_messages(text, note.frontmatter)
    spoken = {line for message in messages for line in range(message.line, message.end_line + 1)}
    record, (title, *entries) = read_pieces(note)
    hidden = {n for it in note.entries if it.private for n in range(it.line, it.end_line + 1)}
    # A person may have given a message a tag or a link.
    marked = {entry.line: entry for entry in entries if entry.tags or entry.references}
    pieces = [it for it in entries if it.line not in spoken and it.kind > Kind.FIELD]
    for message in messages:
        for number, piece in enumerate(_of_message(message, keyring)):
            if entry := marked.pop(piece.line, None):
                piece = replace(piece, tags=entry.tags, references=entry.references)
            private = piece.is_sealed or piece.line in hidden
            pieces.append(replace(piece, private=private, opens_message=not number))
    pieces = sorted((replace(piece, heading=0) for piece in pieces), key=lambda piece: piece.line)
    project, conversation = (
        next(iter(note.frontmatter.texts(key)), "") for key in ("project", "conversation")
    )
    record = replace(record, rows=len(pieces) + 1, project=project, conversation=conversation)
    # The note's name says nothing of what was said, but its project does.
    lead = next((piece for piece in pieces if not piece.private), replace(title, text=""))
    title = replace(title, line=lead.line, end_line=lead.end_line, text=lead.text, voice=lead.voice)
    return record, [replace(title, wording=project), *pieces]


def _of_message(message: Message, keyring: Keyring) -> Iterator[Piece]:
    speaker = None if message.speaker in (ME, ASSISTANT) else message.speaker
    blank = Piece(Kind.ITEM, 0, 0, "", "", message.day, speaker=speaker, is_event=True)
    blank = replace(blank, voice=message.voice, minute=message.minute)
    for is_code, group in groupby(_lines(message), key=lambda line: line[2]):
        lines = list(group)
        if is_code:
            code = "\n".join(text for _, text, _ in lines)
            place = replace(blank, kind=Kind.CODE, line=lines[0][0], end_line=lines[-1][0])
            yield from split_long(replace(place, text=code, wording=code))
            continue
        for number, text, _ in lines:
            for part in _parts(text):
                place = replace(blank, line=number, end_line=number)
                if sealed := ENCRYPTED_SENTENCE.fullmatch(part):
                    words = keyring.sentence(sealed[1]) or ""
                    yield replace(place, text=words, wording=words, is_sealed=True)
                else:
                    yield replace(place, text=part, wording=unescaped(part))


def _lines(message: Message) -> Iterator[tuple[int, str, bool]]:
    """Each with its number, and whether it is part of a fenced block."""
    fence = ""
    for number, line in enumerate(message.lines, message.line):
        found = _FENCE.match(line)
        yield number, line, bool(fence or found)
        if found and not fence:
            fence = found[1]
        elif found and found[1].startswith(fence) and line.strip() == found[1]:
            fence = ""


def _parts(line: str) -> Iterator[str]:
    at = 0
    for sealed in ENCRYPTED_SENTENCE.finditer(line):
        yield from _sentences(line[at : sealed.start()])
        yield sealed[0]
        at = sealed.end()
    yield from _sentences(line[at:])


def _sentences(text: str) -> Iterator[str]:
    spans: list[tuple[int, int]] = []
    for start, end in sentence_spans(text):
        if spans and spans[-1][1] - spans[-1][0] < _SHORTEST:
            start = spans.pop()[0]
        spans.append((start, end))
    return (part for start, end in spans for part in _PART.findall(text[start:end]))
