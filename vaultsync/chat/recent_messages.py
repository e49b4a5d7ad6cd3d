"""The owner's latest messages, each with the lines of memory that it was given.

They stay on this device, encrypted with its own key. Forgetting reaches them as it does the spool.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from vaultsync.chat.conversation import Conversation, Mark, Marks, hashed
from vaultsync.disk.decoding import valid_text
from vaultsync.language.sentences import sentence_spans
from vaultsync.memory.recall.given_lines import (
    GivenLine,
    sealed_lines,
    unsealed_lines,
    without_text,
)
from vaultsync.memory.recall.window import ASSISTANT
from vaultsync.privacy.audience import is_under
from vaultsync.privacy.chat_secrets import mask_conversation
from vaultsync.privacy.device_secrets import device_key
from vaultsync.rooms import spool
from vaultsync.screening.exclusions import without_private
from vaultsync.screening.redaction import KnownSecrets
from vaultsync.session.call import Call
from vaultsync.store.database import select
from vaultsync.store.forgotten_record import load_forgotten

MOST_MESSAGES, DAYS = 100, 7
_CHARACTERS, _READ_CHARACTERS = 400, 2000
_SECONDS = DAYS * 86_400


@dataclass(frozen=True)
class RecentMessage:
    """`message` is its first sentences, with secrets masked. It is empty for the block that opens
    a conversation. Lines that the conversation had been given before are not among the `lines`."""

    number: int
    time: datetime
    host: str
    project: str
    message: str
    lines: list[GivenLine]


def record_given(
    call: Call,
    conversation: Conversation,
    marks: Marks,
    request: str | None,
    message: str,
    lines: Sequence[GivenLine],
) -> None:
    """Joins the transaction of the `marks`. A `request` that is repeated is recorded once."""
    if not (message or lines):
        return
    sender, now, execute = conversation.participant, call.now.timestamp(), marks.database.execute
    execute(
        "INSERT OR IGNORE INTO given VALUES (NULL, ?, ?, ?, ?, ?, ?, seal(?), ?)",
        (
            *(request, marks.key, _name_of(marks, message), now, sender.host, sender.project),
            message and _opening(call, marks, sender.room, message),
            sealed_lines(call.session.repo, (_to_keep(call, line) for line in lines)),
        ),
    )
    beyond = "SELECT number FROM given ORDER BY number DESC LIMIT -1 OFFSET ?"
    execute(
        f"DELETE FROM given WHERE abs(at - ?) > ? OR number IN ({beyond})",
        (now, _SECONDS, MOST_MESSAGES),
    )


def drop_given(marks: Marks, message: str) -> None:
    """For a message that its turn has shown to be left out."""
    query = "DELETE FROM given WHERE talk = ? AND said = ?"
    marks.database.execute(query, (marks.key, _name_of(marks, message)))


def _name_of(marks: Marks, message: str) -> str:
    """Of its length alone, which confirms no guess. A rare twin is dropped with it."""
    return hashed(marks.key, len(message.split()), len("".join(message.split())))


def _opening(call: Call, marks: Marks, room: str, message: str) -> str:
    """Whole sentences only, since forgetting would not know a part of one."""
    # The message may be the bare answer to "What is the password?"
    question = spool.last_text(marks.database, room, ASSISTANT)[-_CHARACTERS:]
    text = mask_conversation([question, without_private(message)[:_READ_CHARACTERS]])[1]
    secrets = KnownSecrets(device_key(call.session.repo.state_dir), marks.get(Mark.SECRET))
    text = valid_text(secrets.masked(text))
    ends = [end for _, end in sentence_spans(text)]
    ends = ends[:-1] if len(message) > _READ_CHARACTERS else ends
    end = max((end for end in ends if end <= _CHARACTERS), default=min(ends, default=0))
    return text[:end] + " …" * (end < len(text)) or "…"


def _to_keep(call: Call, line: GivenLine) -> GivenLine:
    """News, and a room's note, may quote a guest."""
    is_of_a_room = line.section == "news" or is_under(line.path, call.settings.layout.rooms)
    return replace(without_text(line), source=line.path or "news") if is_of_a_room else line


def read_recent(call: Call) -> list[RecentMessage]:
    repo, now = call.session.repo, call.now
    query = (
        "SELECT number, at, host, project, unseal(message), lines FROM given "
        "WHERE abs(at - ?) <= ? ORDER BY number DESC"
    )
    forgotten = load_forgotten(repo.root)
    return [
        RecentMessage(
            *(number, datetime.fromtimestamp(at, now.tzinfo), host, project),
            message and (forgotten.taken_from_message(message) or "…"),
            unsealed_lines(repo, lines),
        )
        for number, at, host, project, message, lines in select(
            repo, query, now.timestamp(), _SECONDS
        )
        if message is not None
    ]
