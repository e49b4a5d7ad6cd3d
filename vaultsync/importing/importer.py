"""Adds the messages of some files to the vault as episodes, each once."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache, lru_cache, partial
from itertools import groupby
from pathlib import Path
from sqlite3 import Connection

from vaultsync import limits
from vaultsync.chat.repositories import marks_of
from vaultsync.errors import Problem, VaultError, os_errors_explained
from vaultsync.forgetting.requests import request_in
from vaultsync.gate.exclusions import OffTheRecord, is_paused, is_skipped
from vaultsync.gate.known_words import KnownWords, known_words
from vaultsync.gate.redaction import Redacted, redact
from vaultsync.gate.sentence_encryption import SentenceEncrypter
from vaultsync.importing import readers
from vaultsync.importing.readers import ASSISTANT, PERSON, BadLine, Message
from vaultsync.memory.episodes import message_ids
from vaultsync.memory.episodes.episode_notes import (
    Episode,
    Item,
    NoteAppend,
    message_item,
    plan_appends,
)
from vaultsync.memory.episodes.message_ids import ID, LogIds
from vaultsync.memory.episodes.seen_messages import SeenMessages, locked_seen_messages
from vaultsync.notes import episode_format
from vaultsync.privacy.secrets import mask
from vaultsync.session.call import Call
from vaultsync.settings.config import Settings
from vaultsync.store.database import opened
from vaultsync.store.files import note_texts, text_of

_NOTES_IN_A_COMMIT = 500
_CHARACTERS_IN_A_COMMIT = 10_000_000
_SPEAKERS = {ASSISTANT: episode_format.ASSISTANT, "hermes": "Hermes Memory"}
_MARKED_PRIVATE = re.compile(r"#private(?![\w-])", re.I)
_NAME_WORD = re.compile(r"[^\W\d_][\w'’.-]{0,30}")


@dataclass
class ImportResult:
    """What an import did or, in a `dry_run`, would do.

    `added` messages were new, and `redacted` of those held a secret. `known` ones were there or
    had been deleted, and the user wanted those `left_out`. `problems` are the lines and files
    that could not be read. `held` says why saved text is not committed yet.
    """

    dry_run: bool
    formats: list[str] = field(default_factory=list)
    added: int = 0
    known: int = 0
    redacted: int = 0
    notes: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    held: Problem | None = None
    left_out: int = 0


@dataclass(frozen=True)
class _NewMessage:
    """A reply `is_private` if the message that it answers is."""

    message: Message
    id: str
    redacted: Redacted
    is_private: bool


def import_from(
    call: Call,
    source: Path,
    format: str | None,
    shared: bool,
    me: str,
    dry_run: bool,
    restore_deleted: bool,
) -> ImportResult:
    files, result = readers.files_in(source, format), ImportResult(dry_run)
    repo, me = call.session.repo, _speaker_name(me)
    if me == episode_format.ASSISTANT:
        raise VaultError(f"{me} is what the notes call the assistant. Give another name for --me.")
    encrypt, marks_at = SentenceEncrypter(call, dry_run), cache(partial(marks_of, call))
    items, known = defaultdict[Episode, list[Item]](list), known_words(call)
    with locked_seen_messages(call) as seen:
        # Every note is read, since a person may have moved the lines or their note.
        seen.expect(id for _, text in note_texts(repo.root) for id in ID.findall(text))
        if restore_deleted:
            with opened(repo) as database:
                seen.allow_deleted(database)
        for file in files:
            messages = list(_read_file(call, file, format, result, is_named=file == source))
            with opened(repo) as database:
                log_ids = LogIds(encrypt.id_keys)
                chosen = _choose_new(messages, call, seen, database, log_ids, known, result)
            for new in chosen:
                episode = _episode(call, new.message, me, shared)
                episode = replace(episode, repository=marks_at(new.message.folder))
                items[episode].append(_item(new, me, encrypt))
                result.added += 1
                result.redacted += new.redacted.has_secret
        notes = plan_appends(repo, items)
        result.notes = [note.path for note in notes]
        if dry_run:
            return result
        for batch in _batches(notes):
            edits = {note.path: note.apply for note in batch}
            saved = call.renewed().write(edits, f"import: {', '.join(result.formats)}")
            result.held = saved.held or result.held
        seen.save(notes)
        # This spares the next turn of a conversation from reading these commits.
        seen.read_new_commits()
    return result


def _read_file(
    call: Call, file: Path, format: str | None, result: ImportResult, is_named: bool
) -> Iterator[Message]:
    """Yields its messages in the vault's time zone. A bad file raises only if it `is_named`."""
    try:
        with os_errors_explained():
            text = text_of(str(file), file.read_bytes())
        if not text.strip():
            return
        if not (format := format or readers.format_of(file, text)):
            raise VaultError(
                f"{file} is not Hermes memory, a Claude Code transcript, or a chat log with one "
                "JSON object of role, content and time on each line. If it is, give its --format."
            )
    except VaultError as error:
        if is_named:
            raise
        result.problems.append(Problem("import", "It was left out.", str(error), str(file)))
        return
    if format not in result.formats:
        result.formats.append(format)
    for line in readers.read_messages(file, text, format):
        if isinstance(line, BadLine):
            cause = f"Left out. {mask(line.cause)}"
            result.problems.append(Problem("import", cause, line.remedy, str(file), line.number))
        elif isinstance(line.time, datetime) and line.time.tzinfo:
            yield replace(line, time=line.time.astimezone(call.settings.timezone))
        else:
            yield line


