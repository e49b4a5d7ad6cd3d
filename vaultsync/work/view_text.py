"""The board as text: the pages in Views/, and the morning brief for the hub."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from vaultsync.language.wording import shorten
from vaultsync.notes.generated import with_generated_marker
from vaultsync.notes.inert import display_text, escaped_text, note_link
from vaultsync.notes.links import without_ending
from vaultsync.notes.task_format import PERSON
from vaultsync.outbox.message_text import escape_message, message_link, this_device
from vaultsync.privacy.secrets import mask
from vaultsync.work.board import Board
from vaultsync.work.decisions import Decision
from vaultsync.work.items import Item
from vaultsync.work.nodes.node import BRIEF_DAYS, Node
from vaultsync.work.tasks.task import Task
from vaultsync.work.workers import Run

_MOST_DONE_LATELY = 20
_MORNING_LINES_PER_GROUP = 5
_MORNING_CHARACTERS = 160
_SOON = timedelta(3)


@dataclass(frozen=True)
class _Formatter:
    """Makes one line of a task, run, draft, decision or node. `link` takes a path and a label,
    and `escape` makes a note's words harmless. With no `day`, nothing is called overdue."""

    board: Board
    day: date | None = None
    link: Callable[[str, str], str] = note_link
    escape: Callable[[str], str] = escaped_text

    def task(self, task: Task) -> str:
        owner = "" if task.owner == PERSON else self.escape(task.owner)
        priority = "" if task.priority in (None, "normal") else f"{task.priority} priority"
        line = self._title(task) + _aside(
            owner, self._due(task), self.escape(priority), self._node(task)
        )
        step = ("Do", task.action) if task.waits_on_person and task.action else ("Next", task.next)
        steps = (step, ("You need", task.needs if task.waits_on_person else None))
        return line + "".join(f" — {label}: {self.escape(text)}" for label, text in steps if text)

    def done(self, task: Task) -> str:
        return self._title(task) + _aside(str(task.changed or ""))

    def item(self, item: Item, *details: str) -> str:
        aside = _aside(*details, self._room(item), self._node(item))
        return self.link(item.path, item.title) + aside

    def run(self, run: Run) -> str:
        started = f"started {run.date}" if run.date else ""
        return self.item(run, self.escape(run.worker or ""), started) + " — stale" * run.stale

    def decision(self, decision: Decision) -> str:
        options = " / ".join(map(self.escape, decision.options))
        answer = f"Picked: {self.escape(decision.picked)}" if decision.picked else options
        return self.item(decision) + f" — {answer}" * bool(answer)

    def node(self, node: Node) -> str:
        stands = f": {self.escape(node.stands)}" if node.stands else ""
        return self.link(node.path, node.name) + _aside(self._room(node)) + stands

    def _title(self, task: Task) -> str:
        return f"{self.link(task.path, task.id)} {self.escape(task.title)}"

    def _room(self, work: Node | Item) -> str:
        return f"room {self.escape(work.room)}" if work.room else ""

    def _node(self, work: Task | Item) -> str:
        node = self.board.hierarchy.nodes.get(work.node or "")
        return self.escape(node.name) if node else ""

    def _due(self, task: Task) -> str:
        if task.due and self.day and task.due <= self.day:
            return "due today" if task.due == self.day else f"overdue, was due {task.due}"
        return f"due {task.due}" if task.due else ""


def _aside(*details: str) -> str:
    return f" ({', '.join(filter(None, details))})" if any(details) else ""


def _bullets(lines: Iterable[str]) -> list[str]:
    return [f"- {line}" for line in lines]


def _section(heading: str, lines: Iterable[str]) -> list[str]:
    """Returns a heading over a list, or nothing if there are no lines."""
    bullets = _bullets(lines)
    return [f"## {heading}", "", *bullets, ""] if bullets else []


def _page(title: str, body: Sequence[str], if_empty: str = "") -> str:
    """A view is private as a whole, since it may still quote a note that was just made private."""
    lines = ["---", "private: true", "---", f"# {title}", "", *(body or [if_empty])]
    # Words from two fields may look like a secret only once they stand side by side.
    return with_generated_marker(mask("\n".join(lines)))


def _task_counts(board: Board, day: date) -> str:
    tasks = board.live_tasks
    counts = {
        "open": sum(task.state == "open" for task in tasks),
        "in progress": sum(task.state == "doing" for task in tasks),
        "waiting": sum(task.state == "waiting" for task in tasks),
        "overdue": sum(task.is_overdue(day) for task in tasks),
    }
    text = ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)
    return f"Tasks: {text}." if text else "No tasks are open."


def _sections_by_state(board: Board, format: _Formatter) -> list[str]:
    groups: dict[str, list[str]] = {"Waiting on you": [], "Doing": [], "Waiting": [], "Open": []}
    for task in board.live_tasks:
        heading = "Waiting on you" if task.waits_on_person else task.state.capitalize()
        groups[heading].append(format.task(task))
    return [line for heading, lines in groups.items() for line in _section(heading, lines)]


def tasks_page(board: Board) -> str:
    format = _Formatter(board)
    body = [
        *_sections_by_state(board, format),
        *_section("Workers", map(format.run, board.runs)),
        *_section("Done lately", map(format.done, board.done_since(date.min)[:_MOST_DONE_LATELY])),
    ]
    return _page("Tasks", body, "There are no tasks.")


