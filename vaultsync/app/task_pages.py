"""Tasks, the map of areas and projects, and what the rooms have been doing."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from starlette.responses import Response

from vaultsync.app.note_pages import Renderer
from vaultsync.app.page_request import PageRequest, action_route, page_route, paginate
from vaultsync.notes.inert import display_text
from vaultsync.work.board import Board
from vaultsync.work.nodes import Node
from vaultsync.work.tasks import LIVE, STATES, Task, by_urgency

_ORDER = (*reversed(LIVE), *STATES[len(LIVE) :])
_DEEPEST = 4


@dataclass(frozen=True)
class Branch:
    """A node with two parents is drawn out under the first, and is a `repeat` under the other."""

    node: Node
    top: str
    depth: int
    repeat: bool


def _list(visit: PageRequest) -> Response:
    work, state, owner = visit.vault.overview.work(), visit.given("state"), visit.given("owner")
    node = work.web.nodes.get(visit.given("node"))
    tasks = [it for it in (work.under(node) if node else work).tasks if owner in ("", it.owner)]
    states = [state] if state in STATES else LIVE
    chosen = sorted((it for it in tasks if it.state in states), key=_order)
    return visit.render(
        "tasks.html",
        part=paginate(chosen, visit.number("page")),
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


def _map(visit: PageRequest) -> Response:
    work = visit.vault.overview.work()
    part = paginate([*_branches(work)], visit.number("page"), 100)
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


def _rooms(visit: PageRequest) -> Response:
    part = paginate(visit.vault.overview.rooms(), visit.number("page"), 20)
    return visit.render("rooms.html", part=part, today=visit.vault.overview.today())


def _done(visit: PageRequest) -> Response:
    given = visit.given
    task = visit.vault.tasks.finish(
        given("uid"), expect=given("seen"), expect_action=given("asked")
    )
    outcome = "Done" if task.state == "done" else f"Done, and handed back to {task.owner}"
    return visit.done(f"{outcome}: {display_text(task.title)}", task.held)


def _reopen(visit: PageRequest) -> Response:
    task = visit.vault.tasks.set(visit.given("uid"), state="open", expect=visit.given("seen"))
    return visit.done(f"Open again: {display_text(task.title)}", task.held)


ROUTES = [
    page_route("/tasks", _list),
    page_route("/tasks/map", _map),
    page_route("/tasks/rooms", _rooms),
    action_route("/tasks/done", _done),
    action_route("/tasks/reopen", _reopen),
]


_EACH = 20
_DRAFTS = 5


def _for_you(visit: PageRequest) -> Response:
    work, only = visit.vault.overview.work(), visit.given("only")
    tasks = [it for it in work.live_tasks if it.waits_on_person]
    # `only` singles one thing out, for as long as that still waits.
    uids = {*(it.uid for it in tasks), *(it.uid for it in (*work.open_decisions, *work.drafts))}
    only = only if only in uids else ""
    tasks = [it for it in tasks if only in ("", it.uid)]
    decisions = [it for it in work.open_decisions if only in ("", it.uid)]
    unread = [it for it in work.drafts if only in ("", it.uid)]
    drafts = paginate(unread, visit.number("drafts"), _DRAFTS)
    conflicts = [] if only else visit.vault.conflicts.list()
    stale = [it for it in work.runs if it.stale and not only]
    return visit.render(
        "for_you.html",
        only=only,
        handle=work.handle,
        tasks=paginate(tasks, visit.number("actions"), _EACH),
        decisions=paginate(decisions, visit.number("decisions"), _EACH),
        drafts=drafts,
        bodies={it.path: Renderer(visit, it.path)(it.body) for it in drafts.items},
        conflicts=paginate(conflicts, visit.number("conflicts"), _EACH),
        stale=paginate(stale, visit.number("workers"), _EACH),
        today=visit.vault.overview.today(),
    )


def _pick(visit: PageRequest) -> Response:
    given = visit.given
    picked = visit.vault.decisions.pick(given("path"), visit.number("option"), expect=given("seen"))
    return visit.done(f"Picked: {picked.picked}", picked.held)


def _accept(visit: PageRequest) -> Response:
    draft = visit.vault.drafts.accept(visit.given("path"), expect=visit.given("seen"))
    return visit.done(f"Accepted: {display_text(draft.title)}", draft.held)


def _send_back(visit: PageRequest) -> Response:
    given = visit.given
    draft = visit.vault.drafts.send_back(given("path"), given("text"), expect=given("seen"))
    return visit.done(f"Sent back: {display_text(draft.title)}", draft.held)


def _settle(visit: PageRequest) -> Response:
    settled = visit.vault.conflicts.settle(visit.given("id"), visit.given("keep"))
    return visit.done(f"Settled the conflict in {settled.path}.", settled.held)


ROUTES += [
    page_route("/", _for_you),
    action_route("/decisions/pick", _pick),
    action_route("/drafts/accept", _accept),
    action_route("/drafts/send-back", _send_back),
    action_route("/conflicts/settle", _settle),
]
