"""Adds the messages of some files to the vault as episodes, each once.

It works in batches, each a commit. So memory stays bounded, hooks get their turn in between, and
an import that was killed goes on where it stopped when it is run again.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache, lru_cache, partial
from pathlib import Path

from vaultsync import limits
from vaultsync.chat.repositories import Identity, identify
from vaultsync.errors import Problem, VaultError, require_choice
from vaultsync.importing.formats import FORMATS, format_of
from vaultsync.importing.input_files import Source, sources_in
from vaultsync.importing.messages import ASSISTANT, PERSON, Message, Skipped, UnreadableError
from vaultsync.importing.new_messages import NewMessage, NewMessages, Run, runs_of
from vaultsync.memory.episodes import message_ids
from vaultsync.memory.episodes.episode_notes import Episode, Item, message_item, plan_appends
from vaultsync.memory.episodes.message_ids import ID, LogIds
from vaultsync.memory.episodes.seen_messages import SeenMessages
from vaultsync.memory.portrait.imported import Shortlist
from vaultsync.memory.portrait.portrait_update import Said
from vaultsync.notes import episode_format
from vaultsync.privacy.secrets import mask
from vaultsync.screening.sentence_encryption import SentenceEncrypter
from vaultsync.session.call import Call
from vaultsync.store.database import opened
from vaultsync.store.files import note_texts

_MESSAGES_IN_A_BATCH, _CHARACTERS_IN_A_BATCH = 2000, 1_000_000
_SPEAKERS = {ASSISTANT: episode_format.ASSISTANT, "hermes": "Hermes Memory"}
_NAME_WORD = re.compile(r"[^\W\d_][\w'’.-]{0,30}")
_LEFT_TO_A_HOOK = 200
_LABEL = "Importing"


@dataclass
class ImportResult:
    """What an import did or, in a `dry_run`, would do.

    `added` messages were new, and `redacted` of those held a secret. `known` ones were there or
    had been deleted, and the user wanted those `left_out`. `skipped` counts, by their reason, those
    that are no part of the user's conversations. `problems` are the lines and files that could not
    be read. `held` says why saved text is not committed yet. The `portrait` gained so many lines.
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
    skipped: dict[str, int] = field(default_factory=dict)
    portrait: int = 0


