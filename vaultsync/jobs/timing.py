"""When a job is due. The agent and the systemd timers both go by this."""

from datetime import datetime

from vaultsync.jobs.record import LastRun
from vaultsync.settings.config import Settings
from vaultsync.settings.timetable import When

UPKEEP = frozenset({"tidy", "promote", "digest", "mirror", "today"})
"""Every agent runs these. The others fetch or send, so only one device does."""
_ANY_DAY = frozenset({"tidy", "promote", "digest", "mirror"})
_MOST_TRIES = 6
_PAUSE_MINUTES = 10
# Yahoo bans those who insist.
_GENTLER = {"finance": (4, 30)}


def times_of(name: str, settings: Settings) -> list[When]:
    """None if the job is switched off, or has nothing to work on."""
    if name == "checkin":
        return [it.at for it in settings.checkins if it.at and settings.schedule.checkin]
    if name == "finance" and not settings.finance.tickers:
        return []
    return [when] if (when := getattr(settings.schedule, name)) else []


def turn_of(name: str, settings: Settings, now: datetime) -> datetime | None:
    """The scheduled moment that a run now is for. A day's job is not made up for on a later day."""
    moments = filter(None, (when.last(now) for when in times_of(name, settings)))
    latest = max(moments, key=datetime.timestamp, default=None)
    return latest if latest and (name in _ANY_DAY or latest.date() == now.date()) else None


def next_turn(name: str, settings: Settings, now: datetime) -> datetime | None:
    moments = filter(None, (when.next(now) for when in times_of(name, settings)))
    return min(moments, key=datetime.timestamp, default=None)


def turn_name(turn: datetime | None) -> str:
    """Unix time tells apart the two hours that have one name when the clocks go back."""
    return f"{turn.timestamp():.0f}" if turn else ""


def pause_minutes(name: str) -> int:
    """Between the tries of a job that fails."""
    return _GENTLER.get(name, (_MOST_TRIES, _PAUSE_MINUTES))[1]


def is_due(name: str, settings: Settings, now: datetime, last: LastRun | None) -> bool:
    if not (turn := turn_name(turn_of(name, settings, now))):
        return False
    if not last or last.turn != turn:
        return True
    most, minutes = _GENTLER.get(name, (_MOST_TRIES, _PAUSE_MINUTES))
    has_rested = abs(now.timestamp() - last.at) >= 60 * minutes
    return last.changes is None and last.tries < most and has_rested
