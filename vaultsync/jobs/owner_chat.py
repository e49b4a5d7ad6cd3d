"""Sends a job's message to the owner's Telegram chat. `checkin` and `remind` do only that."""

from datetime import timedelta

from vaultsync.language.spoken_dates import SpokenDate
from vaultsync.net.telegram_chat import Chat, deliver, is_delivered
from vaultsync.net.telegram_message import Message, Prompt, as_plain_text, bold, line
from vaultsync.notes.encrypted_text import UNREADABLE
from vaultsync.notes.inert import display_text
from vaultsync.notes.task_states import LIVE
from vaultsync.plans.reminders import read_reminders
from vaultsync.session.call import Call
from vaultsync.session.job_result import JobChange
from vaultsync.settings.config import Settings
from vaultsync.settings.device import load_device
from vaultsync.settings.timetable import Recurrence
from vaultsync.work.tasks.task import ENCRYPTED_TITLE

_MAX_WAIT_SECONDS = 180.0
_LATEST_CHECKIN_SECONDS = 3 * 3600
_TOO_LATE = timedelta(7)
_TOO_EARLY = timedelta(hours=1)


def send_to_owner(call: Call, key: str, message: Message, prompt: Prompt = ()) -> bool:
    """Returns False if this device has no chat. Given the same `key` again, it sends only what is
    missing of the first message. Other calls go on while Telegram answers."""
    settings, state_dir = load_device().telegram, call.session.repo.state_dir
    if not settings.chat:
        return False
    with call.session.released():
        deliver(state_dir, settings, Chat(settings.chat), key, message, _MAX_WAIT_SECONDS, prompt)
    return True


def was_sent(call: Call, key: str) -> bool:
    return is_delivered(call.session.repo.state_dir, Chat(load_device().telegram.chat), key)


def checkin(call: Call, dry_run: bool) -> list[JobChange]:
    """Sends each check-in whose time has come today, unless that was hours ago."""
    now, changes = call.now, []
    for reminder in call.settings.checkins:
        at = reminder.at.last(now)
        if not at or at.date() != now.date():
            continue
        key = f"checkin:{reminder.name}:{at:%Y-%m-%dT%H:%M}"
        if now.timestamp() - at.timestamp() > _LATEST_CHECKIN_SECONDS or was_sent(call, key):
            continue
        message = [bold(f"Check-in: {reminder.name}, {at.date()}"), line(reminder.text)]
        sent = not dry_run and send_to_owner(call, key, message, "reply" if reminder.wins else ())
        changes.append(JobChange("send" if sent else "show", "Telegram", as_plain_text(message)))
    return changes


def checkin_times(settings: Settings) -> list[Recurrence]:
    return [reminder.at for reminder in settings.checkins] if settings.schedule.checkin else []


def remind(call: Call, dry_run: bool) -> list[JobChange]:
    """Sends the reminders whose time has come, and those that fall before the next run, since
    early is better than late."""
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
