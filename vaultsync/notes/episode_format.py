"""Reads an episode: the note of one conversation on one day. docs/formats.md has the format.

---
type: episode
private: true
date: 2026-01-31
host: claude
project: atlas
conversation: 3fa2c1d9
---
- 2026-01-31 14:05: Me: Who fixed the boiler? [id: said-c7b346dfc-5d65d14b]
- 2026-01-31 14:06: Assistant: Okafor did. [id: said-ce8860d45-bdaf2ad8]
  Further lines, and code, are indented by two spaces.
"""

import datetime
import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from enum import IntEnum

from vaultsync.language.sentences import fence_after
from vaultsync.notes.dates import iso_date
from vaultsync.notes.frontmatter import Frontmatter

TYPE = "episode"
ME, ASSISTANT = "Me", "Assistant"
INDENT = "  "
ENCRYPTED_SENTENCE = re.compile(r"\[sealed: (v1\.\w+\.\w+)\]")
"""Stands in the place of an encrypted sentence."""
QUOTED_FROM = re.compile(r" ?\[from: \[\[(?P<note>[^\[\]|\n]+)\|(?P<id>said-[\w-]+)\]\]\]")
"""Ends a line of the portrait that quotes a message."""
SENTENCE_BINDING = "episode"
"""The associated data that a sentence is encrypted with. A fact uses its id for this."""

_MESSAGE_START = re.compile(
    r"[-*+] (?P<day>\d{4}-\d\d-\d\d)(?: (?P<hour>\d\d):(?P<minute>\d\d))?: "
    r"(?P<speaker>[^:\n]{1,100}):(?: |$)"
)
_MARKS = re.compile(r"(?: ?#private)? ?\[id: (?P<id>said-[\w-]+)\](?: \[\w+: [^\[\]]+\])*")
_CODE_CHANGE = re.compile(r"\[((?:branch|files): [^\[\]]+)\]")
_SCOPE = re.compile(r" \[scope: (everywhere|chats|project [^\[\]]+)\]")


class Voice(IntEnum):
    """Who wrote a message. The text of an ordinary note has NOBODY."""

    NOBODY = 0
    USER = 1
    ASSISTANT = 2
    OTHER = 3


@dataclass(frozen=True, slots=True)
class Message:
    """`lines` start at `line`. They are as stored, without the date, speaker, id and indent.

    `code_changes` are a reply's `branch: NAME` and `files: PATH, PATH`. It has a `scope` if the
    user has moved it out of that of its conversation.
    """

    line: int
    day: datetime.date | None
    minute: int
    speaker: str
    voice: Voice
    id: str
    lines: list[str]
    code_changes: tuple[str, ...] = ()
    scope: str = ""

    @property
    def end_line(self) -> int:
        return self.line + len(self.lines) - 1

    def numbered_lines(self) -> Iterator[tuple[int, str, bool]]:
        """Yields each line with its number, and whether it is part of a fenced block."""
        fence = ""
        for number, line in enumerate(self.lines, self.line):
            before, fence = fence, fence_after(line, fence)
            yield number, line, bool(before or fence)


def is_episode(front: Frontmatter) -> bool:
    return TYPE in front.texts("type")


def read_messages(text: str, front: Frontmatter) -> list[Message]:
    """What a person has typed between the messages, with no indent, belongs to none of them."""
    voices = {next(iter(front.texts("me")), ME): Voice.USER, ASSISTANT: Voice.ASSISTANT}
    messages: list[Message] = []
    is_open = False
    for number, line in enumerate(text.split("\n")[front.end :], front.end + 1):
        if start := _MESSAGE_START.match(line):
            words, name = line[start.end() :], start["speaker"]
            marks = _MARKS.search(words)
            minute = 60 * int(start["hour"] or 0) + int(start["minute"] or 0)
            voice, id = voices.get(name, Voice.OTHER), marks["id"] if marks else ""
            lines = [_MARKS.sub("", words, count=1)]
            day, changes = iso_date(start["day"]), _CODE_CHANGE.findall(marks[0] if marks else "")
            scope = next(iter(_SCOPE.findall(marks[0] if marks else "")), "")
            messages.append(
                Message(number, day, minute, name, voice, id, lines, tuple(changes), scope)
            )
            is_open = True
        elif is_open := is_open and line[:1] in ("", " ", "\t"):
            messages[-1].lines.append(line.removeprefix(INDENT))
    for message in messages:
        while len(message.lines) > 1 and not message.lines[-1].strip():
            message.lines.pop()
    return messages


def message_ids(text: str) -> set[str]:
    return {message.id for message in read_messages(text, Frontmatter()) if message.id}


def with_scope(text: str, ids: Container[str], scope: str) -> str:
    """Marks those messages with the scope. With "", they have that of their conversation again."""

    def marked(marks: re.Match[str]) -> str:
        if marks["id"] not in ids:
            return marks[0]
        return _SCOPE.sub("", marks[0]) + f" [scope: {scope}]" * bool(scope)

    return _MARKS.sub(marked, text)


def without_messages(text: str, ids: Container[str]) -> str:
    messages = (message for message in read_messages(text, Frontmatter()) if message.id in ids)
    cut = {number for message in messages for number in range(message.line, message.end_line + 1)}
    return "\n".join(line for number, line in enumerate(text.split("\n"), 1) if number not in cut)
