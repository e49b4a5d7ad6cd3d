"""The job `remind`: sends the reminders whose time has come to the owner's Telegram chat."""

from datetime import timedelta

from vaultsync.jobs.owner_chat import send_to_owner, was_sent
from vaultsync.language.spoken_dates import SpokenDate
from vaultsync.net.telegram_message import bold, line
from vaultsync.notes.encrypted_text import UNREADABLE
from vaultsync.notes.inert import display_text
from vaultsync.notes.task_states import LIVE
from vaultsync.plans.reminders import read_reminders
from vaultsync.session.call import Call
from vaultsync.session.job_result import JobChange
from vaultsync.settings.device import load_device
from vaultsync.work.tasks.task import ENCRYPTED_TITLE

_TOO_LATE = timedelta(7)
_TOO_EARLY = timedelta(hours=1)


def remind(call: Call, dry_run: bool) -> list[JobChange]:
    """What falls before the next run is sent now, since early is better than late."""
    if not (dry_run or load_device().telegram.chat):
        return []
    now, changes = call.now, []
    next_run = min(call.settings.schedule.remind.next(now) or now, now + _TOO_EARLY)
    for task, reminder in read_reminders(call).items():
        come = [moment for moment in reminder.moments(now) if moment < next_run or moment <= now]
        if not (come and task.due and task.state in LIVE) or now - come[-1] > _TOO_LATE:
            continue
        if was_sent(call, key := f"remind:{task.uid}:{come[-1]:%Y-%m-%dT%H:%M}"):
            continue
        day = "today" if task.due == now.date() else SpokenDate(task.due, task.due)
        due = f"{task.id}, {'was due' if task.due < now.date() else 'due'} {day}"
        if not dry_run:
            send_to_owner(call, key, [bold("Reminder"), line(f"{reminder.words} ({due})")])
        # A job's output goes to the system's log, so it has the title and not encrypted words.
        is_opened = reminder.is_encrypted and task.title != ENCRYPTED_TITLE
        shown = f"Reminder: {UNREADABLE if is_opened else display_text(task.title)} ({due})"
        changes.append(JobChange("show" if dry_run else "send", "Telegram", shown))
    return changes
