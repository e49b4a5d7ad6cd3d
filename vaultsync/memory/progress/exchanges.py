"""Reads exchanges from the index, with the role of each sentence."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from vaultsync.index.index import IndexReader
from vaultsync.index.moved_messages import project_at
from vaultsync.index.sentence_vectors import Passage
from vaultsync.index.storage.pieces import Kind
from vaultsync.index.view import View
from vaultsync.language.content_words import content_words
from vaultsync.language.pasted import own_words
from vaultsync.language.sentences import sentence_spans
from vaultsync.memory.changes.later_statements import LIKELY, statement_at
from vaultsync.memory.changes.versions import Version, later_versions, with_earlier
from vaultsync.memory.progress.roles import LABELS, Role, is_heading, roles_of, without_bullet
from vaultsync.memory.recall.gate.passages import own_passage, words_of
from vaultsync.memory.recall.plain_text import cut
from vaultsync.memory.recall.selection import Memory, Quote, quoted
from vaultsync.notes.encoding import one_line

LINE_CHARACTERS = 400
# Of a long message only so many sentences are read, at its start and at its end.
_FIRST, _LAST = 6, 10


@dataclass(frozen=True, order=True)
class Sentence:
    """It is at `start` in its row. If it `is_pasted`, it is code or a program's output."""

    row: int
    start: int
    text: str
    role: Role
    is_pasted: bool


@dataclass(frozen=True)
class Exchange:
    """`reply` is the last one: what an assistant says between its steps is soon out of date."""

    message: list[Sentence]
    reply: list[Sentence]
    branch: str
    files: list[str]

    @property
    def sentences(self) -> list[Sentence]:
        return [*self.message, *self.reply]

    def before(self, sentence: Sentence) -> list[Sentence]:
        """The sentence before this one in the reply, if there is one."""
        return [one for one in self.reply if one < sentence][-1:]

    def having(self, *roles: Role) -> list[Sentence]:
        return [sentence for sentence in self.sentences if sentence.role in roles]


def in_order_of_time(view: View, mask: np.ndarray) -> np.ndarray:
    rows = np.flatnonzero(mask)
    return rows[np.lexsort((rows, view["minute"][rows], view["day"][rows]))]


def read_exchanges(
    reader: IndexReader, rows: np.ndarray, wanted: Collection[Role] = LABELS
) -> list[Exchange]:
    """Returns the exchanges that the `rows` make up, in their order."""
    view, numbers = reader.view, reader.view.exchange_numbers(rows).tolist()
    groups = groupby(zip(numbers, rows.tolist(), strict=True), key=lambda pair: pair[0])
    parts = [_parts(view, [row for _, row in group]) for _, group in groups]
    spoken = (row for message, reply, _ in parts for row in (*message, *reply))
    pieces = [(row, *piece) for row in spoken for piece in _split(view, row)]
    are_replies = [view.replies[row] for row, _, _ in pieces]
    roles = roles_of([piece[2] for piece in pieces], are_replies, reader.sentence_vectors, wanted)
    sentences = defaultdict(list)
    for (row, start, passage), role in zip(pieces, roles, strict=True):
        is_typed = view.replies[row] or own_words(passage.text)
        is_pasted = bool(view["kind"][row] == Kind.CODE or not is_typed)
        text = without_bullet(passage.text).replace("**", "").strip()
        if text and not (view.replies[row] and is_heading(passage.text)):
            role = Role.NOTHING if is_pasted else role
            sentences[row].append(Sentence(row, start, text, role, is_pasted))

    def of(own: list[int]) -> list[Sentence]:
        return [sentence for row in own for sentence in sentences[row]]

    return [_exchange(view, of(message), of(reply), fields) for message, reply, fields in parts]


def _split(view: View, row: int) -> list[tuple[int, Passage]]:
    """The index joins a short sentence to the next one, which may have another role."""
    whole = own_passage(view, row)
    if view["kind"][row] == Kind.CODE:
        return [(0, whole)]
    spans = sentence_spans(text := whole.text)
    return [(start, whole._replace(words=text[start:end], checksum=None)) for start, end in spans]


