"""The list of tools, and the one way to call them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from vaultsync.errors import VaultError, os_errors_explained, suggestion
from vaultsync.tools import entities, facts, finding, learning, notes, rooms, tasks
from vaultsync.tools.caller import Caller
from vaultsync.tools.replies import bounded
from vaultsync.tools.spec import Reply, ToolSpec
from vaultsync.tools.wording import refusal

if TYPE_CHECKING:
    from vaultsync.vault import Vault

_TOOLS = {
    it.name: it
    for it in (
        *(finding.search, finding.recall, finding.context, finding.history),
        *(learning.remember, learning.observe),
        *(notes.read_note, notes.write_note),
        *(facts.facts, facts.write_fact),
        *(entities.entities, entities.write_entity),
        *(tasks.tasks, tasks.write_task),
        rooms.room,
    )
}


def described() -> list[ToolSpec]:
    return [it.spec for it in _TOOLS.values()]


def call(
    vault: Vault,
    name: str,
    arguments: object,
    *,
    room: str | None,
    audience: str,
    conversation: str | None = None,
) -> Reply:
    """The reply is ready for JSON. A VaultError tells the model how to mend its call."""
    from vaultsync.tools.arguments import read_arguments

    if not (tool := _TOOLS.get(name)):
        hint = suggestion(name[:40], _TOOLS)
        raise VaultError(f"There is no tool {name[:40]!r}. {hint}Use one of {', '.join(_TOOLS)}.")
    values = read_arguments(tool, arguments)
    with calling(vault, room, audience, conversation) as caller:
        return bounded(tool.answer(caller, **values))


@contextmanager
def calling(
    vault: Vault, room: str | None, audience: str, conversation: str | None = None
) -> Iterator[Caller]:
    """Within the block, refusals are worded for a model, and fit for the audience."""
    # Until the room has been read, it may be a shared one.
    is_owner = audience == "owner" and room is None
    try:
        with os_errors_explained():
            caller = Caller.of(vault, room, audience, conversation)
            is_owner = caller.is_owner
            yield caller
    except VaultError as error:
        raise VaultError(refusal(error, is_owner)) from error
