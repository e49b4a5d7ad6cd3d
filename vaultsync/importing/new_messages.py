"""Decides which messages are new, and screens those."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby, islice
from sqlite3 import Connection

from vaultsync.forgetting.requests import request_in
from vaultsync.importing.messages import ASSISTANT, PERSON, Message
from vaultsync.memory.episodes import message_ids
from vaultsync.memory.episodes.message_ids import LogIds
from vaultsync.memory.episodes.seen_messages import SeenMessages
from vaultsync.screening.exclusions import OffTheRecord, is_paused, is_skipped
from vaultsync.screening.known_words import known_words
from vaultsync.screening.redaction import Redacted, redact
from vaultsync.session.call import Call
from vaultsync.settings.config import Episodes

_LONGEST_RUN = 2000
_MARKED_PRIVATE = re.compile(r"#private(?![\w-])", re.I)


@dataclass(frozen=True, slots=True)
class Row:
    """A message in its context. `question` is the mark of the user's last message, and `log_ids`
    makes the ids of its file."""

    message: Message
    is_left_out: bool
    question: str
    log_ids: LogIds


Run = list[Row]
"""Messages that follow each other in one conversation and day. A secret in one of them is masked
wherever the others repeat it."""


@dataclass(frozen=True)
class NewMessage:
    """A reply `is_private` if the message that it answers is."""

    message: Message
    id: str
    redacted: Redacted
    is_private: bool


def runs_of(messages: Iterable[Message], rules: Episodes, log_ids: LogIds) -> Iterator[Run]:
    """The messages are those of one file."""
    rows = _in_context(messages, rules, log_ids)
    for _, of_one_day in groupby(rows, lambda row: (row.message.topic, row.message.day)):
        while run := list(islice(of_one_day, _LONGEST_RUN)):
            yield run


def _in_context(messages: Iterable[Message], rules: Episodes, log_ids: LogIds) -> Iterator[Row]:
    """With no conversation, each day starts on the record."""
    records = defaultdict[object, OffTheRecord](OffTheRecord)
    is_out, question = defaultdict[object, bool](bool), ""
    for message in messages:
        record = records[key := message.conversation or message.day]
        if message.kind == PERSON:
            is_out[key], question = record.leaves_out(message.text), message.mark
        elif message.kind != ASSISTANT:
            is_out[key] = record.is_off
        if not message.is_memory and is_paused(rules, message.time):
            is_out[key] = True
        is_unwanted = is_skipped(rules, message.project, message.folder, message.chats)
        yield Row(message, is_out[key] or is_unwanted, question, log_ids)


class NewMessages:
    """Counts the messages that are `known` or `left_out`. `seen` learns of the new ones, so a later
    copy is not new."""

    def __init__(self, call: Call, seen: SeenMessages) -> None:
        self._seen, self._vectors, self._words = seen, call.sentence_vectors, known_words(call)
        self.known = self.left_out = 0

    def of(self, run: Run, database: Connection) -> Iterator[NewMessage]:
        seen, messages = self._seen, [row.message for row in run]
        plain_ids = list(map(_plain_ids, run))
        # Screening takes most of the time, so this is what lets an import resume quickly.
        if all(seen.has(database, ids) for ids in plain_ids):
            self.known += len(messages)
            return
        texts = [(message.text, message.kind == ASSISTANT) for message in messages]
        is_private = is_request = False
        all_redacted = redact(texts, known=self._words)
        for row, plain, redacted in zip(run, plain_ids, all_redacted, strict=True):
            message, is_reply = row.message, row.message.kind == ASSISTANT
            is_private = bool(_MARKED_PRIVATE.search(redacted.text)) or (is_private and is_reply)
            if not is_reply:
                # A request to forget something would be a copy of it, and so would its answer.
                is_request = message.kind == PERSON and bool(
                    request_in(message.text, self._vectors, message.project)
                )
            ids = _ids(row, plain[0], redacted)
            if seen.has(database, ids):
                self.known += 1
            elif row.is_left_out or not redacted.text or is_request:
                self.left_out += 1
            elif self._came_by_hook(message, wording := seen.wording(redacted.text), database):
                seen.add(ids[0], None, message.time, "import")
                self.known += 1
            else:
                seen.add(ids[0], wording, message.time, "import", other_ids=ids[1:2])
                yield NewMessage(message, ids[0], redacted, is_private)

    def _came_by_hook(self, message: Message, wording: str, database: Connection) -> bool:
        """A coding assistant's hook gives a message the same id, and the web chats have no hook."""
        if message.is_memory or (message.is_unique and message.host != "openclaw"):
            return False
        return self._seen.claim_copy(database, wording, message.time, ("hook", "elsewhere"))


def _plain_ids(row: Row) -> list[str]:
    """The ids that can be told without screening. The first is that of the message as typed."""
    if (message := row.message).is_unique:
        return [message_ids.as_typed(message.kind, message.mark, one) for one in (message.text, "")]
    return [row.log_ids.as_typed(message.kind, message.mark, message.text)]


def _ids(row: Row, typed_id: str, redacted: Redacted) -> list[str]:
    """The id to write, and then the others that the message may have in the vault."""
    message = row.message
    if not message.is_unique:
        is_timed = bool(message.mark) and isinstance(message.time, datetime)
        ids = row.log_ids.as_redacted(message.kind, message.mark, message.text, redacted, is_timed)
        return [*ids, typed_id]
    ids = message_ids.of_uuid(message.kind, message.mark, message.text, redacted)
    if message.kind == ASSISTANT and row.question:
        ids.append(message_ids.of_early_reply(row.question, redacted))
    return ids
