"""The job `checkin`: sends each reminder whose time has come."""

from vaultsync.jobs.sending import send_to_owner, was_sent
from vaultsync.net.telegram.message import bold, line, plain
from vaultsync.session.call import Call
from vaultsync.session.job_result import JobChange

_FRESH_SECONDS = 3 * 3600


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
