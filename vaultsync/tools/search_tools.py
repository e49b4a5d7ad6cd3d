"""Tools that find things: search, recall, context and history."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from vaultsync.errors import VaultError
from vaultsync.tools.replies import (
    LIMIT,
    OFFSET,
    PAGE_CHARACTERS,
    fetch_count,
    fields,
    fields_of_each,
    page,
)
from vaultsync.tools.tool_types import Argument, Caller, Reply, tool

_DAYS = 'such as "2026-01-31", "March", "last week"'
_MESSAGE = Argument("message", "The user's message, in their words.", required=True)


@tool(
    "reads",
    """Search all notes, facts and documents by keyword and meaning. Gives the best entries first,
    each with its path and line; the read_note tool shows what is around one. Use it before you say
    that you do not know something about the owner, their people or their work. With filters and no
    query it gives the newest entries.""",
    Argument("query", 'Words or a question. A "quoted phrase" must occur.'),
    Argument("folders", "Only notes in these folders.", "array"),
    Argument("tags", "Only entries with these tags.", "array"),
    Argument("entity", "Only entries about this person, project or thing."),
    Argument("date", f'Only entries of these days, {_DAYS} or "since Monday".'),
    LIMIT,
    OFFSET,
)
def search(
    caller: Caller,
    query: str = "",
    folders: Sequence[str] = (),
    tags: Sequence[str] = (),
    entity: str | None = None,
    date: str | None = None,
    limit: int = 0,
    offset: int = 0,
) -> Reply:
    from vaultsync.notes.links import unescaped

    if not (query or folders or tags or entity or date):
        raise VaultError("Give a `query`, or one of `folders`, `tags`, `entity` and `date`.")
    count, audience = fetch_count(offset, limit), caller.audience
    hits = caller.vault.search(
        query, count, audience, folder=folders, tag=tags, entity=entity, date=date
    )
    hits = [replace(hit, text=unescaped(hit.text)) if hit.speaker else hit for hit in hits]
    return page("hits", fields_of_each(hits, "path line page date speaker text"), offset, limit)


@tool(
    "reads",
    """The few memories that clearly bear on a message, with their dates and sources, and a line
    on each person or project that it names. The text is empty when nothing is relevant. To dig
    deeper, use the search tool.""",
    _MESSAGE,
)
def recall(caller: Caller, message: str) -> Reply:
    result = caller.vault.recall(
        message,
        caller.audience,
        conversation=caller.conversation,
        room=caller.room,
        project=caller.project,
    )
    return {"text": result.text}


@tool(
    # In a room it may make the room's note, and it moves the catch-up on.
    "adds",
    """All that you should know before you answer, in one block: hot memory (standing
    preferences, the owner, work in progress), relevant facts and memories, and what this room
    has missed. Call it at the start of a conversation, unless you were given that already.""",
    _MESSAGE,
    Argument("profile", "`edge` fits a small model's window.", choices=("default", "edge")),
)
def context(caller: Caller, message: str, profile: str = "default") -> Reply:
    result = caller.vault.context(
        message,
        caller.audience,
        conversation=caller.conversation,
        profile=profile,
        characters=min(caller.vault.settings.context.characters, PAGE_CHARACTERS),
        room=caller.room,
        project=caller.project,
    )
    return {"text": result.text}


@tool(
    "reads",
    """When entries were added, changed or removed, and by whom, newest first. It finds text that
    is no longer in any note. To read a whole note as it was, give a commit or a day to
    the read_note tool as `at`.""",
    Argument("query", "Only entries with these words."),
    Argument("note", "Only this note, by path or name."),
    Argument("since", f"The first day, {_DAYS}."),
    Argument("until", "The last day."),
    Argument("episodes", "True looks in past conversations too, which is slow.", "boolean"),
    LIMIT,
    OFFSET,
)
def history(
    caller: Caller, query: str = "", limit: int = 0, offset: int = 0, **filters: Any
) -> Reply:
    count, audience = fetch_count(offset, limit), caller.audience
    revisions = caller.vault.history(query, limit=count, audience=audience, **filters)
    changes = [
        fields(revision, "when action path text before")
        | {"by": revision.actor or revision.author, "commit": revision.commit[:12]}
        for revision in revisions
    ]
    return page("changes", changes, offset, limit)
