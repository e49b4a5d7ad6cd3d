"""Todoist's API v1: what is due, and closing a task."""

import datetime
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote, urlencode

from vaultsync.errors import VaultError
from vaultsync.feeds.feed_client import Service
from vaultsync.feeds.feed_items import Category, Todo, clean_line
from vaultsync.net.http_client import Reply
from vaultsync.settings.credentials import credential
from vaultsync.settings.device import Device
from vaultsync.settings.feed_settings import ProjectMap, Todoist

TOKEN = "TODOIST_API_TOKEN"
_REMEDY = f"Set {TOKEN} to the API token in Todoist's Settings, Integrations, Developer."
_PAGE = 200
_MOST_PAGES = 500
_PRIORITIES = {4: 1, 3: 2, 2: 3, 1: 4}

_Record = Mapping[str, Any]


def due(account: Todoist, projects: ProjectMap, now: datetime.datetime) -> list[Todo]:
    """Every task is fetched, since Todoist's own "today" is in the account's time zone."""
    service = _service(account)
    with service.reading():
        known = _listed(service, account, "projects")
        found = [
            _todo(task, when, _ancestry(task["project_id"], known), projects)
            for task in _listed(service, account, "tasks").values()
            if not (task.get("checked") or task.get("is_deleted"))
            and (when := _when(task, now.tzinfo))
            and when[0] <= now.date()
        ]
    return sorted(found, key=lambda it: (it.priority, it.due, it.at or datetime.time.max))


def close(device: Device, todo_id: str) -> None:
    """A task that is gone counts as closed. A recurring one moves on by one date on each call."""
    service = _service(device.todoist)
    reply = _ask(service, device.todoist, f"tasks/{quote(todo_id, safe='')}/close", "POST")
    if reply.status not in (204, 404) and service.data_of(reply) is not None:
        raise service.refusal(reply)


def _service(account: Todoist) -> Service:
    if not (token := credential(TOKEN)):
        raise VaultError(f"There is no token for Todoist. {_REMEDY}")
    if not token.isascii() or " " in token:
        raise VaultError(f"The token for Todoist holds a space or an odd character. {_REMEDY}")
    return Service("Todoist", "todoist.url", account, {"Authorization": f"Bearer {token}"})


def _ask(service: Service, account: Todoist, path: str, method: str = "GET") -> Reply:
    reply = service.ask(f"{account.url.rstrip('/')}/{path}", method)
    if reply.status in (401, 403):
        raise VaultError(f"Todoist refused the token (HTTP {reply.status}). {_REMEDY}")
    return reply


def _listed(service: Service, account: Todoist, kind: str) -> dict[str, _Record]:
    """By id, since what is edited meanwhile can be on two pages."""
    found: dict[str, _Record] = {}
    query: dict[str, object] = {"limit": _PAGE}
    cursors = set()
    for _ in range(_MOST_PAGES):
        page = service.data_of(_ask(service, account, f"{kind}?{urlencode(query)}"))
        if not isinstance(page["results"], list):
            raise TypeError
        found |= {it["id"]: it for it in page["results"]}
        if not (cursor := page["next_cursor"]):
            return found
        if cursor in cursors:
            break
        cursors.add(cursor)
        query["cursor"] = cursor
    raise VaultError(f"Todoist's pages of {kind} do not come to an end. Try again later.")


def _when(
    task: _Record, zone: datetime.tzinfo | None
) -> tuple[datetime.date, datetime.time | None] | None:
    """The earlier of its due date and its deadline. A recurring task's deadline may not move on
    with it, and one tick would then stand for all its turns."""
    deadline = None if (task["due"] or {}).get("is_recurring") else task.get("deadline")
    dates = [_moment(it["date"], zone) for it in (task["due"], deadline) if it]
    return min(dates, key=lambda it: it[0], default=None)


def _moment(text: str, zone: datetime.tzinfo | None) -> tuple[datetime.date, datetime.time | None]:
    if "T" not in text:
        return datetime.date.fromisoformat(text), None
    moment = datetime.datetime.fromisoformat(text)
    # One with no offset floats: it means that hour wherever the person is.
    local = moment.astimezone(zone) if moment.tzinfo else moment
    return local.date(), local.time()


def _ancestry(project_id: str, known: Mapping[str, _Record]) -> list[_Record]:
    """The project, then its parents."""
    found: list[_Record] = []
    project = known.get(project_id)
    while project and project not in found:
        found.append(project)
        project = known.get(project.get("parent_id") or "")
    return found


def _names(ancestry: list[_Record]) -> Iterator[str]:
    """All that the map may call the project or a parent by, the most exact first."""
    for at, project in enumerate(ancestry):
        yield project["id"]
        for top in range(len(ancestry), at, -1):
            yield "/".join(it["name"] for it in reversed(ancestry[at:top]))


def _plain(name: str) -> str:
    """People put emoji in project names, and leave them out when they type one."""
    return "".join(it for it in name.casefold() if it.isalnum() or it == "/") or name


def _category(ancestry: list[_Record], projects: ProjectMap) -> Category:
    listed: dict[Category, tuple[str, ...]] = {
        "work": projects.work,
        "side": projects.side,
        "personal": projects.personal,
    }
    by_name = {_plain(name): category for category, names in listed.items() for name in names}
    return next((by_name[it] for it in map(_plain, _names(ancestry)) if it in by_name), "personal")


def _todo(
    task: _Record,
    when: tuple[datetime.date, datetime.time | None],
    ancestry: list[_Record],
    projects: ProjectMap,
) -> Todo:
    return Todo(
        id=clean_line(task["id"]),
        text=clean_line(task["content"]) or "(no title)",
        category=_category(ancestry, projects),
        project=clean_line(ancestry[0]["name"]) if ancestry else "",
        priority=_PRIORITIES[task["priority"]],
        due=when[0],
        at=when[1],
        is_recurring=bool((task["due"] or {}).get("is_recurring")),
    )