def _parts(view: View, rows: list[int]) -> tuple[list[int], list[int], list[int]]:
    """The rows of the message, of the last reply, and of the replies' branches and files."""
    fields = [row for row in rows if view["kind"][row] == Kind.FIELD]
    spoken = [row for row in rows if row not in fields and view.text(row)]
    start = max((row for row in rows if view["opens_message"][row]), default=0)
    message = [row for row in spoken if not view.replies[row]]
    reply = [row for row in spoken if view.replies[row] and row >= start]
    message, reply = (part[:_FIRST] + part[_FIRST:][-_LAST:] for part in (message, reply))
    return message, reply, fields


def _exchange(
    view: View, message: list[Sentence], reply: list[Sentence], fields: list[int]
) -> Exchange:
    values = [words_of(view, row).partition(": ")[::2] for row in fields]
    files = [file for key, value in values if key == "files" for file in value.split(", ")]
    # Asked to choose, an assistant often names its choice and no more.
    is_asked = any(sentence.role == Role.CHOOSE for sentence in message)
    if is_asked and reply and not reply[0].is_pasted:
        asks_back = any(view["asks"][sentence.row] for sentence in reply)
        if not (asks_back or any(sentence.role == Role.DECIDED for sentence in reply)):
            reply[0] = replace(reply[0], role=Role.DECIDED)
    # A reply that edited files says what it did, however it is worded.
    if files and not any(sentence.role in (Role.DONE, Role.FIX) for sentence in reply):
        for at, sentence in enumerate(reply):
            is_plain = sentence.role == Role.NOTHING and not sentence.is_pasted
            if is_plain and len(content_words(sentence.text)) > 1 and sentence.text[-1] not in "?:":
                reply[at] = replace(sentence, role=Role.DONE)
                break
    return Exchange(message, reply, dict(values).get("branch", ""), files)


def replacements(
    reader: IndexReader, sentences: Sequence[Sentence], project: str
) -> dict[Sentence, Version]:
    """What the user has said since in the place of each sentence, if anything."""
    statements = [replace(statement_at(reader.view, one.row), words=one.text) for one in sentences]
    found = later_versions(reader, statements, [LIKELY] * len(statements), project, not project)
    return {one: versions[0] for one, versions in zip(sentences, found, strict=True) if versions}


def quotation(reader: IndexReader, sentences: Iterable[Sentence], project: str) -> Memory:
    """One line with as many of the sentences as fit, the first ones first. It names their project,
    unless that is the `project` where it is given. A decision comes after what has replaced it."""
    view, chosen = reader.view, set[Sentence]()
    for sentence in sentences:
        if len(quoted(view, _quote(chosen | {sentence}))) <= LINE_CHARACTERS:
            chosen.add(sentence)
    quote = _quote(chosen)
    row = min(quote)
    note, line, when = view.note(row), int(view["line"][row]), str(view.day(row))
    if (place := project_at(view, row)) and not reader.projects.rows_of([project])[row]:
        when += f", in {one_line(place)[:40]}"
    words = quoted(view, quote)
    encrypted = [text for row, text in quote.items() if view["sealed"][row]]
    decided = [sentence for sentence in sorted(chosen) if sentence.role == Role.DECIDED]
    if new := next(iter(replacements(reader, decided, project).values()), None):
        words = with_earlier(f"User: {new.words}", [(when, words, new.chance)])
        when, encrypted = str(new.day), [*encrypted, *new.encrypted]
    return Memory(
        *(words, when, f"{one_line(note.path)}:{line}", note.path, line),
        sentences=tuple(quote.values()),
        encrypted=tuple(encrypted),
    )


def _quote(sentences: set[Sentence]) -> Quote:
    """The arrow is kept for a change of speaker."""
    rows = groupby(sorted(sentences), key=lambda sentence: sentence.row)
    texts = ((row, " ".join(sentence.text for sentence in own)) for row, own in rows)
    return {row: cut(text.replace("→", "->"), LINE_CHARACTERS - 110) for row, text in texts}


def within(characters: int, memories: Iterable[Memory]) -> Iterator[Memory]:
    for memory in memories:
        if (characters := characters - len(memory.shown) - 1) < 0:
            return
        yield memory
