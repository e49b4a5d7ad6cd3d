"""Pages for work: what waits on the person, the tasks, the map of nodes, and the rooms."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from starlette.responses import Response

from vaultsync.app.differences import wordings
from vaultsync.app.page_request import PageRequest, route
from vaultsync.language.wording import shorten
from vaultsync.notes.inert import display_text
from vaultsync.notes.task_states import LIVE, STATES
from vaultsync.work.board import Board
from vaultsync.work.nodes.node import Node, find_node
from vaultsync.work.tasks.task import Task, by_urgency, finish_outcome

_ORDER = (*reversed(LIVE), *STATES[len(LIVE) :])
_DEEPEST = 4
_QUOTED = 120


@dataclass(frozen=True)
class Branch:
    """A node with two parents is drawn out under the first, and is a `repeat` under the other."""

    node: Node
    top: str
    depth: int
    repeat: bool


@route("/tasks", "GET")
def _list(request: PageRequest) -> Response:
    work, state, owner = request.vault.overview.work(), *map(request.param, ("state", "owner"))
    node = find_node(work.nodes, name) if (name := request.param("node")) else None
    tasks = [
        task for task in (work.under(node) if node else work).tasks if owner in ("", task.owner)
    ]
    own = [task for task in tasks if not node or task.node == node.path]
    below, tasks = len(tasks) - len(own), tasks if request.param("below") else own
    filters = {
        "": [task for task in tasks if task.state in LIVE],
        "overdue": [task for task in tasks if task.is_overdue(request.today)],
        "blocked": [task for task in tasks if task.is_blocked],
        **{name: [task for task in tasks if task.state == name] for name in _ORDER},
    }
    state = state if state in filters else ""
    return request.render(
        "tasks.html",
        page=request.paginate(sorted(filters[state], key=_order), 50),
        filters=filters,
        counts=Counter(task.state for task in filters[state]),
        state=state,
        states=_ORDER,
        handle=work.handle,
        owners=sorted({task.owner for task in work.tasks} | {owner} - {""}),
        nodes=work.hierarchy.nodes,
        node=node,
        below=below,
        has_tasks=bool(work.tasks),
    )


@route("/tasks/coming", "GET")
def _coming_up(request: PageRequest) -> Response:
    overview = request.vault.overview
    page = request.paginate(overview.coming_up(), 50)
    return request.render("coming.html", page=page, handle=overview.work().handle)


def _order(task: Task) -> tuple[int, object]:
    """Sorts live tasks by urgency, and finished ones with the latest first."""
    rank = _ORDER.index(task.state)
    return rank, by_urgency(task) if task.state in LIVE else date.max - (task.changed or date.min)


@route("/tasks/map", "GET")
def _map(request: PageRequest) -> Response:
    work = request.vault.overview.work()
    page = request.paginate([*_branches(work)], 100)
    under = {branch.node.path: work.under(branch.node) for branch in page.items}
    return request.render("map.html", page=page, under=under)


def _branches(work: Board) -> Iterator[Branch]:
    hierarchy, drawn = work.hierarchy, set()
    todo = [(path, path, 0) for path in reversed(hierarchy.tops())]
    while todo:
        path, top, depth = todo.pop()
        if not (is_archived := hierarchy.nodes[path].archived):
            yield Branch(hierarchy.nodes[path], top, min(depth, _DEEPEST), path in drawn)
        if path not in drawn:
            drawn.add(path)
            todo += (
                (child, top, depth + (not is_archived))
                for child in reversed(hierarchy.children[path])
            )


@route("/tasks/rooms", "GET")
def _rooms(request: PageRequest) -> Response:
    return request.render("rooms.html", page=request.paginate(request.vault.overview.rooms(), 20))


@route("/tasks/done", "POST")
def _done(request: PageRequest) -> Response:
    task = request.vault.tasks.finish(
        request.param("uid"),
        expect=request.param("seen"),
        revision=request.param("revision") or None,
    )
    return request.done(f"{finish_outcome(task)}: {_name_of(request, task)}", task.held)


@route("/tasks/reopen", "POST")
def _reopen(request: PageRequest) -> Response:
    revision = request.param("revision") or None
    task = request.vault.tasks.reopen(request.param("uid"), revision=revision)
    return request.done(f"{task.state.capitalize()} again: {_name_of(request, task)}", task.held)


def _name_of(request: PageRequest, task: Task) -> str:
    """Only `show` gives the real title of an encrypted reminder."""
    return f"{task.id} {display_text(request.vault.tasks.show(task.path).title)}"


def _titles(request: PageRequest, work: Board) -> dict[str, str]:
    """By path. A draft that two devices have answered is no longer on the board."""
    drafts = request.vault.drafts.list(state="all")
    tasks = {task.path: task.title for task in work.tasks}
    return tasks | {item.path: item.title for item in (*work.decisions, *drafts)}


@route("/", "GET")
def _for_you(request: PageRequest) -> Response:
    work, only = request.vault.overview.work(), request.param("only")
    tasks = [task for task in work.live_tasks if task.waits_on_person]
    waiting: list[Sequence[Any]] = [tasks, work.open_decisions, work.drafts]
    # `only` singles one item out, for as long as that still waits.
    only = only if any(item.uid == only for items in waiting for item in items) else ""
    tasks, decisions, drafts = (
        [item for item in items if only in ("", item.uid)] for items in waiting
    )
    conflicts = request.paginate([] if only else request.vault.conflicts.list(), 20, "conflicts")
    return request.render(
        "for_you.html",
        only=only,
        handle=work.handle,
        tasks=request.paginate(tasks, 20, "actions"),
        decisions=request.paginate(decisions, 20, "decisions"),
        drafts=request.paginate(drafts, 5, "drafts"),
        titles=_titles(request, work) if conflicts.total else {},
        conflicts=conflicts,
        stale=request.paginate([run for run in work.runs if run.stale and not only], 20, "workers"),
    )


@route("/decisions/pick", "POST")
def _pick(request: PageRequest) -> Response:
    picked = request.vault.decisions.pick(
        request.param("path"), request.number("option"), expect=request.param("seen")
    )
    return request.done(f"Picked “{picked.picked}” for: {display_text(picked.title)}", picked.held)


@route("/drafts/accept", "POST")
def _accept(request: PageRequest) -> Response:
    draft = request.vault.drafts.accept(request.param("path"), expect=request.param("seen"))
    return request.done(f"Accepted: {display_text(draft.title)}", draft.held)


@route("/drafts/send-back", "POST")
def _send_back(request: PageRequest) -> Response:
    draft = request.vault.drafts.send_back(
        request.param("path"), request.param("text"), expect=request.param("seen")
    )
    return request.done(f"Sent back: {display_text(draft.title)}", draft.held)


@route("/conflicts/settle", "POST")
def _settle(request: PageRequest) -> Response:
    settled = request.vault.conflicts.settle(request.param("id"), request.param("keep"))
    kept = " and ".join(f"“{shorten(text, _QUOTED)}”" for text in wordings(settled.kept))
    title = _titles(request, request.vault.overview.work()).get(settled.path)
    name = f"“{display_text(title)}”" if title else settled.path
    return request.done(f"Settled in {name}: kept {kept}", settled.held)
