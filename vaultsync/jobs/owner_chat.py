"""Sends a job's message to the owner's own Telegram chat. The job `checkin` does only that."""

from vaultsync.net.telegram_chat import Chat, deliver, is_delivered
from vaultsync.net.telegram_message import Message, Prompt, as_plain_text, bold, line
from vaultsync.session.call import Call
from vaultsync.session.job_result import JobChange
from vaultsync.settings.config import Settings
from vaultsync.settings.device import load_device
from vaultsync.settings.timetable import Recurrence

_MAX_WAIT_SECONDS = 180.0
_LATEST_REMINDER_SECONDS = 3 * 3600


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
    """Sends each reminder whose time has come today, unless that was hours ago."""
    now, changes = call.now, []
    for reminder in call.settings.checkins:
        at = reminder.at.last(now)
        if not at or at.date() != now.date():
            continue
        key = f"checkin:{reminder.name}:{at:%Y-%m-%dT%H:%M}"
        if now.timestamp() - at.timestamp() > _LATEST_REMINDER_SECONDS or was_sent(call, key):
            continue
        message = [bold(f"Check-in: {reminder.name}, {at.date()}"), line(reminder.text)]
        sent = not dry_run and send_to_owner(call, key, message, "reply" if reminder.wins else ())
        changes.append(JobChange("send" if sent else "show", "Telegram", as_plain_text(message)))
    return changes


def checkin_times(settings: Settings) -> list[Recurrence]:
    return [reminder.at for reminder in settings.checkins] if settings.schedule.checkin else []
