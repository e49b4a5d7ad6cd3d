"""Reads the exports of ChatGPT and Claude.ai, one conversation at a time.

In both, a conversation is a tree: to edit a message or retry a reply starts a branch. Only the
branch that the user kept is read.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date

from vaultsync.chat.transcripts.records import Record, object_at, objects_at, paragraphs, text_at
from vaultsync.importing.input_files import Source
from vaultsync.importing.messages import (
    ASSISTANT,
    PERSON,
    UNKNOWN_ROLE,
    Message,
    Reading,
    Skipped,
    UnreadableError,
    conversation_of,
    mark_of,
    time_from,
)

MEMORY_KEYS = ("conversations_memory", "project_memories", "memory_files")
_NAMES = {"chatgpt": "ChatGPT", "claude-ai": "Claude"}
_ROLES = {"user": PERSON, "human": PERSON, "assistant": ASSISTANT}
_ABANDONED = "from before an edit or a retry"
# ChatGPT's page draws these as sources, names and pictures.
_ENTITY = re.compile(r'\ue200entity\ue202\["[^"]*", ?"([^"]*)"[^\ue201]{0,500}\ue201')
_WIDGET = re.compile(r" ?\ue200[^\ue201]{0,2000}\ue201|[\ue200-\ue206]| ?【[\d:]+†[^】]{0,200}】")
# Claude's `text` has this in the place of each tool call.
_NOT_SHOWN = re.compile(r"```\s*This block is not supported on your current device yet\.\s*```")


@dataclass(frozen=True)
class _Node:
    """It has no `text` if it is no part of what the two said to each other."""

    parent: str
    role: str
    text: str
    time: date | None
    uuid: str


def read_chatgpt(source: Source) -> Reading:
    for number, chat in enumerate(map(object_at, source.items()), 1):
        if not isinstance(mapping := chat.get("mapping"), dict):
            yield _no_conversation(number, "mapping")
            continue
        nodes = {id: _chatgpt_node(object_at(node)) for id, node in mapping.items()}
        id = text_at(chat, "conversation_id") or text_at(chat, "id")
        began = time_from(chat.get("create_time")) or source.modified
        yield from _kept_branch("chatgpt", id, nodes, text_at(chat, "current_node"), began)


def _chatgpt_node(node: Record) -> _Node:
    message = object_at(node, "message")
    role, content = text_at(message, "author", "role"), object_at(message, "content")
    is_spoken = (
        message.get("recipient") in (None, "all")
        and content.get("content_type") in (None, "text", "multimodal_text")
        and not object_at(message, "metadata").get("is_visually_hidden_from_conversation")
    )
    parts = content.get("parts") if is_spoken else None
    # What was said aloud is an object with a text, and a picture is one without.
    text = paragraphs(
        part if isinstance(part, str) else text_at(part, "text")
        for part in (parts if isinstance(parts, list) else ())
    )
    if role == "assistant":
        text = _WIDGET.sub("", _ENTITY.sub(r"\1", text)).strip()
    time = time_from(message.get("create_time"))
    return _Node(text_at(node, "parent"), role, text, time, text_at(message, "id"))


def read_claude(source: Source) -> Reading:
    for number, chat in enumerate(map(object_at, source.items()), 1):
        if chat.keys() & MEMORY_KEYS:
            yield from _claude_memories(chat, source)
        elif isinstance(chat.get("chat_messages"), list):
            nodes = _claude_nodes(objects_at(chat, "chat_messages"))
            last = text_at(chat, "current_leaf_message_uuid")
            began = time_from(chat.get("created_at")) or source.modified
            yield from _kept_branch("claude-ai", text_at(chat, "uuid"), nodes, last, began)
        else:
            yield _no_conversation(number, "chat_messages")


def _claude_nodes(messages: Iterable[Record]) -> dict[str, _Node]:
    """An older export names no parents, and there each message follows the one before."""
    nodes, before = {}, ""
    for number, message in enumerate(messages):
        blocks, uuid = objects_at(message, "content"), text_at(message, "uuid")
        text = paragraphs(text_at(block, "text") for block in blocks if block.get("type") == "text")
        # Beside blocks, `text` may hold the model's thoughts.
        if not (text or any(block.get("type") != "text" for block in blocks)):
            text = _NOT_SHOWN.sub("", text_at(message, "text")).strip()
        parent = text_at(message, "parent_message_uuid") or before
        time, before = time_from(message.get("created_at")), uuid or str(number)
        nodes[before] = _Node(parent, text_at(message, "sender"), text, time, uuid)
    return nodes


def _claude_memories(record: Record, source: Source) -> Reading:
    """What Claude has noted about the user. It is not dated, so it is as old as the export."""
    texts = [record.get("conversations_memory"), *object_at(record, "project_memories").values()]
    texts += (file.get("content") for file in objects_at(record, "memory_files"))
    for text in (text for text in texts if isinstance(text, str)):
        for entry in filter(None, map(str.strip, re.split(r"\n\s*\n", text))):
            yield Message(
                *("Claude Memory", entry, source.modified, "", "Claude on the user", "claude-ai"),
                is_memory=True,
                is_about_the_user=True,
            )


def _kept_branch(host: str, id: str, nodes: Mapping[str, _Node], last: str, time: date) -> Reading:
    """Follows the parents from the `last` message, or from the newest if none is named."""
    if last not in nodes:
        parents = {node.parent for node in nodes.values()}
        ends = [key for key in reversed(list(nodes)) if key not in parents]
        last = max(ends, key=lambda key: mark_of(nodes[key].time or time), default="")
    branch: dict[str, _Node] = {}
    while last in nodes and last not in branch:
        branch[last], last = nodes[last], nodes[last].parent
    spoken = {key for key, node in nodes.items() if node.text and node.role in _ROLES}
    if abandoned := len(spoken - branch.keys()):
        yield Skipped(_ABANDONED, abandoned)
    # The title is not in the note's name, since it may be personal.
    conversation = conversation_of(host, id)
    topic = f"{_NAMES[host]} {conversation}".strip()
    for key, node in reversed(branch.items()):
        time = node.time or time
        if key in spoken:
            # A chat that was branched off has copies with the same ids. Some tools count from 1.
            mark = f"{node.uuid or f'{id}/{key}'}/{mark_of(node.time) if node.time else id}"
            yield Message(_ROLES[node.role], node.text, time, mark, topic, host, True, conversation)
        elif node.text and node.role not in ("system", "tool"):
            yield UNKNOWN_ROLE


def _no_conversation(number: int, key: str) -> UnreadableError:
    return UnreadableError(f"Its item {number} has no `{key}`.", "Download the export again.")
