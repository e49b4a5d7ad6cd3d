"""Adds the messages of some files to the vault as episodes, each once."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import lru_cache
from pathlib import Path

from vaultsync import limits
from vaultsync.errors import Problem, VaultError, os_errors_explained
from vaultsync.importing import sources
from vaultsync.importing.choosing import New, choose
from vaultsync.importing.readers import ASSISTANT, PERSON, BadLine, Message
from vaultsync.memory.episodes import ids, register, sealing, writing
from vaultsync.memory.episodes.writing import Addition, Episode, Item, day_of
from vaultsync.notes import episode_format
from vaultsync.privacy.encryption import Opened
from vaultsync.privacy.secrets import mask
from vaultsync.session.call import Call
from vaultsync.store.database import opened
from vaultsync.store.files import note_texts, text_of

_NOTES_IN_A_COMMIT = 500
_CHARACTERS_IN_A_COMMIT = 10_000_000
_SPEAKERS = {ASSISTANT: episode_format.ASSISTANT, "hermes": "Hermes Memory"}
_NAME_WORD = re.compile(r"[^\W\d_][\w'’.-]{0,30}")


@dataclass
class Imported:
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
) -> Imported:
    files, done = sources.files_in(source, format), Imported(dry_run)
    repo, me = call.session.repo, _speaker_named(me)
    if me == episode_format.ASSISTANT:
        raise VaultError(f"{me} is what the notes call the assistant. Give another name for --me.")
    seal = sealing.Sealer(call, is_trial=dry_run)
    items, new = defaultdict[Episode, list[Item]](list), list[tuple[str, str, date]]()
    with register.locked(call) as known:
        # From every note, since a person may have moved the lines or their note.
        known.expect(id for _, text in note_texts(repo.root) for id in ids.ID.findall(text))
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
        notes = writing.additions(repo, items)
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
    private = not shared or message.topic == sources.ABOUT_THE_PERSON
    return Episode(stem, day, message.host, message.project, message.conversation, me, private)


def _item(new: New, me: str, seal: Callable[[Opened], str]) -> Item:
    """A long message is several entries, which stay in one note."""
    message, is_private = new.message, new.is_private
    speaker = me if message.kind == PERSON else _SPEAKERS.get(message.kind)
    said = message.time, speaker or _speaker_named(message.role)
    entries = (
        writing.item_of(ids.of_part(new.id, number), *said, [part], seal, is_private).text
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


def _messages(file: Path, format: str | None, done: Imported, is_named: bool) -> Iterator[Message]:
    """In a folder, a file that cannot be read does not stop the others."""
    try:
        with os_errors_explained():
            text = text_of(str(file), file.read_bytes())
        if not text.strip():
            return
        if not (format := format or sources.format_of(file, text)):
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
    for found in sources.read(file, text, format):
        if isinstance(found, BadLine):
            cause = f"Left out. {mask(found.cause)}"
            done.problems.append(Problem("import", cause, found.remedy, str(file), found.number))
        else:
            yield found
