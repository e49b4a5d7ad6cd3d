"""Todoist's API v1."""

import re
from datetime import date, timedelta

from tests.servers.feeds.server import Server


class TodoistServer(Server):
    secret = "loopback" + "0a1b2c3d" * 4

    def __init__(self):
        super().__init__()
        self.settings = f"todoist:\n  url: {self.url}/api/v1\n"
        self.tasks, self.projects, self.closed, self._made = {}, {}, [], 0

    def project(self, path):
        if path not in self.projects:
            parent, _, name = path.rpartition("/")
            parent_id = self.project(parent) if parent else None
            self.projects[path] = {"id": self._id(), "name": name, "parent_id": parent_id}
        return self.projects[path]["id"]

    def add(self, content, due=None, project="Inbox", priority=4, recurring=False, **more):
        """Gives its id. `priority` is as the app shows it, and `project` a path."""
        when = {"date": due, "timezone": None, "string": due, "is_recurring": recurring}
        task = {
            "id": self._id(),
            "project_id": self.project(project),
            "parent_id": None,
            "content": content,
            "labels": [],
            "priority": 5 - priority,
            "due": when if due else None,
            "deadline": None,
        }
        self.tasks[task["id"]] = task | more
        return task["id"]

    def _id(self):
        self._made += 1
        return f"6X7rM8997g{self._made:06}"

    def serve(self, handler, path, query):
        lists = {"/api/v1/tasks": self.tasks, "/api/v1/projects": self.projects}
        if handler.headers["Authorization"] != f"Bearer {self.secret}":
            handler.send(401, handler.quoted())
        elif closing := re.fullmatch(r"/api/v1/tasks/([^/]+)/close", path):
            assert handler.command == "POST"
            handler.send(self._close(closing[1]))
        elif path in lists:
            assert handler.command == "GET"
            handler.send(200, _page(list(lists[path].values()), path, query))
        else:
            handler.send(404, {"error": "Not found"})

    def _close(self, task_id):
        if task_id not in self.tasks:
            return 404
        self.closed.append(task_id)
        if (due := self.tasks[task_id]["due"]) and due["is_recurring"]:
            due["date"] = f"{date.fromisoformat(due['date'][:10]) + timedelta(1)}{due['date'][10:]}"
        else:
            del self.tasks[task_id]
        return 204


def _page(items, path, query):
    limit = int(query.get("limit", 50))
    assert 1 <= limit <= 200
    mark = f"{path}+{limit}=&"
    start = int(query["cursor"].removeprefix(mark)) if "cursor" in query else 0
    cursor = f"{mark}{start + limit}" if start + limit < len(items) else None
    return {"results": items[start : start + limit], "next_cursor": cursor}
