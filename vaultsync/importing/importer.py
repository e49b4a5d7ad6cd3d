"""Adds the messages of some files to the vault as episodes, each once."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from sqlite3 import Connection

from vaultsync import limits
from vaultsync.errors import Problem, VaultError, os_errors_explained
from vaultsync.importing import readers
from vaultsync.importing.readers import ASSISTANT, PERSON, BadLine, Message
from vaultsync.memory.episodes import episode_notes, message_ids, seen_messages, sentence_encryption
from vaultsync.memory.episodes.episode_notes import (
    Addition,
    Episode,
    Item,
    day_of,
    is_marked_private,
)
from vaultsync.memory.episodes.exclusions import OffTheRecord, is_paused, is_skipped
from vaultsync.memory.episodes.redaction import Redacted, redact
from vaultsync.memory.episodes.seen_messages import SeenMessages
from vaultsync.notes import episode_format
from vaultsync.privacy.encryption import Key, Plaintext
from vaultsync.privacy.secrets import mask
from vaultsync.session.call import Call
from vaultsync.settings.config import Settings
from vaultsync.store.database import opened
from vaultsync.store.files import note_texts, text_of


@dataclass(frozen=True)
class New:
    """A reply `is_private` if the message that it answers is."""

    message: Message
    id: str
    words: Redacted
    is_private: bool


@dataclass
class Choice:
    """`known` counts what the vault has or once had."""

    new: list[New]
    known: int = 0
    left_out: int = 0


_NOTES_IN_A_COMMIT = 500
_CHARACTERS_IN_A_COMMIT = 10_000_000
_SPEAKERS = {ASSISTANT: episode_format.ASSISTANT, "hermes": "Hermes Memory"}
_NAME_WORD = re.compile(r"[^\W\d_][\w'’.-]{0,30}")


@dataclass
class ImportResult:
    """Of the messages, `added` were new and `known` were there already, or had been deleted.
    `redacted` new ones held a secret, and the user wanted those `left_out`. `problems` are the
    lines and files that could not be read. After a `dry_run`, this is what would have happened.
    `held` says why saved text is not committed yet."""

    dry_run: bool
    formats: list[str] = field(default_factory=list)
    added: int = 0
    known: int = 0
    redacted: int = 0
    notes: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    held: Problem | None = None
    left_out: int = 0


def import_from(
    call: Call,
    source: Path,
    format: str | None,
    shared: bool,
    me: str,
    dry_run: bool,
    restore_deleted: bool = False,
) -> ImportResult:
    files, done = readers.files_in(source, format), ImportResult(dry_run)
    repo, me = call.session.repo, _speaker_named(me)
    if me == episode_format.ASSISTANT:
        raise VaultError(f"{me} is what the notes call the assistant. Give another name for --me.")
    seal = sentence_encryption.SentenceEncrypter(call, dry_run=dry_run)
    items, new = defaultdict[Episode, list[Item]](list), list[tuple[str, str, date]]()
    with seen_messages.locked(call) as known:
        # From every note, since a person may have moved the lines or their note.
        known.expect(id for _, text in note_texts(repo.root) for id in message_ids.ID.findall(text))
        if restore_deleted:
            with opened(repo) as database:
                known.allow_deleted(database)
        for file in files:
            messages = [_local(call, one) for one in _messages(file, format, done, file == source)]
            with opened(repo) as database:
                choice = choose(messages, call.settings, known, database, seal.id_keys)
            for one in choice.new:
                items[_episode(call, one.message, me, shared)].append(_item(one, me, seal))
                new.append((one.id, known.wording(one.words.text), one.message.time))
                done.redacted += one.words.has_secret
            done.known += choice.known
            done.left_out += choice.left_out
        notes = episode_notes.additions(repo, items)
        done.added, done.notes = len(new), [note.path for note in notes]
        if dry_run:
            return done
        for batch in _batches(notes):
            edits = {note.path: note.apply for note in batch}
            saved = call.renewed().write(edits, f"import: {', '.join(done.formats)}")
            done.held = saved.held or done.held
        paths = {item.id: note.path for note in notes for item in note.items}
        for id, wording, time in new:
            known.add(id, wording, time, "import", note=paths[id])
        known.save()
        # Or the next turn would have to read these commits.
        known.catch_up()
    return done


def _local(call: Call, message: Message) -> Message:
    if isinstance(time := message.time, datetime) and time.tzinfo:
        return replace(message, time=time.astimezone(call.settings.timezone))
    return message


def _episode(call: Call, message: Message, me: str, shared: bool) -> Episode:
    day = day_of(message.time)
    stem = f"{call.settings.layout.imports}/{day.year}/{day} {message.topic}"
    private = not shared or message.topic == readers.ABOUT_THE_PERSON
    return Episode(stem, day, message.host, message.project, message.conversation, me, private)


def _item(new: New, me: str, seal: Callable[[Plaintext], str]) -> Item:
    """A long message is several entries, which stay in one note."""
    message, is_private = new.message, new.is_private
    speaker = me if message.kind == PERSON else _SPEAKERS.get(message.kind)
    said = message.time, speaker or _speaker_named(message.role)
    entries = (
        episode_notes.item_of(
            message_ids.of_part(new.id, number), *said, [part], seal, is_private
        ).text
        for number, part in enumerate(new.words.parts(limits.EPISODE_MESSAGE))
    )
    return Item(new.id, "\n".join(entries))


@lru_cache(maxsize=1000)
def _speaker_named(name: str) -> str:
    """As the parser knows a speaker: up to three words with capitals."""
    words = _NAME_WORD.findall(mask(name))[:3]
    return " ".join(word[0].upper() + word[1:] for word in words) or "Someone"


def _batches(notes: list[Addition]) -> Iterator[list[Addition]]:
    batch, size = list[Addition](), 0
    for note in notes:
        if len(batch) >= _NOTES_IN_A_COMMIT or size > _CHARACTERS_IN_A_COMMIT:
            yield batch
            batch, size = [], 0
        batch.append(note)
        size += note.size
    if batch:
        yield batch


def _messages(
    file: Path, format: str | None, done: ImportResult, is_named: bool
) -> Iterator[Message]:
    """In a folder, a file that cannot be read does not stop the others."""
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
        done.problems.append(Problem("import", "It was left out.", str(error), str(file)))
        return
    done.formats += [format] * (format not in done.formats)
    for found in readers.read(file, text, format):
        if isinstance(found, BadLine):
            cause = f"Left out. {mask(found.cause)}"
            done.problems.append(Problem("import", cause, found.remedy, str(file), found.number))
        else:
            yield found


def choose(
    messages: Sequence[Message],
    settings: Settings,
    register: SeenMessages,
    database: Connection,
    keys: Callable[[], Sequence[Key]],
) -> Choice:
    """What is new is added to the `register`, so that a copy in another file is not."""
    choice, log = Choice([]), message_ids.LogIds(keys)
    marked = zip(messages, _left_out(messages, settings), _asked(messages), strict=True)
    # A secret is masked wherever its conversation repeats it that day.
    for _, group in groupby(marked, lambda one: (one[0].topic, day_of(one[0].time))):
        talk = list(group)
        typed = [_id_as_typed(message, log) for message, _, _ in talk]
        if all(register.has(database, [id]) for id in typed):
            choice.known += len(talk)
            continue
        words = redact([(message.text, message.kind == ASSISTANT) for message, _, _ in talk])
        is_private = False
        for (message, is_out, asked), id, own in zip(talk, typed, words, strict=True):
            is_private = is_marked_private(own.text) or (is_private and message.kind == ASSISTANT)
            known_as = _ids(message, id, own, asked, log)
            if register.has(database, known_as):
                choice.known += 1
            elif is_out or not own.text:
                choice.left_out += 1
            elif _was_hooked(message, own, register, database):
                register.add(known_as[0], None, message.time, "import")
                choice.known += 1
            else:
                register.expect(known_as[:2])
                choice.new.append(New(message, known_as[0], own, is_private))
    return choice


def _left_out(messages: Iterable[Message], settings: Settings) -> Iterator[bool]:
    """A log that names no conversation is back on the record each day."""
    records, rules = defaultdict[object, OffTheRecord](OffTheRecord), settings.episodes
    is_out: dict[object, bool] = {}
    for message in messages:
        record = records[talk := message.conversation or day_of(message.time)]
        if message.kind == PERSON:
            is_out[talk] = record.leaves_out(message.text)
        elif message.kind != ASSISTANT:
            is_out[talk] = record.is_off
        if message.host != "hermes" and is_paused(rules, message.time):
            is_out[talk] = True
        yield is_out.get(talk, False) or is_skipped(rules, message.project, message.folder)


def _asked(messages: Iterable[Message]) -> Iterator[str]:
    """The mark of the user's message that began each one's exchange."""
    mark = ""
    for message in messages:
        mark = message.mark if message.kind == PERSON else mark
        yield mark


def _id_as_typed(message: Message, log: message_ids.LogIds) -> str:
    if message.is_unique:
        return message_ids.as_typed(message.kind, message.mark, message.text)
    return log.as_typed(message.kind, message.mark, message.text)


def _ids(
    message: Message, typed: str, words: Redacted, asked: str, log: message_ids.LogIds
) -> list[str]:
    """The one to write, and then the others that it may have in the vault."""
    said = message.kind, message.mark, message.text, words
    if not message.is_unique:
        is_timed = bool(message.mark) and isinstance(message.time, datetime)
        return [*log.hiding(*said, is_timed), typed]
    early = (
        [message_ids.of_early_reply(asked, words)] if message.kind == ASSISTANT and asked else []
    )
    return [*message_ids.of_uuid(*said), *early]


def _was_hooked(
    message: Message, words: Redacted, register: SeenMessages, database: Connection
) -> bool:
    if message.is_unique or message.host == "hermes":
        return False
    return register.pair(
        database, register.wording(words.text), message.time, ("hook", "elsewhere")
    )
