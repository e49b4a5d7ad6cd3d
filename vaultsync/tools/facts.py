"""Tools for facts."""

from vaultsync.errors import VaultError
from vaultsync.tools.caller import Caller
from vaultsync.tools.replies import LIMIT, OFFSET, each, page
from vaultsync.tools.spec import Argument, Reply, tool
from vaultsync.tools.wording import saved

TIERS = ("short-term", "long-term")
_SHOWN = "id text category tier date verified personal"


@tool(
    "reads",
    """List the facts that hold today, newest first, with the ids that the write_fact tool needs.
    To find facts by meaning, use the search tool.""",
    Argument("containing", "Only facts with all of these words."),
    Argument("category", "Only this category, such as preference or project."),
    Argument("tier", "Short-term facts expire unless they are used.", choices=TIERS),
    LIMIT,
    OFFSET,
)
def facts(
    caller: Caller,
    containing: str = "",
    category: str | None = None,
    tier: str | None = None,
    limit: int = 0,
    offset: int = 0,
) -> Reply:
    from vaultsync.privacy.audience import path_key

    words = path_key(containing).split()
    held = caller.vault.facts.list(tier=tier, category=category, audience=caller.audience)
    found = [it for it in reversed(held) if all(word in path_key(it.text) for word in words)]
    return page("facts", each(found, _SHOWN), offset, limit) | {"total": len(found)}


@tool(
    "changes",
    """Keep or change a fact: something that stays true, such as "Atlas deploys from main".
    `add` takes text, and replaces a fact that it contradicts. `correct` takes id and text.
    `verify` (make permanent) and `forget` take id. Correct, verify and forget only on the
    owner's word.""",
    Argument("action", "Default: add.", choices=("add", "correct", "verify", "forget")),
    Argument("text", "One sentence that names its subject. #private keeps it from shared rooms."),
    Argument("id", "The fact's id, from the facts tool."),
    Argument("personal", "For add: true encrypts it. Health and money are by default.", "boolean"),
)
def write_fact(
    caller: Caller, action: str = "add", text: str = "", id: str = "", personal: bool = False
) -> Reply:
    book, audience = caller.vault.facts, caller.audience
    if action in ("add", "correct") and not text:
        raise VaultError(f"To {action} a fact, give its `text` as one sentence.")
    if action == "add" and id:
        raise VaultError('A new fact takes no `id`. To change that one, use action "correct".')
    if action != "add" and not id:
        raise VaultError(f"To {action} a fact, give its `id`. The facts tool lists them.")
    if action == "forget":
        gone = book.forget(id, audience=audience)
        still = {"still_said_in": each(gone.elsewhere, "path line")} if gone.elsewhere else {}
        return {"forgotten": gone.id, **still, **saved(caller, gone, "")}
    if action == "add":
        # A model's idle `false` must not put someone's health in the clear.
        kept = book.add(text, personal=personal or None, audience=audience)
    elif action == "correct":
        kept = book.correct(id, text, audience=audience)
    else:
        kept = book.verify(id, audience=audience)
    return saved(caller, kept, f"{_SHOWN} new supersedes")
