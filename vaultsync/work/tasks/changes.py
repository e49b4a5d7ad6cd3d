"""What a change does to a task, worked out from its note. Nothing is written here."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import TypedDict

from vaultsync.errors import VaultError
from vaultsync.notes.links import link_to, name_of
from vaultsync.notes.parse import parse_note
from vaultsync.notes.task_format import PERSON, first_value
from vaultsync.privacy.audience import Audience
from vaultsync.session.note_cache import NoteFile
from vaultsync.work.nodes import find_node
from vaultsync.work.tasks import log, values
from vaultsync.work.tasks.editing import Fields, new_note
from vaultsync.work.tasks.reading import NodeNotes
from vaultsync.work.tasks.task import StateError, Task

_NAMED_IN_LOG = ("owner", "due", "priority")


class Details(TypedDict, total=False):
    """None leaves a value as it is, and "" takes it out. `due` may be in words."""

    state: str | None
    owner: str | None
    next: str | None
    node: str | None
    due: str | date | None
    priority: str | None
    action: str | None
    needs: str | None
    private: bool | None


@dataclass(frozen=True)
class Plan:
    """`what` and `below` are for the log. `summary` is for the commit, and quotes no text."""

    fields: Fields
    what: str
    summary: str
    below: tuple[str, ...] = ()


def new_uid() -> str:
    return f"u{secrets.token_hex(6)[:11]}"


def checked(
    title: str | None, details: Details, nodes: NodeNotes, audience: Audience, today: date
) -> dict[str, str | None]:
    """The frontmatter that the caller asks for."""
    if unknown := details.keys() - Details.__annotations__.keys():
        known = ", ".join(Details.__annotations__)
        raise VaultError(f"A task has no {min(unknown)!r}. It has title, {known}.")
    fields: dict[str, str | None] = {}
    path = None
    if title is not None:
        fields["title"] = values.text("title", title)
        if not fields["title"]:
            raise VaultError("The title is empty, so nothing was written. Say what is to be done.")
    if (state := details.get("state")) is not None:
        fields["state"] = values.state(state)
    if (owner := details.get("owner")) is not None:
        fields["owner"] = values.owner(owner)
    if (node := details.get("node")) is not None:
        path = node_path(node, nodes, audience) if node.strip() else None
        fields["node"] = path and link_to(path, name_of(path))
    if (due := details.get("due")) is not None:
        fields["due"] = str(values.due(due, today)) if str(due).strip() else None
    if (priority := details.get("priority")) is not None:
        fields["priority"] = values.priority(priority) if priority.strip() else None
    for key in ("next", "action", "needs"):
        if (text := details.get(key)) is not None:
            fields[key] = values.text(key, str(text)) or None
    if (private := details.get("private")) is not None:
        fields["private"] = "true" if private else None
    # Search goes by the note's own mark, so what makes the task private has to be written there.
    if (path and nodes.is_private(path)) or is_marked({"title": fields.get("title")}):
        fields["private"] = "true"
    if not audience.is_owner and (fields.get("private") or is_marked(fields)):
        raise VaultError("The shared audience cannot write what is private. Write as the owner.")
    return fields


def is_marked(fields: Fields) -> bool:
    return any(entry.private for entry in parse_note("", new_note(fields, "-")).entries)


def node_path(name: str, nodes: NodeNotes, audience: Audience) -> str:
    return find_node([it for it in nodes.all if audience.is_owner or not it.private], name).path


def require_action(fields: Mapping[str, str | None], name: str) -> None:
    is_on_person = fields.get("owner") == PERSON or fields.get("needs")
    if fields.get("state") == "waiting" and is_on_person and not fields.get("action"):
        raise VaultError(
            f"{name} would wait on the person without saying what for, so nothing was written. "
            'Give the exact action, like --action "Sign page 2 and post it".'
        )


def compare(task: Task, asked: Fields, expect: str | None, action: str | None = None) -> None:
    """With no `expect`, a move to the state that it has is lost too: someone else got there."""
    by = f", last changed by {task.changed_by} on {task.changed}" if task.changed_by else ""
    if expect and task.state != expect:
        message = f"{task.id} is {task.state}, not {expect}{by}. Nothing was changed."
        raise StateError(f"{message} See `vaultsync task show {task.id}`.", task)
    if action is not None and action.split() != (task.action or "").split():
        now = f"now asks: {task.action}" if task.action else "no longer asks for anything"
        raise StateError(f"Nothing was changed. Since you read it, {task.id} {now}", task)
    asks_anew = any(
        asked.get(k, v) != v for k, v in (("action", task.action), ("needs", task.needs))
    )
    is_there = asked.get("state") == task.state and not (task.state == "waiting" and asks_anew)
    if is_there and not expect:
        message = f"{task.id} is {task.state} already{by}. Nothing was changed."
        raise StateError(f"{message} To change something else, leave the state out.", task)


def planned(task: Task, file: NoteFile, asked: Fields) -> Plan | None:
    """None if the note says all that already."""
    front, fields, below = file.note.frontmatter, dict(asked), []
    state, owner = fields.get("state") or task.state, fields.get("owner") or task.owner
    if task.state == "waiting" and state != "waiting":
        # Left standing, the old action would pass for the next one.
        fields = {"action": None, "needs": None, "back_to": None} | fields
        if task.action and not fields["action"]:
            is_hidden = is_marked({"action": task.action})
            below.append(log.quoted("The action was", task.action, is_hidden))
    elif state == "waiting" and owner != task.owner:
        fields["back_to"] = task.owner if owner == PERSON else None
    fields = {k: v for k, v in fields.items() if front.texts(k) != ([v] if v else [])}
    if not fields:
        return None
    if {"state", "owner", "action", "needs"} & fields.keys():
        after = {key: first_value(front, key) for key in ("action", "needs")} | fields
        require_action(after | {"state": state, "owner": owner}, task.id)
    moves = [f"{task.state} -> {state}"] if state != task.state else []
    keys = [k for k in fields if k in asked and not (k == "state" and moves)]
    told = (
        f"{k} {fields[k] or 'taken out'}" if k in _NAMED_IN_LOG else f"{k} changed" for k in keys
    )
    summary = moves[0] if moves else f"set {', '.join(keys)}"
    return Plan(fields, ", ".join([*moves, *told]), summary, tuple(below))
