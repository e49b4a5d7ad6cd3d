"""A conversation's messages, as a host gives them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from vaultsync import limits
from vaultsync.chat import marks
from vaultsync.chat.participants import Where
from vaultsync.chat.transcripts import moment_of
from vaultsync.memory.episodes.words import INJECTED
from vaultsync.memory.recall.window import ASSISTANT
from vaultsync.notes.encoding import one_line

Messages = Sequence[Mapping[str, str | None]]
"""Each has a `role` (user or assistant), its `content`, and perhaps an `id` and an ISO `time`."""

# Masking can make a text longer.
_LONGEST = limits.QUERY_CHARACTERS // 2


@dataclass(frozen=True)
class Message:
    """It counts as taken in if any of its `keys` does. `text` is the `spoken` part of `whole`."""

    speaker: str
    text: str
    keys: tuple[str, ...]
    whole: str
    id: str = ""
    time: datetime | None = None

    @property
    def is_reply(self) -> bool:
        return self.speaker == ASSISTANT

    @property
    def wording(self) -> str:
        return marks.hashed(self.is_reply, one_line(self.text))


def spoken(text: str) -> str:
    """Without the memory that a host has put into the message, and cut to what can be read."""
    return INJECTED.sub("", text[: limits.QUERY_CHARACTERS]).strip()[:_LONGEST]


def talk_of(where: Where) -> str:
    return marks.hashed(where["host"], where["session"])


def conversation_of(talk: str) -> str:
    """As an episode's frontmatter has it."""
    return talk[:8]


def read_messages(where: Where, speaker: str, messages: Messages) -> list[Message]:
    """Each is known by its id, and by being the first, second or later one with its words."""
    found: list[Message] = []
    counts: Counter[str] = Counter()
    talk = talk_of(where)
    for given in messages:
        role, whole, id = given.get("role"), given.get("content") or "", given.get("id") or ""
        if role in ("user", ASSISTANT) and (text := spoken(whole)):
            said_by, time = (
                ASSISTANT if role == ASSISTANT else speaker,
                moment_of(given.get("time")),
            )
            message = Message(said_by, text, (), whole, id, time)
            counts[wording := message.wording] += 1
            keys = [marks.hashed(talk, wording, counts[wording])]
            # A uuid is the same in a fork of the conversation. A short id may be another's too.
            if id:
                keys.append(marks.hashed(where["host"], id, text, len(id) < 32 and talk))
            found.append(replace(message, keys=tuple(keys)))
    return found
