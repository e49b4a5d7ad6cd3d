"""Tools that remember a sentence, learn from a message, forget, and keep facts and entities."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from vaultsync.errors import VaultError
from vaultsync.language.wording import has_all_words
from vaultsync.memory.remember.kinds import KINDS
from vaultsync.tools.replies import (
    LIMIT,
    OFFSET,
    PAGE_CHARACTERS,
    counted_page,
    fields,
    fields_of_each,
    page,
    reword_for_model,
    without_empty,
    write_reply,
)
from vaultsync.tools.tool_types import SHARE, Argument, Caller, Reply, privacy_of, tool

if TYPE_CHECKING:
    from vaultsync.forgetting.finder import Match

# These repeat the vault's own lists, which are too slow to import here. A test compares them.
_TIERS = ("short-term", "long-term")
_TYPES = ("person", "project", "account", "service", "concept")
_FACT_FIELDS = "id text category tier date verified personal"
_MOST_LINKS = 25
_MOST_MATCHES, _MOST_PLACES = 15, 4


@tool(
    "adds",
    """Save one sentence, dated, where its kind belongs: an event or decision in the daily log,
    an issue and its fix in the troubleshooting note, a correction or preference in hot memory, a
    workflow in a skill. This is the usual way to write. Never save a password or token.""",
    Argument(
        "text",
        "A sentence that stands on its own. [[Links]] and #tags work.",
        required=True,
    ),
    Argument("kind", "Left out, the wording decides.", choices=KINDS),
    Argument("date", 'The day it happened, if not today: "yesterday", "2026-01-31".'),
    SHARE,
)
def remember(
    caller: Caller, text: str, kind: str | None = None, date: str | None = None, share: bool = False
) -> Reply:
    from vaultsync.notes.parse import is_marked_private
    from vaultsync.privacy.topics import personal_topic

    # The owner does not see the line before a group does, so a model may not share this.
    if caller.is_owner and personal_topic(text) and not is_marked_private(text):
        text += " #private"
    written = caller.vault.remember(
        text,
        kind,
        date=date,
        scope=caller.scope_for(text),
        private=privacy_of(share),
        audience=caller.audience,
    )
    return write_reply(caller, written, "path line kind") | {"changed": written.changed}


@tool(
    "changes",
    """Learn from what the owner just said: keeps up to three lasting facts, which replace those
    that they contradict, and closes a task that the owner says they did. Pass their words as
    they are, never your own. Not needed if your host does it after each turn. In a shared
    conversation nothing is learned or closed.""",
    Argument("message", "The owner's message, word for word.", required=True),
    Argument("reply", "Your answer to it. Nothing is learned from that."),
)
def observe(caller: Caller, message: str, reply: str = "") -> Reply:
    observed = caller.vault.observe(
        message,
        reply,
        conversation=caller.conversation,
        # Where others speak too, there is only the model's word for who spoke.
        speaker="owner" if caller.is_owner else "someone",
        room=caller.room,
        project=caller.project,
        audience=caller.audience,
    )
    if not caller.is_owner:
        notice = (
            "In a shared conversation it is not known who spoke, so nothing was learned or "
            "closed. Use the write_fact tool or the write_task tool, which act in your own name."
        )
        return {"facts": [], "notices": [notice]}
    rest = {
        "skipped": [
            fields(fact, "text") | {"reason": reword_for_model(fact.reason)}
            for fact in observed.skipped
        ],
        "closed_tasks": fields_of_each(observed.tasks.closed, "id title state"),
        "maybe_done": fields_of_each(observed.tasks.suggested, "id title state"),
    }
    facts = [
        write_reply(caller, fact, "id text new personal supersedes") for fact in observed.facts
    ]
    return {"facts": facts} | without_empty(rest) | write_reply(caller, observed)


@tool(
    "reads",
    """List the facts that hold today, newest first, with the ids that the write_fact tool needs.
    To find facts by meaning, use the search tool.""",
    Argument("containing", "Only facts with all of these words."),
    Argument("category", "Only this category, such as preference or project."),
    Argument("tier", "Short-term facts expire unless they are used.", choices=_TIERS),
    LIMIT,
    OFFSET,
)
def facts(
    caller: Caller, containing: str = "", limit: int = 0, offset: int = 0, **filters: Any
) -> Reply:
    newest_first = reversed(caller.vault.facts.list(audience=caller.audience, **filters))
    matches = [fact for fact in newest_first if has_all_words(fact.text, containing)]
    return counted_page("facts", fields_of_each(matches, _FACT_FIELDS), offset, limit)


@tool(
    "changes",
    """Keep or change a fact: something that stays true, such as "Atlas deploys from main".
    `add` takes text, and replaces a fact that it contradicts. `correct` takes id and text.
    `verify` (make permanent) and `forget` take id. Correct, verify and forget only on the
    owner's word.""",
    Argument("action", "Default: add.", choices=("add", "correct", "verify", "forget")),
    Argument("text", "One sentence that names its subject."),
    Argument("id", "The fact's id, from the facts tool."),
    Argument("personal", "For add: true encrypts it. Health and money are by default.", "boolean"),
    SHARE,
)
def write_fact(
    caller: Caller,
    action: str = "add",
    text: str = "",
    id: str = "",
    personal: bool = False,
    share: bool = False,
) -> Reply:
    facts, audience = caller.vault.facts, caller.audience
    if action in ("add", "correct") and not text:
        raise VaultError(f"To {action} a fact, give its `text` as one sentence.")
    if action == "add" and id:
        raise VaultError('A new fact takes no `id`. To change that one, use action "correct".')
    if action != "add" and not id:
        raise VaultError(f"To {action} a fact, give its `id`. The facts tool lists them.")
    if action == "forget":
        forgotten = facts.forget(id, audience=audience)
        elsewhere = fields_of_each(forgotten.elsewhere, "path line")
        copies = without_empty({"still_said_in": elsewhere, "copies_removed": forgotten.copies})
        return {"forgotten": forgotten.id} | copies | write_reply(caller, forgotten)
    if action == "add":
        # Models send `false` without meaning it, which must not leave someone's health unencrypted.
        fact = facts.add(
            text,
            personal=personal or None,
            scope=caller.scope_for(text),
            private=privacy_of(share),
            audience=audience,
        )
    elif action == "correct":
        fact = facts.correct(id, text, audience=audience)
    else:
        fact = facts.verify(id, audience=audience)
    return write_reply(caller, fact, f"{_FACT_FIELDS} new supersedes")


