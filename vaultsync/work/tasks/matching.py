"""Which tasks a message says are done."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from vaultsync.notes.tasks import number_in
from vaultsync.work.tasks.task import Task


@dataclass(frozen=True)
class Match:
    """For one thing that was said: the tasks that fit it clearly, and those that come near."""

    sentence: str
    clear: list[Task]
    near: list[Task]


def matches(message: str, tasks: Sequence[Task]) -> list[Match]:
    named = re.fullmatch(r"T-(\d+) is done\.?", message.strip(), re.I)
    found = [it for it in tasks if named and number_in(it.id) == int(named[1])]
    return [Match(message, found, [])]
