"""Fetches the tasks that are due, and closes a task, through Todoist's API v1.

A shared project gives everyone's tasks.
"""

from __future__ import annotations

import datetime
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode

from vaultsync.errors import VaultError
from vaultsync.feeds.feed_client import FeedClient
from vaultsync.feeds.feed_items import Category, Fetch, Todo, clean_line
from vaultsync.settings.config import Settings
from vaultsync.settings.credentials import credential
from vaultsync.settings.device import Device
from vaultsync.settings.feed_settings import ProjectMap, Todoist

if TYPE_CHECKING:
    from vaultsync.net.http_client import Reply

TOKEN = "TODOIST_API_TOKEN"
_REMEDY = f"Set {TOKEN} to the API token in Todoist's Settings, Integrations, Developer."
_PAGE_SIZE = 200
_MOST_PAGES = 500
# The API counts priorities the other way round from the app.
_PRIORITIES = {4: 1, 3: 2, 2: 3, 1: 4}

_Record = Mapping[str, Any]
_Due = tuple[datetime.date, datetime.time | None]


def fetchers(settings: Settings, device: Device) -> dict[str, Fetch]:
    fetch = partial(_fetch, device.todoist, settings.feeds.projects)
    return {"todoist": fetch} if device.todoist.is_on else {}


def _fetch(account: Todoist, categories: ProjectMap, now: datetime.datetime) -> list[Todo]:
    """Every task is fetched, since Todoist's own "today" is in the account's time zone."""
    client, todos = _client(account), []
    with client.parsing():
        projects = _fetch_all(client, account, "projects")
        for task in _fetch_all(client, account, "tasks").values():
            is_open = not (task.get("checked") or task.get("is_deleted"))
            if is_open and (due := _due(task, now.tzinfo)) and due[0] <= now.date():
                todos.append(_todo(task, due, _ancestry(task["project_id"], projects), categories))
    return sorted(todos, key=lambda todo: (todo.priority, todo.due, todo.at or datetime.time.max))


def close_todo(account: Todoist, todo_id: str) -> None:
    """A task that is gone counts as closed. A recurring one moves on by one date on each call."""
    client = _client(account)
    reply = _request(client, account, f"tasks/{quote(todo_id, safe='')}/close", "POST")
    if reply.status not in (204, 404) and client.json_of(reply) is not None:
        raise client.status_error(reply)


def _client(account: Todoist) -> FeedClient:
    if not (token := credential(TOKEN)):
        raise VaultError(f"There is no token for Todoist. {_REMEDY}")
    if not token.isascii() or " " in token:
        raise VaultError(f"The token for Todoist holds a space or an odd character. {_REMEDY}")
    return FeedClient("Todoist", "todoist.url", account, {"Authorization": f"Bearer {token}"})


def _request(client: FeedClient, account: Todoist, path: str, method: str = "GET") -> Reply:
    reply = client.request(f"{account.url.rstrip('/')}/{path}", method)
    if reply.status in (401, 403):
        raise VaultError(f"Todoist refused the token (HTTP {reply.status}). {_REMEDY}")
    return reply


def _fetch_all(client: FeedClient, account: Todoist, kind: str) -> dict[str, _Record]:
    """Returns the records by id, since one that is edited meanwhile can be on two pages."""
    records: dict[str, _Record] = {}
    query: dict[str, object] = {"limit": _PAGE_SIZE}
    cursors = set()
    for _ in range(_MOST_PAGES):
        page = client.json_of(_request(client, account, f"{kind}?{urlencode(query)}"))
        if not isinstance(page["results"], list):
            raise TypeError
        records |= {record["id"]: record for record in page["results"]}
        if not (cursor := page["next_cursor"]):
            return records
        if cursor in cursors:
            break
        cursors.add(cursor)
        query["cursor"] = cursor
    raise VaultError(f"Todoist's pages of {kind} do not come to an end. Try again later.")


def _todo(task: _Record, due: _Due, ancestry: list[_Record], categories: ProjectMap) -> Todo:
    return Todo(
        id=clean_line(task["id"]),
        text=clean_line(task["content"]) or "(no title)",
        category=_category(ancestry, categories),
        project=clean_line(ancestry[0]["name"]) if ancestry else "",
        priority=_PRIORITIES[task["priority"]],
        due=due[0],
        at=due[1],
        is_recurring=_is_recurring(task),
    )


def _is_recurring(task: _Record) -> bool:
    return bool((task["due"] or {}).get("is_recurring"))


def _due(task: _Record, zone: datetime.tzinfo | None) -> _Due | None:
    """Returns the earlier of its due date and its deadline. A recurring task's deadline is ignored:
    it may not move on with the task, and one tick would then stand for every occurrence."""
    deadline = None if _is_recurring(task) else task.get("deadline")
    dates = [_parse_date(field["date"], zone) for field in (task["due"], deadline) if field]
    return min(dates, key=lambda due: due[0], default=None)


def _parse_date(text: str, zone: datetime.tzinfo | None) -> _Due:
    if "T" not in text:
        return datetime.date.fromisoformat(text), None
    moment = datetime.datetime.fromisoformat(text)
    # A time with no offset means that hour wherever the person is.
    local = moment.astimezone(zone) if moment.tzinfo else moment
    return local.date(), local.time()


def _ancestry(project_id: str, projects: Mapping[str, _Record]) -> list[_Record]:
    """Returns the project, then its parents."""
    ancestry: list[_Record] = []
    project = projects.get(project_id)
    while project and project not in ancestry:
        ancestry.append(project)
        project = projects.get(project.get("parent_id") or "")
    return ancestry


def _category(ancestry: list[_Record], categories: ProjectMap) -> Category:
    """Tries each name that the settings may use for the project or a parent, most exact first."""
    order: tuple[Category, ...] = ("work", "side", "personal")
    by_name = {_normalize(name): key for key in order for name in getattr(categories, key)}
    for depth, project in enumerate(ancestry):
        path = [part["name"] for part in reversed(ancestry[depth:])]
        for name in (project["id"], *("/".join(path[top:]) for top in range(len(path)))):
            if category := by_name.get(_normalize(name)):
                return category
    return "personal"


def _normalize(name: str) -> str:
    """People put emoji in project names, and leave them out when they type one."""
    return "".join(char for char in name.casefold() if char.isalnum() or char == "/") or name
