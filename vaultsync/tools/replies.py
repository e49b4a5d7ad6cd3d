"""Keeps replies small: only what says something, and a page at a time."""

from __future__ import annotations

import datetime
import json
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from vaultsync.errors import StaleError, VaultError
from vaultsync.tools.tool_types import Argument, Reply

if TYPE_CHECKING:
    from vaultsync.tools.tool_types import Caller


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


def fetch_count(offset: int, limit: int) -> int:
    """How many to fetch, so as to fill the page and to know whether another follows."""
    return offset + min(limit or _USUAL, _MOST) + 1


def page(
    name: str, items: Sequence[object], offset: int, limit: int, size: int = PAGE_CHARACTERS
) -> Reply:
    taken: list[object] = []
    for item in items[offset : fetch_count(offset, limit) - 1]:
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


def fit_reply(reply: Reply) -> Reply:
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


def fields_of_each(things: Iterable[object], names: str) -> list[Reply]:
    return [fields(it, names) for it in things]


_LONGEST = 4_000
_IN_TOOLS = {
    r"`vaultsync task list --all`": 'the tasks tool with state ["all"]',
    r"`vaultsync task show (\S+)`": r'the tasks tool with id "\1"',
    r", and `vaultsync status` any that cannot be read": "",
    r"`vaultsync node list --all` shows them, and `vaultsync node add` makes one": (
        "Leave out `node`, or find the name with the search tool"
    ),
    r"`vaultsync fact list`": "the facts tool",
    r"`(?:vaultsync )?fact add`": "the write_fact tool",
    r"`vaultsync entity list`": "the entities tool",
    r"`vaultsync entity add`": "the write_entity tool",
    r"`vaultsync history --note(?: NOTE)?`": "the history tool with `note`",
    r"`vaultsync history`": "the history tool",
    r"`vaultsync search`": "the search tool",
    r"`vaultsync log`": "the remember tool (kind event)",
    r"`vaultsync hot`": "the context tool",
    r"Search for it, or list its folder": (
        "Find it with the search tool, or list its folder with the read_note tool"
    ),
    r"Add, correct or forget them as facts instead": "Use the write_fact tool instead",
    r'like --action "': 'like action: "',
    r"Move it[^;\n]*; `vaultsync check --fix` moves it to ": "Write it with the path ",
    r"Move it to (?=.*, or run `vaultsync check)": "Write it with the path ",
    r" To allow any note here, list the folder under \S+": "",
    r"(?m)[,;] (?:or run )?`vaultsync check --fix`[^.]*(?=\.(?: |$))": "",
    r"(?:Write as the owner|Use the owner audience|Use the owner's)\.": (
        "Leave it to the owner, in a conversation of their own."
    ),
}
_COMMAND = re.compile(r"`(?:vaultsync|git) ")


def reword_for_model(message: str) -> str:
    for pattern, words in _IN_TOOLS.items():
        message = re.sub(pattern, words, message)
    message = cut(re.sub(r"(?<=\. )the(?= \w+ tool\b)", "The", message), _LONGEST)
    if _COMMAND.search(message):
        return f"{message} No tool does that: pass this on to the owner."
    return message


def refusal_text(error: VaultError, is_owner: bool) -> str:
    """What is wrong with the settings or the disk can name a private folder."""
    from vaultsync.settings.schema import SettingsError

    is_upkeep = isinstance(error, SettingsError) or isinstance(error.__cause__, OSError)
    if is_upkeep and not is_owner:
        return "The vault needs its owner's attention, so nothing was done. Tell them so."
    if isinstance(error, StaleError):
        # The lines below the first are a note's, which stay as they are.
        first, end, changes = str(error).partition("\n")
        return cut(reword_for_model(first) + end + changes, _LONGEST)
    return reword_for_model(str(error))


def write_reply(caller: Caller, result: object, names: str) -> Reply:
    """The fields of a write, with why its commit waits and what the rules had to say."""
    reply = fields(result, names)
    if held := getattr(result, "held", None):
        cause = reword_for_model(str(held)) if caller.is_owner else "The owner can see why."
        reply["held"] = f"It is saved, so do not write it again, but not committed yet. {cause}"
    if caller.is_owner:
        told = [getattr(result, "notice", None), *getattr(result, "warnings", ())]
        if notices := [reword_for_model(str(it)) for it in told if it]:
            reply["notices"] = notices
    return reply
