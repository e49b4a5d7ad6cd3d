"""The list of tools, and the one way to call them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from vaultsync.errors import VaultError, os_errors_explained, require_choice
from vaultsync.tools import memory_tools, note_tools, search_tools, task_tools
from vaultsync.tools.replies import fit_reply, refusal_text
from vaultsync.tools.tool_types import Caller, Reply

if TYPE_CHECKING:
    from vaultsync.vault import Vault

TOOLS = {
    tool.name: tool
    for tool in (
        *(search_tools.search, search_tools.recall, search_tools.context, search_tools.history),
        *(memory_tools.remember, memory_tools.observe),
        *(note_tools.read_note, note_tools.write_note),
        *(memory_tools.facts, memory_tools.write_fact, memory_tools.forget),
        *(memory_tools.entities, memory_tools.write_entity),
        *(task_tools.tasks, task_tools.write_task, task_tools.room),
    )
}


def call_tool(
    vault: Vault,
    name: str,
    arguments: object,
    *,
    room: str | None,
    audience: str,
    conversation: str | None = None,
    place: str = "",
) -> Reply:
    """Returns a reply that is ready for JSON. A VaultError tells the model how to fix its call."""
    from vaultsync.tools.arguments import read_arguments

    require_choice("tool", name, TOOLS)
    values = read_arguments(tool := TOOLS[name], arguments)
    with caller_for(vault, room, audience, conversation, place) as caller:
        return fit_reply(tool.answer(caller, **values))


@contextmanager
def caller_for(
    vault: Vault, room: str | None, audience: str, conversation: str | None = None, place: str = ""
) -> Iterator[Caller]:
    """Within the block, refusals are worded for a model, and fit for the audience."""
    # Until the room has been read, it may be a shared one.
    is_owner = audience == "owner" and room is None
    try:
        with os_errors_explained(), vault.in_conversation(room):
            caller = Caller(vault, room, vault.audience_in(room, audience), conversation, place)
            is_owner = caller.is_owner
            yield caller
    except VaultError as error:
        raise VaultError(refusal_text(error, is_owner)) from error
