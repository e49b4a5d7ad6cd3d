"""The tool for the caller's own room."""

from vaultsync.errors import VaultError
from vaultsync.tools.caller import Caller
from vaultsync.tools.replies import LIMIT, OFFSET, each, fields, page
from vaultsync.tools.spec import Argument, Reply, tool
from vaultsync.tools.wording import saved


@tool(
    # `[done]` closes runs.
    "changes",
    """Each ongoing conversation is a room. `catchup` gives what changed elsewhere since this room
    last asked. `post` says something in this room, as the assistant; the markers [blocked],
    [decision] and [done] in it reach the owner and other rooms, as in "[decision] Which tiles?
    Options: slate, cork". `list` names the rooms, which can own tasks.""",
    Argument("action", "What to do.", required=True, choices=("catchup", "post", "list")),
    Argument("text", "For post: the message."),
    LIMIT,
    OFFSET,
)
def room(caller: Caller, action: str, text: str = "", limit: int = 0, offset: int = 0) -> Reply:
    rooms, audience = caller.vault.rooms, caller.audience
    if text and action != "post":
        raise VaultError('`text` goes with action "post". Use that, or leave it out.')
    if action == "list":
        listed = each(rooms.list(audience=audience), "name audience is_hub")
        return page("rooms", listed, offset, limit) | {"this_room": caller.room}
    if action == "catchup":
        news = rooms.catchup(caller.own_room(), audience=audience)
        return {"text": news.text} | fields(news, "more")
    if not text:
        raise VaultError("To post, give the message as `text`.")
    posted = rooms.post(caller.own_room(), text, speaker="assistant", audience=audience)
    made = {"decisions": posted.decisions, "runs": posted.runs}
    touched = {name: each(items, "title state path") for name, items in made.items() if items}
    return saved(caller, posted, "room markers woken unsent") | touched
