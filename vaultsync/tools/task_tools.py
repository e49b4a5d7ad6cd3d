"""Tools for tasks, and for the caller's own room."""

from collections.abc import Sequence
from typing import Any

from vaultsync.errors import VaultError
from vaultsync.language.wording import shorten
from vaultsync.notes.task_states import LIVE, PRIORITIES, STATES
from vaultsync.tools.replies import (
    FIELD_CHARACTERS,
    LIMIT,
    OFFSET,
    PAGE_CHARACTERS,
    counted_page,
    fields,
    fields_of_each,
    page,
    without_empty,
    write_reply,
)
from vaultsync.tools.tool_types import SHARE, Argument, Caller, Reply, tool

_LIST_FIELDS = "id title state owner due priority next action"
_ALL_FIELDS = f"{_LIST_FIELDS} needs node room private path"
_OWNERS = "`me` (the person), `assistant`, or a room's name"


@tool(
    "reads",
    """List the tasks that are left to do, or those that pass the filters. With an id: that task
    in full, with its log, newest first.""",
    Argument("id", "Such as T-7."),
    Argument("state", "Default: open, doing and waiting.", "array", choices=(*STATES, "all")),
    Argument("owner", f"Only those of {_OWNERS}."),
    Argument("waiting_on_person", "Only those that wait for the person to act.", "boolean"),
    Argument("node", "Only those of this area or project."),
    Argument("due", 'Only those due by this day, such as "Friday".'),
    LIMIT,
    OFFSET,
)
def tasks(
    caller: Caller,
    id: str = "",
    state: Sequence[str] = (),
    waiting_on_person: bool = False,
    limit: int = 0,
    offset: int = 0,
    **filters: Any,
) -> Reply:
    if id:
        task = caller.vault.tasks.show(id, audience=caller.audience)
        log = [shorten(line, FIELD_CHARACTERS) for line in reversed(task.log)]
        return fields(task, _ALL_FIELDS) | page("log", log, offset, limit, PAGE_CHARACTERS * 3 // 4)
    states = STATES if "all" in state else state or LIVE
    matches = caller.vault.tasks.list(
        state=states, for_me=waiting_on_person, audience=caller.audience, **filters
    )
    return counted_page("tasks", fields_of_each(matches, _LIST_FIELDS), offset, limit)


@tool(
    "changes",
    """Add a task (give a title and no id), or change one (give its id and what changes). Before
    you work on a task, claim it with state doing and expect open: if another conversation got
    there first, the call is refused.""",
    Argument("id", "The task to change, such as T-7."),
    Argument("title", "What is to be done."),
    Argument("state", "A new task is open.", choices=STATES),
    Argument("expect", "Change it only if it is in this state now.", choices=STATES),
    Argument(
        "finish",
        "True when the person has done their part. It closes, or goes back to whoever waited.",
        "boolean",
    ),
    Argument("owner", f"Who does it: {_OWNERS}. A new task is the person's."),
    Argument("due", 'A day, such as "2026-01-31", "Friday" or "in 2 weeks".'),
    Argument("priority", "Default: normal.", choices=PRIORITIES),
    Argument("next", "The next step."),
    Argument("action", "Exactly what the person must do. Needed when it waits on them."),
    Argument("needs", "What the person needs for that."),
    Argument("node", "The area or project that it belongs to."),
    Argument("private", "True keeps it from shared conversations.", "boolean"),
    SHARE,
    Argument(
        "clear",
        "Values to take out.",
        "array",
        choices=("due", "priority", "next", "action", "needs", "node", "private"),
    ),
)
def write_task(
    caller: Caller,
    id: str = "",
    title: str | None = None,
    expect: str | None = None,
    private: bool = False,
    share: bool = False,
    clear: Sequence[str] = (),
    finish: bool = False,
    **details: Any,
) -> Reply:
    # Only `clear` takes a value out: models send blanks and `false` for what they do not mean.
    details |= {"private": True} if private else {}
    clear = [*clear, "private"] if share else clear
    if private and share:
        raise VaultError("A task is either `private` or to `share`. Send one or the other.")
    if both := sorted(details.keys() & {*clear}):
        raise VaultError(f"`{both[0]}` is both given and in `clear`. Send one or the other.")
    details |= {name: False if name == "private" else "" for name in clear}
    tasks, room, audience = caller.vault.tasks, caller.room, caller.audience
    if finish:
        if not id or title or details:
            raise VaultError("`finish` needs the task's `id`. Send other changes in another call.")
        task = tasks.finish(id, expect=expect, room=room, audience=audience)
    elif id:
        task = tasks.set(id, expect=expect, title=title, room=room, audience=audience, **details)
    elif title:
        task = tasks.add(title, room=room, audience=audience, **details)
    else:
        raise VaultError("Give a `title` to add a task, or the `id` of the task to change.")
    return write_reply(caller, task, _ALL_FIELDS)


@tool(
    # A post with [done] closes runs.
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
        listed = fields_of_each(rooms.list(audience=audience), "name audience is_hub")
        return page("rooms", listed, offset, limit) | {"this_room": caller.room}
    if action == "catchup":
        news = rooms.catchup(caller.own_room(), audience=audience)
        return {"text": news.text} | fields(news, "more")
    if not text:
        raise VaultError("To post, give the message as `text`.")
    posted = rooms.post(caller.own_room(), text, speaker="assistant", audience=audience)
    made = {"decisions": posted.decisions, "runs": posted.runs}
    touched = {name: fields_of_each(items, "title state path") for name, items in made.items()}
    return write_reply(caller, posted, "room markers woken unsent") | without_empty(touched)
