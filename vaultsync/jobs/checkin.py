"""The job `checkin`: sends each reminder whose time has come."""

import datetime
import re
from contextlib import suppress

from vaultsync.config import Settings
from vaultsync.jobs.job import JobChange
from vaultsync.jobs.sending import send_to_owner, was_sent
from vaultsync.session import Call
from vaultsync.telegram.message import bold, line, plain

_FRESH_SECONDS = 3 * 3600
# A reply quotes the message, so the bot needs no record of it and may run on another device.
_HEADING = re.compile(r"Check-in: (.+), (\d{4}-\d\d-\d\d)\n")


def checkin(call: Call, dry_run: bool) -> list[JobChange]:
    now, changes = call.now, []
    for reminder in call.settings.checkins:
        at = reminder.at.last(now)
        if not at or at.date() != now.date() or now.timestamp() - at.timestamp() > _FRESH_SECONDS:
            continue
        key = f"checkin:{reminder.name}:{at:%Y-%m-%dT%H:%M}"
        if was_sent(call, key):
            continue
        message = [bold(f"Check-in: {reminder.name}, {at.date()}"), line(reminder.text)]
        sent = not dry_run and send_to_owner(call, key, message, "reply" if reminder.wins else ())
        changes.append(JobChange("send" if sent else "show", "Telegram", plain(message)))
    return changes


def day_of_wins(message: str, settings: Settings) -> datetime.date | None:
    """The day of this check-in, if it is one whose reply goes under Wins."""
    found = _HEADING.match(message)
    if found and any(it.wins and it.name == found[1] for it in settings.checkins):
        with suppress(ValueError):
            return datetime.date.fromisoformat(found[2])
    return None
