"""The briefing's lines for the week ahead: plans from chat, tasks and the calendars' events."""

from dataclasses import dataclass
from datetime import date, timedelta

from vaultsync.feeds.readings import Readings
from vaultsync.index.index import IndexReader
from vaultsync.jobs.morning.agenda import Agenda
from vaultsync.language.wording import shorten
from vaultsync.notes.encrypted_text import has_encrypted
from vaultsync.notes.inert import display_text
from vaultsync.notes.task_format import PERSON
from vaultsync.notes.task_states import LIVE
from vaultsync.plans.reminders import read_reminders
from vaultsync.plans.spoken_plans import spoken_plans
from vaultsync.session.call import Call
from vaultsync.work.tasks.task import ENCRYPTED_TITLE
from vaultsync.work.tasks.task_records import read_task_files

_WEEK = timedelta(7)
_LONGEST = 140
# Nobody has asked for these lines, so a plan must be surer than for an answer.
_SURE = 0.45


@dataclass(frozen=True, order=True)
class Coming:
    """Lines are kept by `rank` when there are too many: the user has a calendar already."""

    rank: int
    day: date
    words: str
    is_encrypted: bool = False
    is_unlisted: bool = False
    """It is a task that the agenda lacks."""


def coming_up(call: Call, agenda: Agenda, readings: Readings) -> list[Coming]:
    """Leaves out what the agenda has, but for reminders whose words it cannot show."""
    today, last, files = agenda.day, agenda.day + _WEEK, read_task_files(call)
    reminders, listed = read_reminders(call), {item.task for item in agenda.tasks}

    def said(reader: IndexReader) -> list[Coming]:
        lines = []
        for plan in spoken_plans(reader, today, last, reminders.values()):
            # Something weekly, or a long stretch that has begun, would stand there every day.
            is_news = plan.day == today if plan.when.weekdays else plan.day == plan.when.start
            if is_news and plan.chance >= _SURE:
                words = f"“{shorten(plan.words, _LONGEST)}” (said {short_day(plan.said)})"
                is_encrypted = bool(reader.view["sealed"][plan.row])
                if plan.change:
                    words += f", and later “{shorten(plan.change.words, _LONGEST // 2)}”"
                    is_encrypted |= bool(plan.change.encrypted)
                lines.append(Coming(0, plan.day, words, is_encrypted))
        return lines

    lines = call.read(said)
    for task in (task for task in files if task.state in LIVE and task.owner == PERSON):
        reminder = reminders.get(task)
        is_encrypted, is_untitled = has_encrypted(files[task].text), task.title == ENCRYPTED_TITLE
        if task.due and task.due <= last and (is_untitled or task not in listed):
            words = shorten(reminder.words if reminder else display_text(task.title), _LONGEST)
            day = max(today, task.due)
            lines.append(Coming(0, day, f"{task.id} {words}", is_encrypted, task not in listed))
    for day, event in readings.events_within(today + timedelta(1), last):
        lines.append(Coming(1, day, f"{event.time_block(day)} {shorten(event.title, _LONGEST)}"))
    return sorted(lines)


def short_day(day: date) -> str:
    return f"{day:%a} {day.day} {day:%b}"
