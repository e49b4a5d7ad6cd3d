"""The tool that hides what the owner wants forgotten, and brings it back."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from vaultsync.errors import VaultError
from vaultsync.tools.replies import fields, write_reply
from vaultsync.tools.tool_types import Argument, Caller, Reply, tool

if TYPE_CHECKING:
    from vaultsync.forgetting.finder import Match

_MOST_SHOWN, _MOST_PLACES = 15, 4


@tool(
    "changes",
    """Forget something everywhere in memory, only when the owner asks for that. Every copy is
    hidden at once and deleted after 24 hours. Say what was hidden, and never save it again.""",
    Argument("what", 'Its telling words, such as "the clinic visit", or the sentence itself.'),
    Argument("preview", "Only list what would be hidden.", "boolean"),
    Argument("undo", 'Instead, bring back what was hidden: its id, or "last".'),
)
def forget(caller: Caller, what: str = "", preview: bool = False, undo: str = "") -> Reply:
    vault, audience = caller.vault, caller.audience
    if bool(what) == bool(undo) or (undo and preview):
        raise VaultError("Give either `what` to forget, or `undo` with an id.")
    if undo:
        undone = vault.forgetting.undo(None if undo == "last" else undo, audience=audience)
        return {"brought_back": undone.id, "notes": undone.notes}
    if preview:
        matches = vault.forgetting.find(what, audience=audience)
        sure = _listed([match for match in matches if match.sure])
        return {"would_hide": sure, "left": _listed([one for one in matches if not one.sure])}
    forgot = vault.forget(what, audience=audience)
    reply: Reply = {"hidden": _listed(forgot.removed)}
    if forgot.until:
        reply |= {"id": forgot.id, "deleted_after": forgot.until.isoformat(timespec="minutes")}
    if forgot.doubtful:
        reply["left"] = _listed(forgot.doubtful)
        reply["next"] = "Ask which of those left they mean, and give its sentence as `what`."
    return reply | write_reply(caller, forgot)


def _listed(matches: Sequence[Match]) -> list[Reply]:
    return [
        fields(match, "text") | {"in": [*map(str, match.places[:_MOST_PLACES])]}
        for match in matches[:_MOST_SHOWN]
    ]
