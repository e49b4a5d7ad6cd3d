"""Shapes what a tool gives back: small replies, a page at a time, and worded for a model."""

import datetime
import json
import re
from collections.abc import Iterable, Sequence

from vaultsync.errors import StaleError, VaultError
from vaultsync.language.wording import shorten
from vaultsync.tools.tool_types import Argument, Caller, Reply

REPLY_CHARACTERS = 16_000
PAGE_CHARACTERS = 12_000
FIELD_CHARACTERS = 1_200
_MESSAGE_CHARACTERS = 4_000
_DEFAULT_LIMIT, _MOST_ITEMS = 10, 100

LIMIT = Argument(
    "limit", f"How many to give: {_DEFAULT_LIMIT} by default, {_MOST_ITEMS} at most.", "integer"
)
OFFSET = Argument("offset", "The `next_offset` of the last reply, for the next page.", "integer")

# The vault words its messages for a person at a terminal. A model has tools in place of commands.
_REWORDINGS = {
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


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def without_empty(reply: Reply) -> Reply:
    return {name: value for name, value in reply.items() if value}


def fields(thing: object, names: str) -> Reply:
    """Returns the fields that `names` lists, apart from those that are empty or false."""
    return without_empty({name: _json_value(getattr(thing, name)) for name in names.split()})


def fields_of_each(things: Iterable[object], names: str) -> list[Reply]:
    return [fields(thing, names) for thing in things]


def _json_value(value: object) -> object:
    if isinstance(value, datetime.datetime):
        return value.isoformat(timespec="minutes")
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, list | tuple):
        return [*map(_json_value, value)]
    return shorten(value, FIELD_CHARACTERS) if isinstance(value, str) else value


def fetch_count(offset: int, limit: int) -> int:
    """Returns how many items to fetch, to fill the page and to know whether another follows."""
    return offset + min(limit or _DEFAULT_LIMIT, _MOST_ITEMS) + 1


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


def counted_page(name: str, items: Sequence[object], offset: int, limit: int) -> Reply:
    """Like `page`, with the total, for a list that is known in full."""
    return page(name, items, offset, limit) | {"total": len(items)}


def text_page(text: str, offset: int) -> str:
    """Returns what fits from `offset` on. It ends at a line's end, unless one line is too long."""
    piece = text[offset : offset + PAGE_CHARACTERS]
    while (size := len(as_json(piece))) > PAGE_CHARACTERS:
        piece = piece[: len(piece) * PAGE_CHARACTERS // size]
    is_last = offset + len(piece) >= len(text)
    return piece if is_last else piece[: piece.rfind("\n") + 1] or piece


def fit_reply(reply: Reply) -> Reply:
    """Cuts what paging does not foresee, such as a note with a thousand aliases."""
    size, fitted = REPLY_CHARACTERS, reply
    while len(as_json(fitted)) > REPLY_CHARACTERS:
        size = size * 2 // 3
        fitted = {name: _cut_to(value, size) for name, value in reply.items()} | {"cut": True}
    return fitted


def _cut_to(value: object, size: int) -> object:
    if isinstance(value, dict):
        return {name: _cut_to(item, size) for name, item in value.items()}
    if isinstance(value, list):
        return [_cut_to(item, size) for item in value[: max(1, size // _MOST_ITEMS)]]
    return shorten(value, size) if isinstance(value, str) else value


def reword_for_model(message: str) -> str:
    for pattern, words in _REWORDINGS.items():
        message = re.sub(pattern, words, message)
    message = shorten(re.sub(r"(?<=\. )the(?= \w+ tool\b)", "The", message), _MESSAGE_CHARACTERS)
    if _COMMAND.search(message):
        return f"{message} No tool does that: pass this on to the owner."
    return message


def refusal_text(error: VaultError, is_owner: bool) -> str:
    """An error of the settings or the disk can name a private folder, so only the owner sees it."""
    from vaultsync.settings.schema import SettingsError

    may_be_private = isinstance(error, SettingsError) or isinstance(error.__cause__, OSError)
    if may_be_private and not is_owner:
        return "The vault needs its owner's attention, so nothing was done. Tell them so."
    if isinstance(error, StaleError):
        # The lines below the first are a note's, which stay as they are.
        first, end, changes = str(error).partition("\n")
        return shorten(reword_for_model(first) + end + changes, _MESSAGE_CHARACTERS)
    return reword_for_model(str(error))


def write_reply(caller: Caller, result: object, names: str = "") -> Reply:
    """Returns the fields of a write, with why its commit waits and any warning of the rules."""
    reply = fields(result, names)
    if held := getattr(result, "held", None):
        cause = reword_for_model(str(held)) if caller.is_owner else "The owner can see why."
        reply["held"] = f"It is saved, so do not write it again, but not committed yet. {cause}"
    if caller.is_owner:
        messages = [getattr(result, "notice", None), *getattr(result, "warnings", ())]
        if notices := [reword_for_model(str(message)) for message in messages if message]:
            reply["notices"] = notices
    return reply
