"""A change as one line of news, or "" if it is not worth one. `old` is empty for a new thing.

No line holds a marker in brackets, so one that is passed on sets nothing off.
"""

from collections.abc import Mapping

from vaultsync.notes.inert import display_text
from vaultsync.notes.task_format import PERSON
from vaultsync.notes.task_states import LIVE
from vaultsync.outbox.message_text import unmarked
from vaultsync.rooms.record import DIGEST, Line

Facts = Mapping[str, str]

_LONGEST_VALUE = 200
_VERBS = {"blocked": " is blocked", "decision": " needs a decision", "done": " is done", DIGEST: ""}


def unlinked(words: str) -> str:
    """A message is read as Markdown, where someone's words could hide an address under a label."""
    return unmarked(words.replace("](", "] ("))


def cut(text: str, size: int = _LONGEST_VALUE) -> str:
    return text if len(text) <= size else text[: size - 1].rstrip() + "…"


def said(room: str, kind: str, words: str) -> str:
    return unlinked(f"{room}{_VERBS[kind]}: {words}" if words else f"{room}{_VERBS[kind]}")


def line(it: Line, old: Facts, new: Facts) -> str:
    return said(new["room"], it.kind, it.words) if it.news else ""


def task(old: Facts, new: Facts) -> str:
    owner = "the person" if new["owner"] == PERSON else new["owner"]
    moved = old and old["state"] != new["state"]
    parts = [f"{old['state']} -> {new['state']}" if moved else new["state"]]
    if not old:
        parts = [f"new, {new['state']}, owned by {owner}"]
    elif old["owner"] != new["owner"]:
        parts.append(f"now owned by {owner}")
    parts += [f"was {old['id']}"] if old and old["id"] != new["id"] else []
    parts += _changes(old, new, "action needs next due priority")
    if old:
        parts += [f"{key} changed" for key in ("title", "node") if old.get(key) != new.get(key)]
    return f"{new['id']} {_words(new['title'])}: {'; '.join(parts)}"


def removed(old: Facts) -> str:
    is_live = old["state"] in LIVE
    return f"{old['id']} {_words(old['title'])}: its note was removed" if is_live else ""


def item(kind: str, old: Facts, new: Facts) -> str:
    place = f" in {new['room']}" if "room" in new else ""
    state = "stale" if "stale" in new else new["state"]
    details = "options" if state == "open" else "picked result comment"
    parts = [state, *_changes({}, new, details)]
    return f"{kind.title()}{place}, {_words(new['title'])}: {'; '.join(parts)}"


def node(old: Facts, new: Facts) -> str:
    parts = []
    if old and old.get("archived") != new.get("archived"):
        parts.append("archived" if "archived" in new else "no longer archived")
    if old and old.get("room") != new.get("room"):
        parts.append(f"now tended by {new.get('room', 'no room')}")
    if "stands" in new and old.get("stands") != new["stands"]:
        parts.append(_words(new["stands"]))
    return f"{_words(new['name'])}: {'; '.join(parts)}" if parts else ""


def _changes(old: Facts, new: Facts, keys: str) -> list[str]:
    """An action goes when its task moves on, which the state says already."""
    return [
        f"{key}: {_words(new[key])}" if key in new else f"no {key} now"
        for key in keys.split()
        if old.get(key) != new.get(key) and (key in new or key in ("due", "priority", "next"))
    ]


def _words(value: str) -> str:
    return cut(unlinked(display_text(value)))
