"""One line for a task, a run, a draft or a decision, in a note or in a message."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from vaultsync.notes.dates import iso_date
from vaultsync.notes.generated import with_generated_marker
from vaultsync.notes.inert import display_text, escaped_text, note_link
from vaultsync.notes.links import without_ending
from vaultsync.notes.task_format import PERSON
from vaultsync.privacy.secrets import mask
from vaultsync.settings.config import Layout
from vaultsync.work.board import Board
from vaultsync.work.decisions import Decision
from vaultsync.work.drafts import Draft
from vaultsync.work.items import Item
from vaultsync.work.nodes.node import BRIEF_DAYS, Node
from vaultsync.work.synced_notes import Conflict
from vaultsync.work.tasks.task import Task
from vaultsync.work.workers import Run


@dataclass(frozen=True)
class Lines:
    """`link` takes a path and a label, and `words` makes a note's text harmless. With no `day`,
    nothing is called overdue."""

    picture: Board
    day: date | None = None
    link: Callable[[str, str], str] = note_link
    words: Callable[[str], str] = escaped_text

    def task(self, task: Task, *, with_node: bool = True) -> str:
        owner = "" if task.owner == PERSON else self.words(task.owner)
        priority = "" if task.priority in (None, "normal") else f"{task.priority} priority"
        details = (owner, self._due(task), self.words(priority), self._node(task) * with_node)
        step = ("Do", task.action) if task.waits_on_person and task.action else ("Next", task.next)
        parts = (step, ("You need", task.needs if task.waits_on_person else None))
        said = "".join(f" — {label}: {self.words(text)}" for label, text in parts if text)
        return f"- {self.link(task.path, task.id)} {self.words(task.title)}{_aside(details)}{said}"

    def done(self, task: Task) -> str:
        when = [str(task.changed or "")]
        return f"- {self.link(task.path, task.id)} {self.words(task.title)}{_aside(when)}"

    def run(self, run: Run) -> str:
        details = (self.words(run.worker or ""), f"started {run.date}" * bool(run.date))
        return self._item(run, *details) + " — stale" * run.stale

    def draft(self, draft: Draft) -> str:
        return self._item(draft)

    def decision(self, decision: Decision) -> str:
        options = " / ".join(map(self.words, decision.options))
        answer = f"Picked: {self.words(decision.picked)}" if decision.picked else options
        return self._item(decision) + f" — {answer}" * bool(answer)

    def node(self, node: Node) -> str:
        room = f"room {self.words(node.room)}" if node.room else ""
        stands = f": {self.words(node.stands)}" if node.stands else ""
        return f"{self.link(node.path, node.name)}{_aside([room])}{stands}"

    def _item(self, item: Item, *details: str) -> str:
        room = f"room {self.words(item.room)}" if item.room else ""
        return f"- {self.link(item.path, item.title)}{_aside([*details, room, self._node(item)])}"

    def _node(self, work: Task | Item) -> str:
        node = self.picture.web.nodes.get(work.node or "")
        return self.words(node.name) if node else ""

    def _due(self, task: Task) -> str:
        if not task.due:
            return ""
        if self.day and task.due <= self.day:
            return "due today" if task.due == self.day else f"overdue, was due {task.due}"
        return f"due {task.due}"


def _aside(details: Iterable[str]) -> str:
    said = ", ".join(filter(None, details))
    return f" ({said})" if said else ""


def section(heading: str, lines: Iterable[str]) -> list[str]:
    """Nothing, if there are no lines."""
    body = list(lines)
    return [f"## {heading}", "", *body, ""] if body else []


def tally(part: Board, day: date) -> str:
    tasks = part.live_tasks
    counts = {
        "open": sum(it.state == "open" for it in tasks),
        "in progress": sum(it.state == "doing" for it in tasks),
        "waiting": sum(it.state == "waiting" for it in tasks),
        "overdue": sum(bool(it.due and it.due < day) for it in tasks),
    }
    said = ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)
    return f"Tasks: {said}." if said else "No tasks are open."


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


def _by_state(part: Board, lines: Lines) -> list[str]:
    groups: dict[str, list[Task]] = {
        it: [] for it in ("Waiting on you", "Doing", "Waiting", "Open")
    }
    for task in part.live_tasks:
        groups["Waiting on you" if task.waits_on_person else task.state.capitalize()].append(task)
    return [it for name, tasks in groups.items() for it in section(name, map(lines.task, tasks))]


def task_list(picture: Board) -> str:
    lines = Lines(picture)
    body = [
        *_by_state(picture, lines),
        *section("Workers", map(lines.run, picture.runs)),
        *section("Done lately", map(lines.done, picture.done_since(date.min)[:_LATELY_DONE])),
    ]
    return _page("Tasks", body, "There are no tasks.")


def for_you(picture: Board, conflicts: Iterable[Conflict]) -> str:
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


def today(picture: Board, day: date) -> str:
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


def _roll_up(part: Board, area: Node | None, lines: Lines, day: date) -> list[str]:
    listed = [
        *(f"- {lines.node(it)}" for it in part.nodes if it != area and not it.archived),
        *(lines.task(it) for it in part.live_tasks if is_pressing(it, day)),
        *(f"- Decide: {lines.decision(it)[2:]}" for it in part.open_decisions),
        *(f"- Read: {lines.draft(it)[2:]}" for it in part.drafts),
        *(f"- Running: {lines.run(it)[2:]}" for it in part.runs),
        *(f"- Done: {lines.done(it)[2:]}" for it in part.done_since(day - timedelta(1))),
    ]
    return [tally(part, day), *[""] * bool(listed), *listed]


def area_brief(picture: Board, node: Node, day: date) -> str:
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


_PER_GROUP = 5
_SOON = timedelta(3)
_CHARACTERS = 160


def morning_brief(
    picture: Board, day: date, link: Callable[[str, str], str], escaped: Callable[[str], str]
) -> str:
    """Empty if nothing is under way. Each task is named once."""

    def cut(text: str) -> str:
        words = display_text(text)
        return escaped(words if len(words) <= _CHARACTERS else f"{words[: _CHARACTERS - 1]}…")

    lines = Lines(picture, day, lambda path, it: link(path, cut(it)), cut)
    groups: dict[str, list[str]] = {
        **{it: [] for it in ("Overdue", "Due today", "Waiting on you", "In progress", "Due soon")},
        "To decide": [*map(lines.decision, picture.open_decisions)],
        "To read": [*map(lines.draft, picture.drafts)],
        "Stale workers": [lines.run(it) for it in picture.runs if it.stale],
    }
    for task in picture.live_tasks:
        if name := _group_of(task, day):
            groups[name].append(lines.task(task))
    if not any(groups.values()):
        groups["Next up"] = [lines.task(it) for it in picture.live_tasks if it.state == "open"]
    if not (picture.live_tasks or any(groups.values())):
        return ""
    text = [f"Brief for {day}. {tally(picture, day)}"]
    for name, found in groups.items():
        rest = [f"- and {len(found) - _PER_GROUP:,} more"] * (len(found) > _PER_GROUP)
        text += [f"{name}:", *found[:_PER_GROUP], *rest] if found else []
    return "\n".join(text)


def _group_of(task: Task, day: date) -> str | None:
    if task.due and task.due <= day:
        return "Due today" if task.due == day else "Overdue"
    if task.waits_on_person or task.state == "doing":
        return "Waiting on you" if task.waits_on_person else "In progress"
    return "Due soon" if task.due and task.due - day <= _SOON else None
