"""All that has a day ahead, in one list for the owner to read."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, time, timedelta
from typing import Literal

from vaultsync.index.index import IndexReader
from vaultsync.notes.inert import display_text
from vaultsync.notes.task_states import LIVE
from vaultsync.plans.by_date import from_feeds
from vaultsync.plans.reminders import Reminder, read_reminders
from vaultsync.plans.spoken_plans import spoken_plans
from vaultsync.session.call import Call
from vaultsync.work.tasks.task import Task
from vaultsync.work.tasks.task_records import read_task_records

_AHEAD = timedelta(90)


@dataclass(frozen=True)
class Upcoming:
    """`words` are decrypted, so never write them to a file. Only a reminder may have no `day`.

    A reminder is sent `at` a time. A plan was `said` on a day, at `path` and `line`, and may last
    `until` another; `later` is what was said since, and may have changed it.
    """

    kind: Literal["task", "reminder", "plan", "feed"]
    day: date | None
    words: str
    task: Task | None = None
    at: time | None = None
    source: str = ""
    path: str = ""
    line: int | None = None
    said: date | None = None
    until: date | None = None
    is_weekly: bool = False
    later: str = ""


def upcoming(call: Call) -> list[Upcoming]:
    """By day: every task that is left and due, and 90 days of plans and of what feeds have."""
    today, reminders, found = call.now.date(), read_reminders(call), list[Upcoming]()
    for record in read_task_records(call).values():
        if record.task.state not in LIVE:
            continue
        if (reminder := reminders.get(record.task)) or record.task.due:
            task, at = record.decrypted(call), reminder.at if reminder else None
            words = display_text(task.title)
            found.append(Upcoming("reminder" if reminder else "task", task.due, words, task, at))
    found += call.read(lambda reader: list(_plans(reader, today, [*reminders.values()])))
    feeds = from_feeds(call, today, today + _AHEAD)
    found += (Upcoming("feed", day, words, source=source) for day, words, source in feeds)
    return sorted(found, key=lambda one: (one.day or date.max, one.at or time.min))


def _plans(reader: IndexReader, today: date, reminders: list[Reminder]) -> Iterator[Upcoming]:
    for plan in spoken_plans(reader, today, today + _AHEAD, reminders):
        yield Upcoming(
            *("plan", plan.day, plan.words),
            path=reader.view.note(plan.row).path,
            line=int(reader.view["line"][plan.row]),
            said=plan.said,
            until=plan.days.end if plan.days.end > plan.day else None,
            is_weekly=bool(plan.when.weekdays),
            later=plan.change.words if plan.change else "",
        )
