"""Checks what a caller gives for a task, and turns it into what the note holds."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import takewhile
from typing import TypedDict

from dateutil.relativedelta import relativedelta

from vaultsync.clock import WEEKDAYS
from vaultsync.errors import VaultError
from vaultsync.language.periods import parse_period
from vaultsync.notes.edit import append_item, yaml_text
from vaultsync.notes.encoding import one_line
from vaultsync.notes.encrypted_text import around_encrypted, has_encrypted
from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.notes.links import link_to, name_of
from vaultsync.notes.parse import parse_note
from vaultsync.notes.task_format import PERSON, owner_named
from vaultsync.notes.task_states import LIVE, PRIORITIES, STATES
from vaultsync.privacy.audience import Audience
from vaultsync.screening.screener import Screener
from vaultsync.session.call import Call
from vaultsync.session.note_cache import NoteFile
from vaultsync.session.note_fields import with_fields
from vaultsync.work.items import checked_choice, require_shareable
from vaultsync.work.nodes.node import find_node, read_nodes
from vaultsync.work.tasks import task_log
from vaultsync.work.tasks.task import StateError, Task

_NAME = re.compile(r"\w[\w .-]{0,79}")
_AHEAD = re.compile(r"(?:in |\+)(\w+?) ?(day|week|month|year|d|w)s?")
_SHORT_DAY = re.compile(rf"\b({'|'.join(day[:3] for day in WEEKDAYS)})(?:s|rs?)?\b")


def checked_owner(given: str) -> str:
    if not _NAME.fullmatch(name := owner_named(one_line(given))):
        raise VaultError(f"{given[:40]!r} cannot own a task. Use me, assistant or a room's name.")
    return name


def parse_due(given: str | date, today: date) -> date:
    """Words look ahead: "Friday" is the coming one, and "next week" is due at its end."""
    if isinstance(given, date):
        return date(given.year, given.month, given.day)
    words = re.sub(r"^(?:by|on|due) ", "", one_line(given).lower())
    words = _SHORT_DAY.sub(lambda m: next(d for d in WEEKDAYS if d.startswith(m[1])), words)
    words = re.sub(r"^(?:the )?end of (?:the )?", "", words)
    words = f"this {words}" if words in ("week", "weekend", "month", "year") else words
    try:
        if re.search(r"\b(?:since|before|(?<!day )after|until)\b", words):
            raise ValueError(words)
        return _day(words, today)
    except (VaultError, ValueError, OverflowError):
        raise VaultError(
            f"Cannot read {given[:80]!r} as a due date. "
            'Write it like 2026-01-31, "31 January", "Friday", "tomorrow" or "in 2 weeks".'
        ) from None


def _day(words: str, today: date) -> date:
    if words in WEEKDAYS:
        return today + timedelta((WEEKDAYS.index(words) - today.weekday()) % 7)
    if words.removeprefix("the ") == "day after tomorrow":
        return today + timedelta(2)
    if ahead := _AHEAD.fullmatch(words):
        count = (today - parse_period(f"{ahead[1]} days ago", today).start).days
        days, months = {"d": (1, 0), "w": (7, 0), "m": (0, 1), "y": (0, 12)}[ahead[2][0]]
        # This refuses a year that no note can hold, as for a date that is written out.
        return parse_period(today + relativedelta(days=days, months=months) * count, today).end
    # With no year, it is the next such day. A leap day may be four years off.
    for year in range(today.year, today.year + 5):
        with suppress(VaultError):
            period = parse_period(f"{words} {year}", today)
            if len(period.words) == 1 and period.end >= today:
                return period.end
    return parse_period(words, today).end


Fields = Mapping[str, str | None]
"""Frontmatter keys with their new values. None takes a key out."""

# Quoted, an editor would take these for text instead of a date and a checkbox.
_UNQUOTED: dict[str, Callable[[str], date | bool]] = {"due": date.fromisoformat, "private": bool}


def new_note(fields: Fields, item: str) -> str:
    lines = (f"{k}: {v if k in _UNQUOTED else yaml_text(v)}\n" for k, v in fields.items() if v)
    return append_item(f"---\n{''.join(lines)}---\n", item, task_log.SECTION)


def edit_task_note(text: str, fields: Fields, item: str | None = None) -> str:
    typed = {k: _UNQUOTED[k](v) if v and k in _UNQUOTED else v for k, v in fields.items()}
    text = with_fields(text, typed)
    return append_item(text, item, task_log.SECTION) if item else text


_NAMED_IN_LOG = ("owner", "due", "priority")
# What a task loses when it stops waiting, and the label under which its log keeps that.
_SET_ASIDE = {"action": "The action was", "needs": "It needed", "back_to": "It was to go back to"}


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


def checked_fields(call: Call, title: str | None, details: Details) -> dict[str, str | None]:
    """Returns the frontmatter that the caller asks for."""
    if unknown := details.keys() - Details.__annotations__.keys():
        known = ", ".join(Details.__annotations__)
        raise VaultError(f"A task has no {min(unknown)!r}. It has title, {known}.")
    fields: dict[str, str | None] = {}
    screener, node = Screener(call), None
    if title is not None:
        fields["title"] = screener.line("title", title, needed=True)
    if (state := details.get("state")) is not None:
        fields["state"] = checked_choice("state", state, STATES)
    if (owner := details.get("owner")) is not None:
        fields["owner"] = checked_owner(owner)
    if (name := details.get("node")) is not None:
        node = find_node(read_nodes(call), name) if name.strip() else None
        fields["node"] = link_to(node.path, name_of(node.path)) if node else None
    if (due := details.get("due")) is not None:
        fields["due"] = str(parse_due(due, call.now.date())) if str(due).strip() else None
    if (rank := details.get("priority")) is not None:
        fields["priority"] = checked_choice("priority", rank, PRIORITIES) if rank.strip() else None
    for key in ("next", "action", "needs"):
        if (text := details.get(key)) is not None:
            fields[key] = screener.line(key, str(text)) or None
    if (private := details.get("private")) is not None:
        fields["private"] = "true" if private else None
    # Search goes by the note's own mark, so what makes the task private has to be written there.
    if (node and node.private) or has_private_tag({"title": fields.get("title")}):
        fields["private"] = "true"
    if screener.is_private(*fields.values()):
        fields["private"] = "true"
    if not call.audience.is_owner:
        require_shareable(call, bool(fields.get("private")) or has_private_tag(fields))
    return fields


def has_private_tag(fields: Fields) -> bool:
    return any(entry.private for entry in parse_note("", new_note(fields, "-")).entries)


def require_action(fields: Mapping[str, str | None], name: str) -> None:
    is_on_person = fields.get("owner") == PERSON or fields.get("needs")
    if fields.get("state") == "waiting" and is_on_person and not fields.get("action"):
        raise VaultError(
            f"{name} would wait on the person without saying what for, so nothing was written. "
            'Give the exact action, like --action "Sign page 2 and post it".'
        )


def require_as_read(task: Task, asked: Fields, expect: str | None, action: str | None) -> None:
    """Raises StateError unless the task has the state `expect` and that `action`. With no
    `expect`, it raises if the task is in the asked state already: someone else got there first."""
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


def require_revision(task: Task, revision: str | None) -> None:
    if revision not in (None, task.revision):
        asked = {"asks": task.action, "needs": task.needs, "next": task.next}
        now = "".join(f"\n{key.capitalize()}: {text}" for key, text in asked.items() if text)
        raise StateError(
            f"Nothing was changed, since {task.id} has changed since you read it. "
            f"It is now {task.state}, with {task.owner}: {task.title}{now}",
            task,
        )


def plan_change(task: Task, file: NoteFile, asked: Fields) -> Plan | None:
    """Returns None if the note has all the asked values already."""
    front, fields, below = read_frontmatter(file.text), dict(asked), []
    state, owner = fields.get("state") or task.state, fields.get("owner") or task.owner
    if task.state == "waiting" and state != "waiting":
        # Left standing, the old action would pass for the next one.
        fields = {"action": None, "needs": None, "back_to": None} | fields
        # Only a closed task can be reopened, and needs all of them back.
        for key in _SET_ASIDE if state not in LIVE else ["action"]:
            if (value := getattr(task, key)) and not fields[key]:
                # What is encrypted is quoted as it is stored.
                stored = "; ".join(front.texts(key))
                words = around_encrypted(
                    stored if has_encrypted(stored) else value, task_log.escaped
                )
                below.append(task_log.quoted(_SET_ASIDE[key], words, has_private_tag({key: value})))
    elif state == "waiting" and owner != task.owner:
        fields["back_to"] = task.owner if owner == PERSON else None
    fields = {k: v for k, v in fields.items() if front.texts(k) != ([v] if v else [])}
    if not fields:
        return None
    if {"state", "owner", "action", "needs"} & fields.keys():
        after = {key: front.first(key) for key in ("action", "needs")} | fields
        require_action(after | {"state": state, "owner": owner}, task.id)
    moves = [f"{task.state} -> {state}"] if state != task.state else []
    keys = [k for k in fields if k in asked and not (k == "state" and moves)]
    changes = (
        f"{k} {fields[k] or 'taken out'}" if k in _NAMED_IN_LOG else f"{k} changed" for k in keys
    )
    summary = moves[0] if moves else f"set {', '.join(keys)}"
    return Plan(fields, ", ".join([*moves, *changes]), summary, tuple(below))


def finishing_fields(task: Task) -> Fields:
    """Closes it, or hands it back to whoever was waiting for the person."""
    owner = task.goes_back_to
    return {"state": "open", "owner": owner} if owner else {"state": "done"}


def finishing_plan(task: Task, file: NoteFile) -> Plan | None:
    """What happens when the person is done with it, however they said so."""
    plan = plan_change(task, file, finishing_fields(task))
    if plan and task.goes_back_to:
        return replace(plan, what=f"{plan.summary}, {task_log.HANDED_BACK}")
    return plan


def reopening_fields(task: Task, file: NoteFile, audience: Audience) -> Fields:
    """The task as it was before it was closed. If its log does not say, it is open."""
    if task.state in LIVE:
        raise StateError(f"{task.id} is {task.state}, not closed. Nothing was changed.", task)
    moves = [line for line in task_log.read_log(file.entries(audience)) if line.after]
    closings = takewhile(lambda line: line.after not in LIVE, reversed(moves))
    if not (closing := next((line for line in closings if line.before in LIVE), None)):
        return {"state": "open"}
    visible = {entry.line for entry in file.entries(audience) if entry.parent == closing.line}
    # These are read as they are stored, so that what is encrypted stays so.
    below = [e.text for e in parse_note(file.path, file.text).entries if e.line in visible]
    kept = {key: task_log.unquoted(label, below) for key, label in _SET_ASIDE.items()}
    fields = {key: value for key, value in kept.items() if value and not getattr(task, key)}
    is_on_person = task.owner == PERSON or "needs" in fields or task.needs
    if closing.before == "waiting" and is_on_person and not (task.action or "action" in fields):
        return {"state": "open"}
    return {"state": closing.before, **fields}
