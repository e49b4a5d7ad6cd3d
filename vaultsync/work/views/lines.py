"""One line for a task, a run, a draft or a decision, in a note or in a message."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date

from vaultsync.notes.inert import escaped_text, note_link
from vaultsync.work.decisions.decision_note import Decision
from vaultsync.work.drafts.model import Draft
from vaultsync.work.items import Item
from vaultsync.work.nodes import Node
from vaultsync.work.tasks import PERSON, Task
from vaultsync.work.views.picture import Picture
from vaultsync.work.workers.runs import Run


@dataclass(frozen=True)
class Lines:
    """`link` takes a path and a label, and `words` makes a note's text harmless. With no `day`,
    nothing is called overdue."""

    picture: Picture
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


def tally(part: Picture, day: date) -> str:
    tasks = part.live_tasks
    counts = {
        "open": sum(it.state == "open" for it in tasks),
        "in progress": sum(it.state == "doing" for it in tasks),
        "waiting": sum(it.state == "waiting" for it in tasks),
        "overdue": sum(bool(it.due and it.due < day) for it in tasks),
    }
    said = ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)
    return f"Tasks: {said}." if said else "No tasks are open."
