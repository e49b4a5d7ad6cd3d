"""A task, as callers see it."""

import math
from dataclasses import dataclass
from datetime import date

from vaultsync.errors import StaleError
from vaultsync.notes.task_format import PERSON, number_in
from vaultsync.notes.task_states import PRIORITIES


@dataclass(frozen=True)
class Task:
    """`room` is the room that asked, and `node` a path. `changed` and `changed_by` (a room, else
    an actor) come from the last line of its log.

    Until its first change, a hand-made note with no number has its file name for an `id`.
    """

    id: str
    uid: str
    title: str
    state: str
    owner: str
    path: str
    next: str | None = None
    node: str | None = None
    due: date | None = None
    priority: str | None = None
    action: str | None = None
    needs: str | None = None
    room: str | None = None
    private: bool = False
    changed: date | None = None
    changed_by: str | None = None
    back_to: str | None = None

    @property
    def waits_on_person(self) -> bool:
        """With no action, a room's task waits for something else, such as a delivery."""
        return self.state == "waiting" and (self.owner == PERSON or bool(self.action))

    @property
    def goes_back_to(self) -> str | None:
        """Whoever waits for the person's part in it, and carries on afterwards."""
        owner = self.back_to if self.owner == PERSON else self.owner
        return owner if self.waits_on_person and owner != PERSON else None


class StateError(StaleError):
    """The task was not in the state that the change needs. `task` is how it stands."""

    def __init__(self, message: str, task: Task) -> None:
        super().__init__(message)
        self.task = task

    def __reduce__(self) -> tuple[type["StateError"], tuple[str, Task]]:
        return type(self), (str(self), self.task)


def by_number(task: Task) -> tuple[float, str]:
    number = number_in(task.id)
    return math.inf if number is None else number, task.path


def by_urgency(task: Task) -> tuple[date, int, tuple[float, str]]:
    """A sort key: the due date, then the priority, then the number."""
    rank = PRIORITIES.index(task.priority) if task.priority in PRIORITIES else 1
    return task.due or date.max, rank, by_number(task)
