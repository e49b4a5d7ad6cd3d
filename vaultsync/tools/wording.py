"""The vault words its refusals for a person at a terminal. A model has tools instead."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from vaultsync.errors import StaleError, VaultError
from vaultsync.tools.replies import cut, fields
from vaultsync.tools.spec import Reply

if TYPE_CHECKING:
    from vaultsync.tools.caller import Caller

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


def for_a_model(message: str) -> str:
    for pattern, words in _IN_TOOLS.items():
        message = re.sub(pattern, words, message)
    message = cut(re.sub(r"(?<=\. )the(?= \w+ tool\b)", "The", message), _LONGEST)
    if _COMMAND.search(message):
        return f"{message} No tool does that: pass this on to the owner."
    return message


def refusal(error: VaultError, is_owner: bool) -> str:
    """What is wrong with the settings or the disk can name a private folder."""
    from vaultsync.settings.schema import SettingsError

    is_upkeep = isinstance(error, SettingsError) or isinstance(error.__cause__, OSError)
    if is_upkeep and not is_owner:
        return "The vault needs its owner's attention, so nothing was done. Tell them so."
    if isinstance(error, StaleError):
        # The lines below the first are a note's, which stay as they are.
        first, end, changes = str(error).partition("\n")
        return cut(for_a_model(first) + end + changes, _LONGEST)
    return for_a_model(str(error))


def saved(caller: Caller, result: object, names: str) -> Reply:
    """The fields of a write, with why its commit waits and what the rules had to say."""
    reply = fields(result, names)
    if held := getattr(result, "held", None):
        cause = for_a_model(str(held)) if caller.is_owner else "The owner can see why."
        reply["held"] = f"It is saved, so do not write it again, but not committed yet. {cause}"
    if caller.is_owner:
        told = [getattr(result, "notice", None), *getattr(result, "warnings", ())]
        if notices := [for_a_model(str(it)) for it in told if it]:
            reply["notices"] = notices
    return reply
