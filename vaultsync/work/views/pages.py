"""The text of each view."""

import re
from collections.abc import Iterable, Sequence
from datetime import date, timedelta

from vaultsync.notes.dates import iso_date
from vaultsync.notes.generated import with_generated_marker
from vaultsync.notes.inert import escaped_text, note_link
from vaultsync.notes.links import without_ending
from vaultsync.privacy.secrets import mask
from vaultsync.settings.config import Layout
from vaultsync.work.nodes import Node
from vaultsync.work.nodes.node import BRIEF_DAYS
from vaultsync.work.tasks import Task
from vaultsync.work.views.lines import Lines, section, tally
from vaultsync.work.views.picture import Picture
from vaultsync.work.views.sources import Conflict

BRIEF_ENDING = " brief.md"
_LATELY_DONE = 20
_DAY_IN_TITLE = re.compile(r"^# .*, (\d{4}-\d\d-\d\d)$", re.M)


def tasks_path(layout: Layout) -> str:
    return f"{layout.views}/Tasks.md"


def for_you_path(layout: Layout) -> str:
    return f"{layout.views}/For you.md"


def today_path(layout: Layout) -> str:
    return f"{layout.views}/Today.md"


def brief_path(node: Node, layout: Layout) -> str:
    return f"{layout.views}/{without_ending(node.path)}{BRIEF_ENDING}"


def day_of(page: str) -> date | None:
    found = _DAY_IN_TITLE.search(page)
    return iso_date(found[1]) if found else None


def _page(title: str, body: Sequence[str], if_empty: str) -> str:
    """Private as a whole: a view lags behind the notes, also behind one that was just hidden."""
    lines = ["---", "private: true", "---", f"# {title}", "", *(body or [if_empty])]
    # Words from two fields may look like a secret only once they stand side by side.
    return with_generated_marker(mask("\n".join(lines)))


def _by_state(part: Picture, lines: Lines) -> list[str]:
    groups: dict[str, list[Task]] = {
        it: [] for it in ("Waiting on you", "Doing", "Waiting", "Open")
    }
    for task in part.live_tasks:
        groups["Waiting on you" if task.waits_on_person else task.state.capitalize()].append(task)
    return [it for name, tasks in groups.items() for it in section(name, map(lines.task, tasks))]


def task_list(picture: Picture) -> str:
    lines = Lines(picture)
    body = [
        *_by_state(picture, lines),
        *section("Workers", map(lines.run, picture.runs)),
        *section("Done lately", map(lines.done, picture.done_since(date.min)[:_LATELY_DONE])),
    ]
    return _page("Tasks", body, "There are no tasks.")


def for_you(picture: Picture, conflicts: Iterable[Conflict]) -> str:
    lines = Lines(picture)

    def conflict(found: Conflict) -> str:
        entries = "1 entry" if found.entries == 1 else f"{found.entries:,} entries"
        return f"- {note_link(found.path, without_ending(found.path))}: {entries} to settle"

    body = [
        *section("Actions", (lines.task(it) for it in picture.live_tasks if it.waits_on_person)),
        *section("Decisions", map(lines.decision, picture.open_decisions)),
        *section("Drafts", map(lines.draft, picture.drafts)),
        *section("Conflicts", map(conflict, conflicts)),
        *section("Stale workers", (lines.run(it) for it in picture.runs if it.stale)),
    ]
    return _page("For you", body, "Nothing waits on you.")


def is_pressing(task: Task, day: date) -> bool:
    return task.waits_on_person or task.state == "doing" or bool(task.due and task.due <= day)


def today(picture: Picture, day: date) -> str:
    """What lies under two areas is listed under both. What lies under none comes last."""
    lines, web = Lines(picture, day), picture.web
    areas = [node for node in picture.nodes if node.type == "area" and not node.archived]
    body: list[str] = []
    for area in areas:
        rolled = _roll_up(picture.under(area), area, lines, day)
        body += section(escaped_text(area.name), [lines.node(area), "", *rolled])
    placed = {it.path for it in areas} | web.below(it.path for it in areas)
    rest = picture.of({None, *web.nodes} - placed)
    if len(rolled := _roll_up(rest, None, lines, day)) > 1 or rest.live_tasks:
        body += section("Elsewhere" if areas else "Everything", rolled)
    return _page(f"Today, {day}", body, "There are no areas and no tasks.")


def _roll_up(part: Picture, area: Node | None, lines: Lines, day: date) -> list[str]:
    listed = [
        *(f"- {lines.node(it)}" for it in part.nodes if it != area and not it.archived),
        *(lines.task(it) for it in part.live_tasks if is_pressing(it, day)),
        *(f"- Decide: {lines.decision(it)[2:]}" for it in part.open_decisions),
        *(f"- Read: {lines.draft(it)[2:]}" for it in part.drafts),
        *(f"- Running: {lines.run(it)[2:]}" for it in part.runs),
        *(f"- Done: {lines.done(it)[2:]}" for it in part.done_since(day - timedelta(1))),
    ]
    return [tally(part, day), *[""] * bool(listed), *listed]


def area_brief(picture: Picture, node: Node, day: date) -> str:
    part, lines = picture.under(node), Lines(picture, day)
    since = day - timedelta(BRIEF_DAYS.get(node.brief or "", BRIEF_DAYS["weekly"]))
    below = (it for it in part.nodes if it != node and not it.archived)
    decided = (it for it in part.decisions if it.decided and it.decided >= since)
    body = [
        *(lines.node(node), "", tally(part, day), ""),
        *section("Below it", (f"- {lines.node(it)}" for it in below)),
        *_by_state(part, lines),
        *section("To decide", map(lines.decision, part.open_decisions)),
        *section("To read", map(lines.draft, part.drafts)),
        *section("Workers", map(lines.run, part.runs)),
        *section(f"Done since {since}", map(lines.done, part.done_since(since))),
        *section(f"Decided since {since}", map(lines.decision, decided)),
    ]
    return _page(f"Brief of {escaped_text(node.name)}, {day}", body, "")
