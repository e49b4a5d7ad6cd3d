"""Keeps replies small: only what says something, and a page at a time."""

import datetime
import json
from collections.abc import Iterable, Sequence

from vaultsync.tools.spec import Argument, Reply

REPLY_CHARACTERS = 16_000
PAGE_CHARACTERS = 12_000
_FIELD_CHARACTERS = 1_200
_USUAL, _MOST = 10, 100

LIMIT = Argument("limit", f"How many to give: {_USUAL} by default, {_MOST} at most.", "integer")
OFFSET = Argument("offset", "The `next_offset` of the last reply, for the next page.", "integer")


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def cut(text: str, size: int = _FIELD_CHARACTERS) -> str:
    return text if len(text) <= size else f"{text[: size - 1]}…"


def fields(thing: object, names: str) -> Reply:
    """Those of its fields that are not empty or false."""
    found = ((name, getattr(thing, name)) for name in names.split())
    return {name: _plain(value) for name, value in found if value}


def _plain(value: object) -> object:
    if isinstance(value, datetime.datetime):
        return value.isoformat(timespec="minutes")
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, list | tuple):
        return [*map(_plain, value)]
    return cut(value) if isinstance(value, str) else value


def needed(offset: int, limit: int) -> int:
    """How many to fetch, so as to fill the page and to know whether another follows."""
    return offset + min(limit or _USUAL, _MOST) + 1


def page(
    name: str, items: Sequence[object], offset: int, limit: int, size: int = PAGE_CHARACTERS
) -> Reply:
    taken: list[object] = []
    for item in items[offset : needed(offset, limit) - 1]:
        size -= len(as_json(item)) + 1
        if size < 0 and taken:
            break
        taken.append(item)
    end = offset + len(taken)
    return {name: taken, "next_offset": end} if end < len(items) else {name: taken}


def text_page(text: str, offset: int) -> str:
    """What fits from `offset` on. It ends with a line, unless one line alone is too long."""
    piece = text[offset : offset + PAGE_CHARACTERS]
    while (size := len(as_json(piece))) > PAGE_CHARACTERS:
        piece = piece[: len(piece) * PAGE_CHARACTERS // size]
    is_last = offset + len(piece) >= len(text)
    return piece if is_last else piece[: piece.rfind("\n") + 1] or piece


def bounded(reply: Reply) -> Reply:
    """For what paging does not foresee, such as a note with a thousand aliases."""
    size, fitted = REPLY_CHARACTERS, reply
    while len(as_json(fitted)) > REPLY_CHARACTERS:
        size = size * 2 // 3
        fitted = {name: _within(value, size) for name, value in reply.items()} | {"cut": True}
    return fitted


def _within(value: object, size: int) -> object:
    if isinstance(value, dict):
        return {name: _within(it, size) for name, it in value.items()}
    if isinstance(value, list):
        return [_within(it, size) for it in value[: max(1, size // _MOST)]]
    return cut(value, size) if isinstance(value, str) else value


def each(things: Iterable[object], names: str) -> list[Reply]:
    return [fields(it, names) for it in things]
