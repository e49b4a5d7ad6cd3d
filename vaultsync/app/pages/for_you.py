"""For you: all that waits on the person, and the answers to it."""

from starlette.responses import Response

from vaultsync.app.pages.notes import Renderer
from vaultsync.app.paging import part_of
from vaultsync.app.visit import Visit, action, page
from vaultsync.notes.inert import display_text

_EACH = 20
_DRAFTS = 5


def _for_you(visit: Visit) -> Response:
    work, only = visit.vault.overview.work(), visit.given("only")
    tasks = [it for it in work.live_tasks if it.waits_on_person]
    # `only` singles one thing out, for as long as that still waits.
    uids = {*(it.uid for it in tasks), *(it.uid for it in (*work.open_decisions, *work.drafts))}
    only = only if only in uids else ""
    tasks = [it for it in tasks if only in ("", it.uid)]
    decisions = [it for it in work.open_decisions if only in ("", it.uid)]
    unread = [it for it in work.drafts if only in ("", it.uid)]
    drafts = part_of(unread, visit.number("drafts"), _DRAFTS)
    conflicts = [] if only else visit.vault.conflicts.list()
    stale = [it for it in work.runs if it.stale and not only]
    return visit.render(
        "for_you.html",
        only=only,
        handle=work.handle,
        tasks=part_of(tasks, visit.number("actions"), _EACH),
        decisions=part_of(decisions, visit.number("decisions"), _EACH),
        drafts=drafts,
        bodies={it.path: Renderer(visit, it.path)(it.body) for it in drafts.items},
        conflicts=part_of(conflicts, visit.number("conflicts"), _EACH),
        stale=part_of(stale, visit.number("workers"), _EACH),
        today=visit.vault.overview.today(),
    )


def _pick(visit: Visit) -> Response:
    given = visit.given
    picked = visit.vault.decisions.pick(given("path"), visit.number("option"), expect=given("seen"))
    return visit.done(f"Picked: {picked.picked}", picked.held)


def _accept(visit: Visit) -> Response:
    draft = visit.vault.drafts.accept(visit.given("path"), expect=visit.given("seen"))
    return visit.done(f"Accepted: {display_text(draft.title)}", draft.held)


def _send_back(visit: Visit) -> Response:
    given = visit.given
    draft = visit.vault.drafts.send_back(given("path"), given("text"), expect=given("seen"))
    return visit.done(f"Sent back: {display_text(draft.title)}", draft.held)


def _settle(visit: Visit) -> Response:
    settled = visit.vault.conflicts.settle(visit.given("id"), visit.given("keep"))
    return visit.done(f"Settled the conflict in {settled.path}.", settled.held)


ROUTES = [
    page("/", _for_you),
    action("/decisions/pick", _pick),
    action("/drafts/accept", _accept),
    action("/drafts/send-back", _send_back),
    action("/conflicts/settle", _settle),
]
