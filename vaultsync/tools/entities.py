"""Tools for people, projects, accounts, services and concepts."""

from collections.abc import Sequence

from vaultsync.errors import VaultError
from vaultsync.tools.caller import Caller
from vaultsync.tools.replies import LIMIT, OFFSET, PAGE_CHARACTERS, each, fields, page
from vaultsync.tools.spec import Argument, Reply, tool
from vaultsync.tools.wording import saved

TYPES = ("person", "project", "account", "service", "concept")
_LINKS = 25


@tool(
    "reads",
    """With a name: that person, project, account, service or concept, with its relations, the
    notes that link to it, and its dated events, newest first. Without one: a list of them.""",
    Argument("name", "A name, an alias or a path."),
    Argument("type", "For the list: only this type.", choices=TYPES),
    LIMIT,
    OFFSET,
)
def entities(
    caller: Caller, name: str = "", type: str | None = None, limit: int = 0, offset: int = 0
) -> Reply:
    if not name:
        listed = each(caller.vault.entities(type, caller.audience), "name type path aliases")
        return page("entities", listed, offset, limit) | {"total": len(listed)}
    found = caller.vault.entity(name, caller.audience)
    reply = fields(found, "name type path aliases")
    links: Reply = {
        "relations": each(found.relations, "relation name"),
        "backlinks": found.backlinks,
    }
    for kind, items in links.items():
        if items and not offset:
            reply[kind] = items[:_LINKS]
            if len(items) > _LINKS:
                reply[f"more_{kind}"] = len(items) - _LINKS
    events = each(reversed(found.events), "date path line speaker text")
    return reply | page("events", events, offset, limit, PAGE_CHARACTERS * 3 // 4)


@tool(
    "adds",
    """Give a person, project, account, service or concept a note, or add to the one that it has.
    With `relation` and `other` it records a tie: name Ines, relation parent, other Maya says that
    Ines's parent is Maya.""",
    Argument("name", "The full name.", required=True),
    Argument("type", "Default for a new one: person.", choices=TYPES),
    Argument("aliases", "Other names that it goes by.", "array"),
    Argument("about", "A sentence on who or what it is."),
    Argument("relation", "Such as parent, manager or works on."),
    Argument("other", "The name at the other end of the relation."),
)
def write_entity(
    caller: Caller,
    name: str,
    type: str | None = None,
    aliases: Sequence[str] = (),
    about: str | None = None,
    relation: str = "",
    other: str = "",
) -> Reply:
    vault, audience = caller.vault, caller.audience
    if bool(relation) != bool(other):
        raise VaultError("Give `relation` and `other` together, or neither.")
    if other:
        # So that a name that is not known stops the call before anything is written.
        vault.entity(other, audience)
    added = vault.add_entity(name, type, aliases=aliases, about=about, audience=audience)
    try:
        last = vault.link_entities(name, relation, other, audience=audience) if other else added
    except VaultError as error:
        message = f"The note is saved, but not the relation. {error}"
        raise VaultError(message) from error.__cause__
    return saved(caller, last, "path line") | {"changed": added.changed or last.changed}