@tool(
    "reads",
    """With a name: that person, project, account, service or concept, with its relations, the
    notes that link to it, and its dated events, newest first. Without one: a list of them.""",
    Argument("name", "A name, an alias or a path."),
    Argument("type", "For the list: only this type.", choices=_TYPES),
    LIMIT,
    OFFSET,
)
def entities(
    caller: Caller, name: str = "", type: str | None = None, limit: int = 0, offset: int = 0
) -> Reply:
    if not name:
        listed = fields_of_each(
            caller.vault.entities(type, caller.audience), "name type path aliases"
        )
        return counted_page("entities", listed, offset, limit)
    entity = caller.vault.entity(name, caller.audience)
    reply = fields(entity, "name type path aliases")
    links: Reply = {
        "relations": fields_of_each(entity.relations, "relation name"),
        "backlinks": entity.backlinks,
    }
    for kind, items in links.items():
        if items and not offset:
            reply[kind] = items[:_MOST_LINKS]
            if len(items) > _MOST_LINKS:
                reply[f"more_{kind}"] = len(items) - _MOST_LINKS
    events = fields_of_each(reversed(entity.events), "date path line speaker text")
    return reply | page("events", events, offset, limit, PAGE_CHARACTERS * 3 // 4)


@tool(
    "adds",
    """Give a person, project, account, service or concept a note, or add to the one that it has.
    With `relation` and `other` it records a tie: name Ines, relation parent, other Maya says that
    Ines's parent is Maya.""",
    Argument("name", "The full name.", required=True),
    Argument("type", "Default for a new one: person.", choices=_TYPES),
    Argument("aliases", "Other names that it goes by.", "array"),
    Argument("about", "A sentence on who or what it is."),
    Argument("relation", "Such as parent, manager or works on."),
    Argument("other", "The name at the other end of the relation."),
    SHARE,
)
def write_entity(
    caller: Caller,
    name: str,
    relation: str = "",
    other: str = "",
    share: bool = False,
    **details: Any,
) -> Reply:
    vault, audience, private = caller.vault, caller.audience, privacy_of(share)
    if bool(relation) != bool(other):
        raise VaultError("Give `relation` and `other` together, or neither.")
    if other:
        # This raises for an unknown name, before anything is written.
        vault.entity(other, audience)
    added = last = vault.add_entity(name, private=private, audience=audience, **details)
    try:
        if other:
            last = vault.link_entities(name, relation, other, private=private, audience=audience)
    except VaultError as error:
        message = f"The note is saved, but not the relation. {error}"
        raise VaultError(message) from error.__cause__
    return write_reply(caller, last, "path line") | {"changed": added.changed or last.changed}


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
        sure = _listed_matches([match for match in matches if match.sure])
        return {
            "would_hide": sure,
            "left": _listed_matches([one for one in matches if not one.sure]),
        }
    forgot = vault.forget(what, audience=audience)
    reply: Reply = {"hidden": _listed_matches(forgot.removed)}
    if forgot.until:
        reply |= {"id": forgot.id, "deleted_after": forgot.until.isoformat(timespec="minutes")}
    if forgot.doubtful:
        reply["left"] = _listed_matches(forgot.doubtful)
        reply["next"] = "Ask which of those left they mean, and give its sentence as `what`."
    return reply | write_reply(caller, forgot)


def _listed_matches(matches: Sequence["Match"]) -> list[Reply]:
    return [
        fields(match, "text") | {"in": [*map(str, match.places[:_MOST_PLACES])]}
        for match in matches[:_MOST_MATCHES]
    ]
