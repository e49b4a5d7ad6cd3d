"""Tasks: reading them, changing them, their numbers, and what "I did it" refers to."""

from vaultsync.notes.task_format import ASSISTANT, PERSON
from vaultsync.notes.task_states import LIVE, PRIORITIES, STATES
from vaultsync.work.tasks.task import StateError, Task, by_urgency, find_task, read_tasks

__all__ = [
    "ASSISTANT",
    "LIVE",
    "PERSON",
    "PRIORITIES",
    "STATES",
    "StateError",
    "Task",
    "by_urgency",
    "find_task",
    "read_tasks",
]
