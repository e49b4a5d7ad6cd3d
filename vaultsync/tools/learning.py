"""Tools that take something in, and leave it to the vault where it goes."""

from vaultsync.tools.caller import Caller
from vaultsync.tools.replies import each, fields
from vaultsync.tools.spec import Argument, Reply, tool
from vaultsync.tools.wording import for_a_model, saved

KINDS = ("event", "issue", "correction", "preference", "workflow")


@tool(
    "adds",
    """Save one sentence, dated, where its kind belongs: an event or decision in the daily log,
    an issue and its fix in the troubleshooting note, a correction or preference in hot memory, a
    workflow in a skill. This is the usual way to write. Never save a password or token.""",
    Argument(
        "text",
        "A sentence that stands on its own. [[Links]] and #tags work; #private hides it from "
        "shared conversations.",
        required=True,
    ),
    Argument("kind", "Left out, the wording decides.", choices=KINDS),
    Argument("date", 'The day it happened, if not today: "yesterday", "2026-01-31".'),
)
def remember(caller: Caller, text: str, kind: str | None = None, date: str | None = None) -> Reply:
    from vaultsync.notes.parse import is_marked_private
    from vaultsync.privacy.topics import PERSONAL, category_of

    # A model may forget the tag, and the owner does not see the line before a group does.
    if caller.is_owner and category_of(text) in PERSONAL and not is_marked_private(text):
        text += " #private"
    written = caller.vault.remember(text, kind, date=date, audience=caller.audience)
    return saved(caller, written, "path line kind") | {"changed": written.changed}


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
        # Where others speak too, only the model says whose words these are.
        speaker="owner" if caller.is_owner else "someone",
        room=caller.room,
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
            fields(it, "text") | {"reason": for_a_model(it.reason)} for it in observed.skipped
        ],
        "closed_tasks": each(observed.tasks.closed, "id title state"),
        "maybe_done": each(observed.tasks.suggested, "id title state"),
    }
    facts = [saved(caller, it, "id text new personal supersedes") for it in observed.facts]
    return {"facts": facts, **{k: v for k, v in rest.items() if v}, **saved(caller, observed, "")}