def for_you_page(board: Board, conflicts: Mapping[str, int]) -> str:
    """`conflicts` holds the number of conflicting entries, by path."""
    format = _Formatter(board)

    def conflict(path: str) -> str:
        entries = "1 entry" if conflicts[path] == 1 else f"{conflicts[path]:,} entries"
        return f"{note_link(path, without_ending(path))}: {entries} to settle"

    body = [
        *_section("Actions", (format.task(t) for t in board.live_tasks if t.waits_on_person)),
        *_section("Decisions", map(format.decision, board.open_decisions)),
        *_section("Drafts", map(format.item, board.drafts)),
        *_section("Conflicts", map(conflict, conflicts)),
        *_section("Stale workers", (format.run(run) for run in board.runs if run.stale)),
    ]
    return _page("For you", body, "Nothing waits on you.")


def today_page(board: Board, day: date) -> str:
    """What lies under two areas is listed under both. What lies under none comes last."""
    format = _Formatter(board, day)

    def roll_up(part: Board, area: Node | None) -> list[str]:
        bullets = _bullets(
            [
                *(format.node(node) for node in part.nodes if node != area and not node.archived),
                *(format.task(task) for task in part.live_tasks if _is_pressing(task, day)),
                *(f"Decide: {format.decision(decision)}" for decision in part.open_decisions),
                *(f"Read: {format.item(draft)}" for draft in part.drafts),
                *(f"Running: {format.run(run)}" for run in part.runs),
                *(f"Done: {format.done(task)}" for task in part.done_since(day - timedelta(1))),
            ]
        )
        return [_task_counts(part, day), "", *bullets] if bullets else [_task_counts(part, day)]

    areas = [node for node in board.nodes if node.type == "area" and not node.archived]
    body: list[str] = []
    for area in areas:
        lines = roll_up(board.under(area), area)
        body += [f"## {escaped_text(area.name)}", "", format.node(area), "", *lines, ""]
    paths = {area.path for area in areas}
    rest = board.of({None, *board.hierarchy.nodes} - paths - board.hierarchy.below(paths))
    if len(lines := roll_up(rest, None)) > 1 or rest.live_tasks:
        body += ["## Elsewhere" if areas else "## Everything", "", *lines, ""]
    return _page(f"Today, {day}", body, "There are no areas and no tasks.")


def _is_pressing(task: Task, day: date) -> bool:
    return task.waits_on_person or task.state == "doing" or bool(task.due and task.due <= day)


def brief_page(board: Board, node: Node, day: date) -> str:
    part, format = board.under(node), _Formatter(board, day)
    since = day - timedelta(BRIEF_DAYS[node.brief or "weekly"])
    below = (other for other in part.nodes if other != node and not other.archived)
    decided = (item for item in part.decisions if item.decided and item.decided >= since)
    body = [
        *(format.node(node), "", _task_counts(part, day), ""),
        *_section("Below it", map(format.node, below)),
        *_sections_by_state(part, format),
        *_section("To decide", map(format.decision, part.open_decisions)),
        *_section("To read", map(format.item, part.drafts)),
        *_section("Workers", map(format.run, part.runs)),
        *_section(f"Done since {since}", map(format.done, part.done_since(since))),
        *_section(f"Decided since {since}", map(format.decision, decided)),
    ]
    return _page(f"Brief of {escaped_text(node.name)}, {day}", body)


def morning_brief(board: Board, day: date) -> str:
    """Returns a message that names each task at most once, or "" if nothing is under way."""

    def escape(text: str) -> str:
        return escape_message(shorten(display_text(text), _MORNING_CHARACTERS))

    links = this_device().links
    format = _Formatter(board, day, lambda to, text: message_link(to, escape(text), links), escape)
    task_groups = "Overdue", "Due today", "Waiting on you", "In progress", "Due soon"
    groups: dict[str, list[str]] = {
        **{name: [] for name in task_groups},
        "To decide": [*map(format.decision, board.open_decisions)],
        "To read": [*map(format.item, board.drafts)],
        "Stale workers": [format.run(run) for run in board.runs if run.stale],
    }
    for task in board.live_tasks:
        if name := _morning_group(task, day):
            groups[name].append(format.task(task))
    if not any(groups.values()):
        if not board.live_tasks:
            return ""
        groups["Next up"] = [format.task(task) for task in board.live_tasks if task.state == "open"]
    text = [f"Brief for {day}. {_task_counts(board, day)}"]
    for name, lines in groups.items():
        if (more := len(lines) - _MORNING_LINES_PER_GROUP) > 0:
            lines = [*lines[:_MORNING_LINES_PER_GROUP], f"and {more:,} more"]
        text += [f"{name}:", *_bullets(lines)] if lines else []
    return "\n".join(text)


def _morning_group(task: Task, day: date) -> str | None:
    if task.due and task.due <= day:
        return "Due today" if task.due == day else "Overdue"
    if task.waits_on_person or task.state == "doing":
        return "Waiting on you" if task.waits_on_person else "In progress"
    return "Due soon" if task.due and task.due - day <= _SOON else None
