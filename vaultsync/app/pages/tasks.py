"""Tasks, the map of areas and projects, and what the rooms have been doing."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from starlette.responses import Response

from vaultsync.app.paging import part_of
from vaultsync.app.visit import Visit, action, page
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


def _list(visit: Visit) -> Response:
    work, state, owner = visit.vault.overview.work(), visit.given("state"), visit.given("owner")
    node = work.web.nodes.get(visit.given("node"))
    tasks = [it for it in (work.under(node) if node else work).tasks if owner in ("", it.owner)]
    states = [state] if state in STATES else LIVE
    chosen = sorted((it for it in tasks if it.state in states), key=_order)
    return visit.render(
        "tasks.html",
        part=part_of(chosen, visit.number("page")),
        counts=Counter(it.state for it in tasks),
        state=state if state in STATES else "",
        states=_ORDER,
        handle=work.handle,
        owners=sorted({it.owner for it in work.tasks} | {owner} - {""}),
        nodes=work.web.nodes,
        node=node,
        has_tasks=bool(work.tasks),
        today=visit.vault.overview.today(),
    )


def _order(task: Task) -> tuple[int, object]:
    """What is left to do, by urgency; what is over, the latest first."""
    rank = _ORDER.index(task.state)
    return rank, by_urgency(task) if task.state in LIVE else date.max - (task.changed or date.min)


def _map(visit: Visit) -> Response:
    work = visit.vault.overview.work()
    part = part_of([*_branches(work)], visit.number("page"), 100)
    under = {it.node.path: work.under(it.node) for it in part.items}
    return visit.render("map.html", part=part, under=under)


def _branches(work: Board) -> Iterator[Branch]:
    web, drawn = work.web, set()
    todo = [(path, path, 0) for path in reversed(web.tops())]
    while todo:
        path, top, depth = todo.pop()
        if not (is_archived := web.nodes[path].archived):
            yield Branch(web.nodes[path], top, min(depth, _DEEPEST), path in drawn)
        if path not in drawn:
            drawn.add(path)
            todo += ((it, top, depth + (not is_archived)) for it in reversed(web.children[path]))


def _rooms(visit: Visit) -> Response:
    part = part_of(visit.vault.overview.rooms(), visit.number("page"), 20)
    return visit.render("rooms.html", part=part, today=visit.vault.overview.today())


def _done(visit: Visit) -> Response:
    given = visit.given
    task = visit.vault.tasks.finish(
        given("uid"), expect=given("seen"), expect_action=given("asked")
    )
    outcome = "Done" if task.state == "done" else f"Done, and handed back to {task.owner}"
    return visit.done(f"{outcome}: {display_text(task.title)}", task.held)


def _reopen(visit: Visit) -> Response:
    task = visit.vault.tasks.set(visit.given("uid"), state="open", expect=visit.given("seen"))
    return visit.done(f"Open again: {display_text(task.title)}", task.held)


ROUTES = [
    page("/tasks", _list),
    page("/tasks/map", _map),
    page("/tasks/rooms", _rooms),
    action("/tasks/done", _done),
    action("/tasks/reopen", _reopen),
]
