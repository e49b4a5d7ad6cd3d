"""Stores the exchanges that a hook sees as episodes, and finds those that were deleted since."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from sqlite3 import Connection

from vaultsync import limits
from vaultsync.memory.episodes import message_ids
from vaultsync.memory.episodes.code_changes import CodeChanges
from vaultsync.memory.episodes.episode_commits import commit_due, record_uncommitted
from vaultsync.memory.episodes.episode_notes import (
    Episode,
    Item,
    device_name,
    message_item,
    paths_by_id,
    plan_appends,
)
from vaultsync.memory.episodes.seen_messages import SeenMessages, Source
from vaultsync.notes.episode_format import ASSISTANT, ME, read_messages
from vaultsync.notes.frontmatter import Frontmatter
from vaultsync.privacy.device_secrets import device_key
from vaultsync.screening.redaction import Redacted
from vaultsync.screening.sentence_encryption import SentenceEncrypter, fill_in_held
from vaultsync.session.call import Call
from vaultsync.store.database import opened
from vaultsync.store.files import readable_text


@dataclass(frozen=True)
class LiveMessage:
    """A message from a hook, with all that its id in the vault may be made of.

    A transcript gives a `uuid`, and for a reply the `question_uuid` of the message that it answers.
    Another host may give a `host_id`. Failing those there is the `key` that this device made.
    """

    text: str
    redacted: Redacted
    is_reply: bool
    time: datetime
    is_left_out: bool
    key: str
    host_id: str
    uuid: str
    question_uuid: str
    changes: CodeChanges


@dataclass(frozen=True)
class StoredMessage:
    message: LiveMessage
    path: str
    id: str


def store_messages(
    call: Call,
    messages: Sequence[LiveMessage],
    conversation: str,
    host: str,
    project: str,
    is_replay: bool,
    repository: str = "",
) -> list[StoredMessage]:
    """Writes the new messages to the conversation's note, and records the left-out ones as seen.

    `call` must be the owner's. In a replay, a message is known by its words alone.
    """
    repo = call.session.repo
    commit_due(call)
    fill_in_held(call)
    with SeenMessages(call).locked() as seen:
        new = {}
        with opened(repo) as database:
            for message in messages:
                if seen.has(database, ids := _ids(call, conversation, message)):
                    continue
                wording = seen.wording(message.redacted.text)
                is_repeat = is_replay and seen.has_wording(database, wording, conversation)
                if is_repeat or _has_copy(seen, database, message, wording):
                    seen.add(ids[0], None, message.time, "hook")
                    continue
                seen.add(ids[0], wording, message.time, "hook", conversation)
                if not message.is_left_out:
                    new[ids[0]] = message
        items, encrypt = defaultdict[Episode, list[Item]](list), SentenceEncrypter(call)
        for id, message in new.items():
            size = limits.EPISODE_REPLY if message.is_reply else limits.EPISODE_MESSAGE
            speaker = ASSISTANT if message.is_reply else ME
            passages, marks = message.redacted.cut(size), message.changes.marks()
            item = message_item(id, message.time, speaker, passages, encrypt, more_marks=marks)
            stem = _stem(call, day := message.time.date(), conversation, host)
            episode = Episode(stem, day, host[:40], project, conversation, repository=repository)
            items[episode].append(item)
        notes = plan_appends(repo, items)
        paths = paths_by_id(notes)
        if notes:
            edits = {note.path: note.apply for note in notes}
            call.renewed().write(edits, "episodes: keep", commit=False)
            record_uncommitted(call, conversation, paths)
        seen.save(notes)
    return [StoredMessage(message, paths[id], id) for id, message in new.items()]


def _ids(call: Call, conversation: str, message: LiveMessage) -> list[str]:
    """The id to write, and then the others that the message may have in the vault."""
    role, redacted = "assistant" if message.is_reply else "user", message.redacted
    ids = message_ids.of_uuid(role, message.uuid, message.text, redacted) if message.uuid else []
    if message.question_uuid:
        ids.append(message_ids.of_early_reply(message.question_uuid, redacted))
    if ids:
        return ids
    # `message.key` is a plain hash of the words, so it must not go into an id as it is.
    mark = message.host_id or device_key(call.session.repo.state_dir).derived(message.key).hex()
    return [message_ids.of_turn(conversation, mark, role, redacted)]


def _has_copy(seen: SeenMessages, database: Connection, message: LiveMessage, wording: str) -> bool:
    """Has it come by an import or another device's hook, and so under another id?"""
    has_stable_id = message.host_id or message.question_uuid
    sources: list[Source] = ["import"] if has_stable_id else ["import", "elsewhere"]
    return not message.uuid and seen.claim_copy(database, wording, message.time, sources)


def _stem(call: Call, day: date, conversation: str, host: str) -> str:
    slug = re.sub(r"[^a-z0-9]+", "-", host.lower()).strip("-")[:20] or "chat"
    name = f"{day} {slug} {conversation} {device_name(call.session.repo)}"
    # Each commit stores its folder's whole listing anew, so a folder has only one month.
    return f"{call.settings.layout.episodes}/{day:%Y-%m}/{name}"


def deleted_keys(call: Call, conversation: str, messages: Sequence[LiveMessage]) -> set[str]:
    """The keys of the messages that the conversation's notes once had, and have no more."""
    with SeenMessages(call).locked() as seen, opened(call.session.repo) as database:
        query = "SELECT wording, note FROM said WHERE conversation = ? AND note IS NOT NULL"
        rows = database.execute(query, [conversation]).fetchall()
        # These are the messages that another device deleted before it committed them.
        query = "SELECT id FROM said WHERE wording IS NULL AND at = 0"
        listed = {row[0] for row in database.execute(query)}
    missing = _missing_wordings(call, seen, rows)
    return {
        message.key
        for message in messages
        if seen.wording(message.redacted.text) in missing
        or (listed and listed.intersection(_ids(call, conversation, message)))
    }


def deleted_texts(call: Call, texts: Iterable[str]) -> set[str]:
    """Those of the texts that a hook on this device has stored, and that were deleted since."""
    seen = SeenMessages(call)
    wordings = {text: seen.wording(text) for text in texts}
    query = "SELECT wording, note FROM said WHERE wording = ? AND source = 'hook' AND note NOT NULL"
    with opened(call.session.repo) as database:
        rows = [row for key in {*wordings.values()} for row in database.execute(query, [key])]
    missing = _missing_wordings(call, seen, rows)
    return {text for text, wording in wordings.items() if wording in missing}


def _missing_wordings(call: Call, seen: SeenMessages, rows: Sequence[tuple[str, str]]) -> set[str]:
    """Each row has a wording, and the note that it was written to."""
    missing = {wording for wording, _ in rows}
    for path in {path for _, path in rows}:
        note = readable_text(call.session.repo.root, path) or ""
        # A message that was moved to another scope must not be summed up in its old one.
        moved = {message.id for message in read_messages(note, Frontmatter()) if message.scope}
        missing -= {wording for id, wording, _ in seen.wordings_in(note) if id not in moved}
    return missing