def _choose_new(
    messages: Sequence[Message],
    call: Call,
    seen: SeenMessages,
    database: Connection,
    log_ids: LogIds,
    known: KnownWords,
    result: ImportResult,
) -> list[_NewMessage]:
    """Counts the others in `result`. `seen` learns of the new ones, so a later copy is not new."""
    chosen = []
    rows, vectors = _in_context(messages, call.settings), call.sentence_vectors
    # A secret is masked wherever its conversation repeats it that day.
    for _, rows_of_day in groupby(rows, lambda row: (row[0].topic, row[0].day)):
        group = list(rows_of_day)
        typed_ids = [_id_as_typed(message, log_ids) for message, _, _ in group]
        if all(seen.has(database, [id]) for id in typed_ids):
            result.known += len(group)
            continue
        texts = redact(
            [(message.text, message.kind == ASSISTANT) for message, _, _ in group], known=known
        )
        is_private = is_request = False
        for (message, is_out, question), id, redacted in zip(group, typed_ids, texts, strict=True):
            is_reply = message.kind == ASSISTANT
            is_private = bool(_MARKED_PRIVATE.search(redacted.text)) or (is_private and is_reply)
            if not is_reply:
                # A request to forget something would be a copy of it, and so would its answer.
                is_request = message.kind == PERSON and bool(
                    request_in(message.text, vectors, message.project)
                )
            ids = _ids(message, id, redacted, question, log_ids)
            if seen.has(database, ids):
                result.known += 1
            elif is_out or not redacted.text or is_request:
                result.left_out += 1
            elif _came_by_hook(message, redacted.text, seen, database):
                seen.add(ids[0], None, message.time, "import")
                result.known += 1
            else:
                seen.add(ids[0], seen.wording(redacted.text), message.time, "import")
                seen.expect(ids[1:2])
                chosen.append(_NewMessage(message, ids[0], redacted, is_private))
    return chosen


def _in_context(
    messages: Iterable[Message], settings: Settings
) -> Iterator[tuple[Message, bool, str]]:
    """Yields each message, whether it is left out, and the mark of the question before it.

    With no conversation, each day starts on the record.
    """
    records, rules = defaultdict[object, OffTheRecord](OffTheRecord), settings.episodes
    is_out, question = defaultdict[object, bool](bool), ""
    for message in messages:
        record = records[key := message.conversation or message.day]
        if message.kind == PERSON:
            is_out[key], question = record.leaves_out(message.text), message.mark
        elif message.kind != ASSISTANT:
            is_out[key] = record.is_off
        if message.host != "hermes" and is_paused(rules, message.time):
            is_out[key] = True
        yield message, is_out[key] or is_skipped(rules, message.project, message.folder), question


def _id_as_typed(message: Message, log_ids: LogIds) -> str:
    as_typed = message_ids.as_typed if message.is_unique else log_ids.as_typed
    return as_typed(message.kind, message.mark, message.text)


def _ids(
    message: Message, typed_id: str, redacted: Redacted, question: str, log_ids: LogIds
) -> list[str]:
    """The id to write, and then the others that the message may have in the vault."""
    if not message.is_unique:
        is_timed = bool(message.mark) and isinstance(message.time, datetime)
        ids = log_ids.as_redacted(message.kind, message.mark, message.text, redacted, is_timed)
        return [*ids, typed_id]
    ids = message_ids.of_uuid(message.kind, message.mark, message.text, redacted)
    if message.kind == ASSISTANT and question:
        ids.append(message_ids.of_early_reply(question, redacted))
    return ids


def _came_by_hook(message: Message, text: str, seen: SeenMessages, database: Connection) -> bool:
    if message.is_unique or message.host == "hermes":
        return False
    return seen.claim_copy(database, seen.wording(text), message.time, ("hook", "elsewhere"))


def _episode(call: Call, message: Message, me: str, shared: bool) -> Episode:
    day, imports = message.day, call.settings.layout.imports
    stem = f"{imports}/{day.year}/{day} {message.topic}"
    private = not shared or message.topic == readers.ABOUT_THE_PERSON
    return Episode(stem, day, message.host, message.project, message.conversation, me, private)


def _item(new: _NewMessage, me: str, encrypt: SentenceEncrypter) -> Item:
    """A long message becomes several entries, which stay in one note."""
    message, entries = new.message, []
    speaker = me if message.kind == PERSON else _SPEAKERS.get(message.kind)
    speaker = speaker or _speaker_name(message.role)
    for number, part in enumerate(new.redacted.parts(limits.EPISODE_MESSAGE)):
        id = message_ids.of_part(new.id, number)
        entries.append(message_item(id, message.time, speaker, [part], encrypt, new.is_private))
    return Item(new.id, "\n".join(entry.text for entry in entries))


@lru_cache(maxsize=1000)
def _speaker_name(name: str) -> str:
    """A name as the parser of notes knows a speaker: up to three words with capitals."""
    words = _NAME_WORD.findall(mask(name))[:3]
    return " ".join(word[0].upper() + word[1:] for word in words) or "Someone"


def _batches(notes: list[NoteAppend]) -> Iterator[list[NoteAppend]]:
    batch, size = list[NoteAppend](), 0
    for note in notes:
        if len(batch) >= _NOTES_IN_A_COMMIT or size > _CHARACTERS_IN_A_COMMIT:
            yield batch
            batch, size = [], 0
        batch.append(note)
        size += note.size
    if batch:
        yield batch
