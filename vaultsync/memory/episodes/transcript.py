"""An episode as its owner reads it: the messages as they were said, decrypted."""

import datetime
from dataclasses import dataclass

from vaultsync.errors import MissingError
from vaultsync.memory.episodes.browsing import time_of
from vaultsync.memory.scope import scope_of_talk
from vaultsync.notes.encrypted_text import Decrypt, has_encrypted, opened_text
from vaultsync.notes.episode_format import Message, Voice, is_episode, read_messages
from vaultsync.notes.frontmatter import Frontmatter, read_frontmatter
from vaultsync.notes.links import unescaped
from vaultsync.privacy.secrets import mask
from vaultsync.session.call import Call
from vaultsync.session.decrypter import Decrypter
from vaultsync.store.files import readable_text


@dataclass(frozen=True)
class SaidMessage:
    """It `is_own` if the owner wrote it. Its `scope` is the conversation's, unless it was moved.

    `text` is as it was typed. In `markdown`, its links, tags and HTML are escaped.
    """

    line: int
    end_line: int
    day: datetime.date | None
    time: datetime.time | None
    speaker: str
    is_own: bool
    text: str
    markdown: str
    scope: str
    is_encrypted: bool


@dataclass(frozen=True)
class Transcript:
    """`scope` is where the conversation was held: `chats` or `project NAME`."""

    path: str
    host: str
    scope: str
    messages: list[SaidMessage]


def conversation_scope(front: Frontmatter) -> str:
    return scope_of_talk(front.first("project"))


def read_transcript(call: Call, path: str) -> Transcript:
    is_indexed = call.read(lambda reader: path in reader.view.numbers)
    text = (is_indexed and readable_text(call.session.repo.root, path)) or ""
    if not is_episode(front := read_frontmatter(text)):
        raise MissingError(f"There is no conversation in {path[:200]}. Search for its words.")
    scope, decrypt = conversation_scope(front), Decrypter(call.session.repo)
    messages = [_said(message, scope, decrypt) for message in read_messages(mask(text), front)]
    return Transcript(path, front.first("host"), scope, messages)


def _said(message: Message, scope: str, decrypt: Decrypt) -> SaidMessage:
    lines = [(opened_text(line, decrypt), is_code) for _, line, is_code in message.numbered_lines()]
    return SaidMessage(
        *(message.line, message.end_line, message.day, time_of(message.minute)),
        speaker=message.speaker,
        is_own=message.voice == Voice.USER,
        text="\n".join(line if is_code else unescaped(line) for line, is_code in lines).strip(),
        markdown="\n".join(line for line, _ in lines),
        scope=message.scope or scope,
        is_encrypted=has_encrypted(*message.lines),
    )
