"""Pages for work: what waits on the person, the tasks, the map of nodes, and the rooms."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from starlette.responses import Response

from vaultsync.app.note_pages import renderer_for
from vaultsync.app.page_request import PageRequest, route
from vaultsync.notes.inert import display_text
from vaultsync.notes.task_states import LIVE, STATES
from vaultsync.work.board import Board
from vaultsync.work.nodes.node import Node
from vaultsync.work.tasks.task import Task, by_urgency

_ORDER = (*reversed(LIVE), *STATES[len(LIVE) :])
_DEEPEST = 4


@dataclass(frozen=True)
class Branch:
    """A node with two parents is drawn out under the first, and is a `repeat` under the other."""

    node: Node
    top: str
    depth: int
    repeat: bool


@route("/tasks", "GET")
def _list(request: PageRequest) -> Response:
    work, state, owner = (
        request.vault.overview.work(),
        request.param("state"),
        request.param("owner"),
    )
    node = work.hierarchy.nodes.get(request.param("node"))
    tasks = [
        task for task in (work.under(node) if node else work).tasks if owner in ("", task.owner)
    ]
    states = [state] if state in STATES else LIVE
    chosen = sorted((task for task in tasks if task.state in states), key=_order)
    return request.render(
        "tasks.html",
        page=request.paginate(chosen, 50),
        counts=Counter(task.state for task in tasks),
        state=state if state in STATES else "",
        states=_ORDER,
        handle=work.handle,
        owners=sorted({task.owner for task in work.tasks} | {owner} - {""}),
        nodes=work.hierarchy.nodes,
        node=node,
        has_tasks=bool(work.tasks),
    )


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
        request.param("uid"), expect=request.param("seen"), expect_action=request.param("asked")
    )
    outcome = "Done" if task.state == "done" else f"Done, and handed back to {task.owner}"
    return request.done(f"{outcome}: {display_text(task.title)}", task.held)


@route("/tasks/reopen", "POST")
def _reopen(request: PageRequest) -> Response:
    task = request.vault.tasks.set(request.param("uid"), state="open", expect=request.param("seen"))
    return request.done(f"Open again: {display_text(task.title)}", task.held)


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
    shown = request.paginate(drafts, 5, "drafts")
    return request.render(
        "for_you.html",
        only=only,
        handle=work.handle,
        tasks=request.paginate(tasks, 20, "actions"),
        decisions=request.paginate(decisions, 20, "decisions"),
        drafts=shown,
        bodies={
            draft.path: renderer_for(request, draft.path)(draft.body, as_editor=False)
            for draft in shown.items
        },
        conflicts=request.paginate([] if only else request.vault.conflicts.list(), 20, "conflicts"),
        stale=request.paginate([run for run in work.runs if run.stale and not only], 20, "workers"),
    )


@route("/decisions/pick", "POST")
def _pick(request: PageRequest) -> Response:
    picked = request.vault.decisions.pick(
        request.param("path"), request.number("option"), expect=request.param("seen")
    )
    return request.done(f"Picked: {picked.picked}", picked.held)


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
    return request.done(f"Settled the conflict in {settled.path}.", settled.held)