def import_from(
    call: Call,
    place: Path,
    format: str | None,
    shared: bool,
    me: str,
    dry_run: bool,
    restore_deleted: bool,
) -> ImportResult:
    if format is not None:
        require_choice("format", format, FORMATS)
    if (me := _speaker_name(me)) == episode_format.ASSISTANT:
        raise VaultError(f"{me} is what the notes call the assistant. Give another name for --me.")
    result, progress = ImportResult(dry_run), call.session.progress
    with sources_in(place, format) as sources:
        writer = _Writer(call, result, me, shared, restore_deleted)
        runs = (
            run
            for source in sources
            for run in runs_of(
                _messages(call, source, format, result, is_named=source.name == str(place)),
                call.settings.episodes,
                LogIds(writer.encrypt.id_keys),
            )
        )
        progress(_LABEL, 0, 100)
        try:
            for batch in _batches(runs):
                writer.add(batch)
                # It goes by bytes, since messages cannot be counted without reading them all.
                done, total = sum(one.done for one in sources), sum(one.size for one in sources)
                progress(_LABEL, min(max(100 * done // (total or 1), 1), 99), 100)
        finally:
            progress(_LABEL, 100, 100)
    if not (result.added or result.known or result.left_out or result.problems):
        result.problems.append(_why_nothing(place, result))
    if not dry_run:
        result.portrait = writer.shortlist.add_to_portrait(progress)
    if not dry_run and result.added + result.known > _LEFT_TO_A_HOOK:
        # This indexes the newest, which the next hook has no time for, and starts on the rest.
        call.renewed().read(lambda reader: None)
    return result


def _messages(
    call: Call, source: Source, format: str | None, result: ImportResult, is_named: bool
) -> Iterator[Message]:
    """Yields its messages in the vault's time zone, and notes the rest in `result`.

    A bad file raises only if it `is_named`, and has given nothing yet.
    """
    has_begun = False
    try:
        if format := format_of(source, format):
            result.formats += [] if format in result.formats else [format]
        for found in FORMATS[format].read(source) if format else ():
            if isinstance(found, UnreadableError):
                cause = f"Left out. {mask(found.cause)}"
                result.problems.append(
                    Problem("import", cause, found.remedy, source.name, found.line)
                )
            elif isinstance(found, Skipped):
                result.skipped[found.reason] = result.skipped.get(found.reason, 0) + found.count
            elif isinstance(found.time, datetime) and found.time.tzinfo:
                yield replace(found, time=found.time.astimezone(call.settings.timezone))
            else:
                yield found
            has_begun = True
    except VaultError as error:
        if is_named and not has_begun:
            raise
        what = "Part of it was left out." if has_begun else "It was left out."
        result.problems.append(Problem("import", what, mask(str(error)), source.name))
    source.done = source.size


def _batches(runs: Iterable[Run]) -> Iterator[list[Run]]:
    batch, messages, characters = list[Run](), 0, 0
    for run in runs:
        batch.append(run)
        messages += len(run)
        characters += sum(len(row.message.text) for row in run)
        if messages >= _MESSAGES_IN_A_BATCH or characters >= _CHARACTERS_IN_A_BATCH:
            yield batch
            batch, messages, characters = [], 0, 0
    if batch:
        yield batch


def _why_nothing(place: Path, result: ImportResult) -> Problem:
    formats = [FORMATS[name] for name in result.formats]
    if result.skipped:
        cause, remedy = "Every message in it was skipped.", "The count of each kind says why."
    elif formats:
        cause = (
            f"It was read as {' and '.join(format.name for format in formats)}, and has nothing "
            f"that you or an assistant said: {formats[0].passed_over} are not imported."
        )
        remedy = "If it is something else, give its --format."
    else:
        cause, remedy = "It is empty.", "Check that it is the right one, and was copied whole."
    return Problem("import", cause, remedy, str(place))


class _Writer:
    """Writes each batch under the lock on episodes, and counts in `result`."""

    def __init__(
        self, call: Call, result: ImportResult, me: str, shared: bool, restore_deleted: bool
    ) -> None:
        self._call, self._result, self._me, self._shared = call, result, me, shared
        self.encrypt, self.shortlist = SentenceEncrypter(call, result.dry_run), Shortlist(call)
        self._identify = cache(partial(identify, call, is_fresh=False))
        self._seen = seen = SeenMessages(call)
        self._new = NewMessages(call, seen)
        with seen.locked(), opened(call.session.repo) as database:
            # Every note is read, since a person may have moved the lines or their note.
            notes = note_texts(call.session.repo.root)
            ids = (id for _, text in notes for id in ID.findall(text))
            seen.expect(id for id in ids if restore_deleted or not seen.has(database, [id]))
            if restore_deleted:
                seen.allow_deleted(database)

    def add(self, batch: Sequence[Run]) -> None:
        call, seen, result = self._call, self._seen, self._result
        with seen.locked():
            with opened(call.session.repo) as database:
                chosen = [new for run in batch for new in self._new.of(run, database)]
            items = defaultdict[Episode, list[Item]](list)
            for new in chosen:
                items[self._episode(new.message)].append(self._item(new))
            notes = plan_appends(call.session.repo, items)
            result.added += len(chosen)
            result.redacted += sum(new.redacted.has_secret for new in chosen)
            result.known, result.left_out = self._new.known, self._new.left_out
            result.notes = sorted({*result.notes, *(note.path for note in notes)})
            if result.dry_run:
                return
            if notes:
                paths = {item.id: note.path for note in notes for item in note.items}
                self.shortlist.consider(
                    (
                        Said(new.redacted, new.message.day, (paths[new.id], new.id)),
                        self._identity(new.message).project,
                    )
                    for new in chosen
                    if self._speaker(new.message) == self._me
                )
                edits = {note.path: note.apply for note in notes}
                saved = call.renewed().write(edits, f"import: {', '.join(result.formats)}")
                result.held = saved.held or result.held
            seen.save(notes)
            # This spares the next turn of a conversation from reading this commit.
            seen.read_new_commits()

    def _episode(self, message: Message) -> Episode:
        day, imports = message.day, self._call.settings.layout.imports
        return Episode(
            *(f"{imports}/{day.year}/{day} {message.topic}", day, message.host),
            *(self._identity(message).project, message.conversation, self._me),
            private=not self._shared or message.is_about_the_user,
            repository=self._identity(message).repository,
        )

    def _identity(self, message: Message) -> Identity:
        return self._identify(message.project, message.folder)

    def _speaker(self, message: Message) -> str:
        known = self._me if message.kind == PERSON else _SPEAKERS.get(message.kind)
        return known or _speaker_name(message.role)

    def _item(self, new: NewMessage) -> Item:
        """A long message becomes several entries, which stay in one note."""
        time, speaker, entries = new.message.time, self._speaker(new.message), []
        for number, part in enumerate(new.redacted.parts(limits.EPISODE_MESSAGE)):
            id = message_ids.of_part(new.id, number)
            entries.append(message_item(id, time, speaker, [part], self.encrypt, new.is_private))
        return Item(new.id, "\n".join(entry.text for entry in entries))


@lru_cache(maxsize=1000)
def _speaker_name(name: str) -> str:
    """A name as the parser of notes knows a speaker: up to three words with capitals."""
    words = _NAME_WORD.findall(mask(name))[:3]
    return " ".join(word[0].upper() + word[1:] for word in words) or "Someone"
